import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { loadKubeconfig } from './kubeconfig';
import { readPlace } from './place';

const folder = mkdtempSync(join(tmpdir(), 'requorum-place-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const noHosts = { shell: () => expect.unreachable('A host was contacted.') };
const answering = (exec) => ({ shell: () => ({ exec: async (script) => exec(script) }) });
const emptyHost = answering(() => ({ code: 44, stdout: Buffer.alloc(0), stderr: '' }));
const realShell = answering((script) => {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', script], { maxBuffer: 1e7 });
  return { code: status, stdout, stderr: String(stderr) };
});

describe.each([
  [null, noHosts, 'this machine'],
  ['n1', realShell, 'n1'],
])('a place on %s', (host, hosts, machine) => {
  const read = (path) => readPlace({ host, path }, hosts);

  test('is read, whatever its name', async () => {
    expect(await read(save("it's $(a) file", '\ufeffa: é'))).toBe('a: é');
  });

  test('says where it was looked for', async () => {
    await expect(read(join(folder, 'absent'))).rejects.toThrow(`There is no ${join(folder, 'absent')} on ${machine}.`);
    await expect(read(folder)).rejects.toThrow(`${folder} on ${machine} cannot be read`);
  });

  test('must be small text', async () => {
    await expect(read('/dev/zero')).rejects.toThrow('larger than 2 MiB');
    await expect(read(save('wide', Buffer.from('\ufeffa', 'utf16le')))).rejects.toThrow('is not UTF-8 text');
  });
});

test("a host's file is never taken from this machine", async () => {
  const path = save('here', 'a');
  await expect(readPlace({ host: 'n1', path }, emptyHost)).rejects.toMatchObject({
    message: `There is no ${path} on n1.`,
    advice: expect.stringContaining(`local:${path}`),
  });
  await expect(readPlace({ host: 'n1', path: '~/.kube/config' }, noHosts)).rejects.toThrow('your user or of root');
});

describe('a kubeconfig', () => {
  const config = {
    'current-context': 'staging',
    contexts: ['staging', 'prod'].map((name) => ({ name, context: { cluster: name, user: name } })),
    clusters: ['staging', 'prod'].map((name) => ({ name, cluster: { server: `https://${name}.example` } })),
    users: [
      { name: 'staging', user: { token: 'staging-token' } },
      { name: 'prod', user: { 'client-key': 'keys/prod.key' } },
    ],
  };
  const load = (changes, context?) =>
    loadKubeconfig({ host: null, path: save('config', stringify({ ...config, ...changes })) }, context, noHosts);

  test('gives its current context by default', async () => {
    expect(await load({})).toMatchObject({ context: 'staging', server: 'https://staging.example' });
  });

  test('gives the named context alone, with the files beside it', async () => {
    mkdirSync(join(folder, 'keys'));
    save('keys/prod.key', 'key');
    const { server, text } = await load({}, 'prod');
    expect(server).toBe('https://prod.example');
    expect(JSON.parse(text).users).toEqual([{ name: 'prod', user: { 'client-key-data': btoa('key') } }]);
    expect(text).not.toContain('staging');
  });

  test.each([
    [{}, 'Prod', 'has no context named "Prod"'],
    [{ 'current-context': '' }, undefined, 'has no current context'],
    [{ clusters: [] }, undefined, 'defines no cluster'],
    [{ clusters: [{ name: 'staging' }] }, undefined, 'gives no server'],
    [{ clusters: [config.clusters[1]] }, undefined, 'has no cluster named "staging"'],
    [{ users: null }, undefined, 'has no user named "staging"'],
    [{ contexts: [config.contexts[0], config.contexts[0]] }, undefined, 'defines the context "staging" twice'],
    [{ users: [{ name: 'staging', user: { exec: { command: 'login' } } }] }, undefined, 'logs in through a plugin'],
  ])('%# is refused', (changes, context, message) => expect(load(changes, context)).rejects.toThrow(message));

  test('lists its contexts when the choice is wrong', () =>
    expect(load({}, 'dev')).rejects.toMatchObject({ advice: 'Choose with --context. It has "staging" and "prod".' }));
});
