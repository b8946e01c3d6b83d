import { isIpAddress } from '../../../shared/addresses';
import { refusal } from '../../../shared/errors';
import { withPort } from '../../../shared/queries/kubernetes/addresses';
import { countOf, listOf } from '../../../shared/words';
import { CURL, sh } from '../../host';
import { Api, requests, type KubeObject } from '../../kubernetes/api';
import { retry, type Executor, type Scope } from '../work';
import { keepObject } from './stored';

export interface Lease extends KubeObject {
  spec: { holderIdentity?: string; renewTime?: string };
}

export const leasesIn = (namespace: string): string => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;

const nodePath = (name: string): string => `/api/v1/nodes/${encodeURIComponent(name)}`;
const NODE_LEASES = leasesIn('kube-node-lease');

/** How a plan shows `removeNode`. A Node may be found by its address, so its name is known only then. */
export const DELETE_NODE = requests.delete(nodePath('NODE_ID'));

/** Resolves to false if the Node was absent already. */
export function removeNode(scope: Scope, api: Api, name: string): Promise<boolean> {
  const path = nodePath(name);
  return retry(scope, `the Node ${name} to be deleted`, async () => {
    const node = await api.get<KubeObject>(path);
    if (!node) return false;
    await keepObject(scope, api.server.host, `node/${name}`, node);
    await api.delete(path);
    scope.info(`Deleted the Node ${name}.`);
    return true;
  });
}

/** curl's statuses for a connection that failed, and for a time limit. */
const NO_ANSWER = [7, 28];

/** A kubelet that takes the connection is there, even if it hangs or has no certificate. So TLS is not tried. */
async function kubeletAnswers(scope: Scope, from: string, address: string): Promise<boolean> {
  const probe = sh`${CURL} -m 1 -o /dev/null -w '%{time_connect}' http://${withPort(address, '10250')}/healthz`;
  const { code, stdout, stderr } = await scope.shell(from).exec(probe.text);
  if (/[1-9]/.test(stdout.toString())) return true;
  if (NO_ANSWER.includes(code)) return false;
  throw refusal(`${from} could not check for a kubelet at ${address}: ${stderr.trim()}`, 'Mend that, then resume.');
}

export const deleteNode: Executor<'delete-node'> = ({ api: server, name, addresses }, scope) => ({
  commands: [DELETE_NODE],
  async apply() {
    const api = await Api.open(server, scope);
    const nodes = await scope.waitFor('the list of Nodes', () => api.nodes());
    const node =
      nodes.find((one) => one.name === name.toLowerCase()) ?? nodes.find((one) => addresses.includes(one.address));
    if (!node) return 'unchanged';
    // A Node's status says Ready long after its host has died, so the kubelet itself is asked.
    if (isIpAddress(node.address) && (await kubeletAnswers(scope, server.host, node.address))) {
      const message = `The Node ${node.name} is not gone: its kubelet answers ${server.host}.`;
      throw refusal(message, 'Power it off, then resume.');
    }
    return (await removeNode(scope, api, node.name)) ? undefined : 'unchanged';
  },
});

export const awaitNodes: Executor<'await-nodes'> = ({ api: server, nodes }, scope) => ({
  commands: [requests.nodes(), requests.get(NODE_LEASES)],
  async apply() {
    const api = await Api.open(server, scope);
    const renewals = async (): Promise<Map<string, string | undefined>> => {
      const { items = [] } = (await api.get<{ items: Lease[] }>(NODE_LEASES)) ?? {};
      return new Map(items.map(({ metadata, spec }) => [metadata.name, spec.renewTime]));
    };
    const first = await scope.waitFor("the nodes' leases", renewals);
    const attempt = async (): Promise<true> => {
      const [now, listed] = await Promise.all([renewals(), api.nodes()]);
      const ready = new Set(listed.filter((node) => node.ready).map((node) => node.name));
      const late = nodes.filter((name) => !ready.has(name) || !now.get(name) || now.get(name) === first.get(name));
      if (late.length === 0) return true;
      throw new Error(`not Ready, or silent: ${listOf(late.slice(0, 10))}${late.length > 10 ? ' and more' : ''}.`);
    };
    await scope.waitFor('every node to be Ready and renew its lease', attempt, 120_000);
    scope.info(`Ready, with a renewed lease: ${countOf(nodes.length, 'node')}.`);
  },
});
