import { isIpAddress } from '../../addresses';
import type { ApiServer, Joiner } from '../../model';
import { portIn, withPort } from '../../queries/kubernetes/addresses';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import type { Draft, Phase } from '../draft';
import { planCertSans } from './cert-sans';
import { planDiscovery } from './discovery';
import { askAboutControlPlanes, removeNode } from './gone';
import { classifyReplacements, leaveToKubespray, planJoins } from './joiners';
import { endpointOf, planMoves } from './moves';
import { findLeftovers, findStoredLeftovers, readdressConfigMaps } from './readdress';
import { noteControllers, restartSurvivors, restartWorkers } from './restart';
import { reviewControlPlanes } from './review';
import { apiOf, primaryOf, topologyOf, waitsAmong, type Topology } from './topology';

/** The Kubernetes half of the runbook. `etcdDone` ends etcd's, though API servers start as soon as it takes writes. */
export const recoverKubernetes: Phase = (draft, etcdDone) => {
  const topology = topologyOf(draft);
  const first = primaryOf(draft, topology);
  if (!draft.recoveries[0]?.result) return etcdDone;
  if (controlPlanesIn(draft.assessment).length > 0) askAboutControlPlanes(draft, topology);
  if (!first) {
    noteNoSurvivor(draft, topology);
    reviewControlPlanes(draft, topology);
    return etcdDone;
  }
  const primary = { ...first, endpoint: endpointOf(draft, topology, first) };
  const api = apiOf(draft, primary);
  const replacements = classifyReplacements(draft, topology, primary);
  const moves = planMoves(draft, topology, primary, replacements);
  const joiners = [...replacements.joiners.values()];

  const survivors = restartSurvivors(draft, topology, moves, etcdDone);
  const stored = readdressConfigMaps(draft, primary, moves, survivors.first);
  const workers = restartWorkers(draft, topology, moves, survivors.first);
  // A live host stops only once nothing leads to it.
  const unused = [...survivors.all, ...stored, ...workers];
  const deleted = topology.gone.flatMap((gone) =>
    removeNode(draft, api, gone, draft.choices.retire.includes(gone.name) ? unused : survivors.first),
  );
  const named = planCertSans(draft, api, topology, [...stored, ...survivors.all]);
  const joined = planJoins(draft, api, replacements, [...etcdDone, ...stored, ...deleted, ...named]);
  const discoverable = planDiscovery(draft, api, topology, [...stored, ...workers, ...survivors.all]);
  const done = [...etcdDone, ...survivors.all, ...stored, ...workers, ...deleted, ...named, ...joined, ...discoverable];

  const reused = joiners.map(({ address }) => address);
  const old = topology.gone
    .filter(({ name, replacement }) => name !== replacement)
    .flatMap(({ addresses }) => addresses.filter((address) => isIpAddress(address) && !reused.includes(address)));
  const searched = old.length === 0 ? [] : [...topology.survivors, ...topology.workers];
  const doneOn = waitsAmong(draft, topology, done);
  for (const { host } of searched) findLeftovers(draft, host, old, doneOn(host));
  if (old.length > 0) findStoredLeftovers(draft, api, old, done);

  leaveToKubespray(draft, replacements, primary);
  noteControllers(draft);
  prove(draft, topology, api, joiners, done);
  reviewControlPlanes(draft, topology);
  return done;
};

function prove(draft: Draft, topology: Topology, api: ApiServer, joiners: Joiner[], after: string[]): void {
  const port = portIn(api.url);
  const joined = joiners.map(({ host, address }) => ({ ...api, host, url: `https://${withPort(address, port)}` }));
  const proved = draft.check({
    id: 'kubernetes/prove',
    host: null,
    title: 'Prove that the control plane works',
    why: 'Every API server must read an old Secret and a new object, and the controllers must renew their leases.',
    after,
    action: {
      kind: 'prove-kubernetes',
      servers: [...topology.survivors, ...joined].map((server) => apiOf(draft, server)),
    },
  });
  const revived = new Set(draft.renewed.flatMap(({ host, role }) => (role === 'kubelet' ? host : [])));
  const running = [
    ...topology.survivors,
    ...topology.workers.filter(({ host, kubeletRuns }) => kubeletRuns || revived.has(host)),
  ];
  draft.check({
    id: 'kubernetes/nodes',
    host: api.host,
    title: 'Wait until the nodes are Ready',
    why: "A Node's status can outlive its kubelet, so each must also renew its lease.",
    after: proved,
    action: { kind: 'await-nodes', api, nodes: [...running, ...joiners].flatMap(({ nodeName }) => nodeName ?? []) },
    optional: true,
    followUp: { host: null, text: 'Find out why a node is not Ready.', command: 'kubectl get nodes', urgent: false },
  });
}

function noteNoSurvivor(draft: Draft, { gone, unreached, workers }: Topology): void {
  // Hosts that show no sign of Kubernetes run etcd alone, whatever groups the inventory puts them in.
  const hostsAreApart = [...gone, ...unreached].some(({ hadControlPlane }) => hadControlPlane) && workers.length > 0;
  if (!hostsAreApart) return;
  draft.risk('No control-plane host can be reached, so only etcd is recovered.');
  draft.followUp(null, 'Restart every API server, or install the control plane again with Kubespray.', null, true);
}
