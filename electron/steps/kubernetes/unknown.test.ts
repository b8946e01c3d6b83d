// A check that fails must not read as absent, done or well.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, test, vi } from 'vitest';
import { machine } from '../../drill/machine';
import { run } from '../../host';
import { Api } from '../../kubernetes/api';
import { findAddresses } from './find-addresses';
import { deleteNode } from './nodes';
import { proveKubernetes } from './prove';

vi.mock('../../kubernetes/kubeconfig', () => ({ loadKubeconfig: async () => ({ user: {} }) }));
vi.mock('./stored', () => ({ keepObject: async () => {} }));

const server = { host: 'n1', url: 'https://127.0.0.1:6443', certificatesDir: '/pki', kubeconfig: {} } as never;

/** A host whose API server answers by `api`, with nothing for a 404. Other scripts run here, once `edit` has seen them. */
function scopeWith(api: (request: string, body: string) => object | undefined, edit = (script: string) => script) {
  const shell = {
    async exec(script: string, { stdin = '' } = {}) {
      const request = /^kube .*/m.exec(script)?.[0];
      if (!request) return machine.exec(edit(script));
      const reply = api(request, stdin);
      return { code: 0, stderr: '', stdout: Buffer.from(reply ? `${JSON.stringify(reply)}\n200` : '\n404') };
    },
  };
  return {
    plan: { steps: [{ action: { kind: 'prove-kubernetes', servers: [server] } }] },
    shell: () => shell,
    run: (_host, script) => run(shell as never, script),
    waitFor: async (what, attempt) => (await attempt()) || Promise.reject(new Error(`Waited for ${what}.`)),
    ran() {},
    info() {},
  } as never;
}

test('a 404 is neither readiness nor an empty list of Nodes', async () => {
  const api = await Api.open(
    server,
    scopeWith(() => undefined),
  );
  await expect(api.checkReady()).rejects.toThrow('has no readiness check');
  await expect(api.nodes()).rejects.toThrow('has no list of Nodes');
});

test('a Node is deleted only once its kubelet is seen to take no connection', async () => {
  const kubelet = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(kubelet, 'listening');
  const { port } = kubelet.address() as AddressInfo;
  const table = {
    columnDefinitions: [{ name: 'Name' }, { name: 'Internal-IP' }],
    rows: [{ cells: ['n3', '127.0.0.1'] }],
  };
  const deletions: string[] = [];
  const api = (request: string) => (request.includes('DELETE') && deletions.push(request), table);
  const deleteWith = (prefix: string) =>
    deleteNode(
      { kind: 'delete-node', api: server, name: 'n3', addresses: [] },
      scopeWith(api, (script) => prefix + script.replace(':10250', `:${port}`)),
    ).apply();

  // A kubelet whose serving certificate was never approved fails the handshake like this.
  await expect(deleteWith('')).rejects.toThrow('its kubelet answers');
  await once(kubelet.close(), 'close');
  await expect(deleteWith('PATH=/nowhere; ')).rejects.toThrow('could not check');
  expect(deletions).toEqual([]);
  await deleteWith('');
  expect(deletions).toEqual([expect.stringContaining('/api/v1/nodes/n3 ')]);
});

test('a controller with no lease and no process is not proved', async () => {
  let written;
  const api = (request: string, body: string) => {
    if (request.includes('POST')) written = JSON.parse(body);
    return request.includes('/leases/') ? undefined : (written ?? { items: [] });
  };
  const scope = scopeWith(api, (script) => `grep() { :; }; ${script}`);
  await expect(proveKubernetes({ kind: 'prove-kubernetes', servers: [server] }, scope).apply()).rejects.toThrow(
    'which has no lease, to run',
  );
});

test('a search for old addresses that fails has not found none', async () => {
  const scope = scopeWith(
    () => undefined,
    (script) => `grep() { echo 'Input/output error' >&2; return 2; }; ${script}`,
  );
  const work = findAddresses({ kind: 'find-addresses', host: 'n1', addresses: ['192.0.2.7'] }, scope);
  await expect(work.apply()).rejects.toThrow('Input/output error');
});
