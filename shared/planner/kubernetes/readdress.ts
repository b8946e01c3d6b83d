import { ADMIN_KUBECONFIG, CONFIG_MAPS, type AddressHolder, type ApiServer, type Moves } from '../../model';
import { diffsFor, withPort } from '../../queries/kubernetes/addresses';
import { storedIn, type ControlPlane, type NodeOnHost } from '../../queries/kubernetes/nodes';
import type { Draft } from '../draft';
import { apiOf } from './topology';

/** `steps` is empty if nothing was stale. */
type Readdressed = { steps: string[]; paths: string[] };

export function readdressFiles(draft: Draft, node: NodeOnHost, moves: Moves, after: string[]): Readdressed {
  const { host } = node;
  const diffs = diffsFor(node.holders, moves);
  if (diffs.length === 0) return { steps: [], paths: [] };
  if (draft.plan.strategy === 'none') draft.act('repair', 'rewrite stale addresses');
  const steps = draft.change({
    id: `kubernetes/addresses/${host}`,
    host,
    title: 'Rewrite the addresses of the control plane',
    why: 'These files lead to a host that leaves the cluster, or lack one that joins.',
    after,
    action: { kind: 'readdress-files', host, moves },
    diffs,
    optional: !node.isControlPlane,
    followUp: node.isControlPlane
      ? null
      : { host, text: `Rewrite the old addresses on ${host}.`, command: 'requorum resume', urgent: true },
    undo: 'The old files are put back.',
  });
  return { steps, paths: diffs.map(({ path }) => path) };
}

/** With the API down, the ConfigMaps cannot be read yet. kubeadm wrote the same addresses into these files. */
function expectedHolders(primary: ControlPlane): AddressHolder[] {
  const linesOf = (ending: string): string[] => primary.holders.find(({ path }) => path.endsWith(ending))?.lines ?? [];
  const servers = linesOf(ADMIN_KUBECONFIG).map((line) => line.trim());
  const shared = primary.endpoint ? [withPort(primary.endpoint.address, primary.endpoint.port)] : [];
  const endpoints = shared.map((endpoint) => `controlPlaneEndpoint: ${endpoint}`);
  const etcd = linesOf('/kubeadm-config.yaml').filter((line) => line.includes('://'));
  return [
    { path: CONFIG_MAPS.clusterInfo, lines: shared.map((endpoint) => `server: https://${endpoint}`) },
    { path: CONFIG_MAPS.kubeadm, lines: [...endpoints, ...etcd.map((line) => line.trim())] },
    { path: CONFIG_MAPS.kubeProxy, lines: servers },
  ];
}

export function readdressConfigMaps(draft: Draft, primary: ControlPlane, moves: Moves, after: string[]): string[] {
  // A restored snapshot may hold other ConfigMaps than those that were seen.
  const stored = draft.choices.snapshot ? null : storedIn(draft.assessment);
  const diffs = diffsFor(stored?.holders ?? expectedHolders(primary), moves);
  if (diffs.length === 0 && draft.choices.gone.length === 0) return after;
  if (draft.plan.strategy === 'none') draft.act('repair', 'rewrite stale addresses');
  return draft.change({
    id: 'kubernetes/addresses/config-maps',
    host: primary.host,
    title: 'Rewrite the addresses in the ConfigMaps',
    why:
      'kubeadm reads them for every join, and kube-proxy at every start.' +
      (stored ? '' : ' They cannot be read yet, so the changes shown are those expected.'),
    after,
    action: { kind: 'readdress-config-maps', api: apiOf(draft, primary), moves },
    diffs: diffs.map((diff) => ({ ...diff, path: `ConfigMap ${diff.path}` })),
    undo: 'The old contents are put back.',
  });
}

export function findLeftovers(draft: Draft, host: string, addresses: string[], after: string[]): string[] {
  return draft.check({
    id: `kubernetes/other-addresses/${host}`,
    host,
    title: 'Look for the old addresses elsewhere',
    why: 'Files that Requorum does not know how to change are listed for you.',
    after,
    action: { kind: 'find-addresses', host, addresses },
    optional: true,
  });
}

export function findStoredLeftovers(draft: Draft, api: ApiServer, addresses: string[], after: string[]): string[] {
  return draft.check({
    id: 'kubernetes/other-addresses/config-maps',
    host: api.host,
    title: 'Look for the old addresses in other ConfigMaps',
    why: 'A network plugin may have its own copy of the endpoint. Such ConfigMaps are listed for you.',
    after,
    action: { kind: 'find-stored-addresses', api, addresses },
    optional: true,
  });
}
