import { isIpAddress } from '../../addresses';
import { portIn, withPort } from '../../queries/kubernetes/addresses';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import type { ApiServer, Joiner } from '../../model/kubernetes';
import type { Draft, Phase } from '../draft';
import { planCertSans } from './cert-sans';
import { planDiscovery } from './discovery';
import { askAboutControlPlanes, dismiss } from './gone';
import { handOver, planJoins, sortArrivals } from './joiners';
import { endpointOf, planMoves } from './moves';
import { findLeftovers, findStoredLeftovers, readdressConfigMaps } from './readdress';
import { noteControllers, restartSurvivors, restartWorkers } from './restart';
import { reviewControlPlanes } from './review';
import { apiOf, leadOf, rosterOf, waitsAmong, type Roster } from './roster';

/** The Kubernetes half of the runbook. `etcdDone` ends etcd's, though API servers start as soon as it takes writes. */
export const recoverKubernetes: Phase = (draft, etcdDone) => {
  const roster = rosterOf(draft);
  const first = leadOf(draft, roster);
  if (!draft.cases[0]?.result) return etcdDone;
  if (controlPlanesIn(draft.assessment).length > 0) askAboutControlPlanes(draft, roster);
  if (!first) {
    noteNoSurvivor(draft, roster);
    reviewControlPlanes(draft, roster);
    return etcdDone;
  }
  const lead = { ...first, endpoint: endpointOf(draft, roster, first) };
  const api = apiOf(draft, lead);
  const arrivals = sortArrivals(draft, roster, lead);
  const moves = planMoves(draft, roster, lead, arrivals);
  const joiners = [...arrivals.joiners.values()];

  const survivors = restartSurvivors(draft, roster, lead, moves, etcdDone);
  const stored = readdressConfigMaps(draft, api, lead, moves, survivors.first);
  const workers = restartWorkers(draft, roster, moves, survivors.first);
  const deleted = roster.gone.flatMap((gone) => dismiss(draft, api, gone, survivors.first));
  const named = planCertSans(draft, api, roster, [...stored, ...survivors.all]);
  const joined = planJoins(draft, api, arrivals, [...etcdDone, ...stored, ...deleted, ...named]);
  const discoverable = planDiscovery(draft, api, roster, [...stored, ...workers, ...survivors.all]);
  const done = [...etcdDone, ...survivors.all, ...stored, ...workers, ...deleted, ...named, ...joined, ...discoverable];

  const reused = joiners.map(({ address }) => address);
  const old = roster.gone
    .filter(({ name, replacement }) => name !== replacement)
    .flatMap(({ addresses }) => addresses.filter((address) => isIpAddress(address) && !reused.includes(address)));
  const searched = old.length === 0 ? [] : [...roster.survivors, ...roster.workers];
  const doneOn = waitsAmong(draft, roster, done);
  for (const { host } of searched) findLeftovers(draft, host, old, doneOn(host));
  if (old.length > 0) findStoredLeftovers(draft, api, old, done);

  handOver(draft, arrivals, lead);
  noteControllers(draft);
  prove(draft, roster, api, joiners, done);
  reviewControlPlanes(draft, roster);
  return done;
};

function prove(draft: Draft, roster: Roster, api: ApiServer, joiners: Joiner[], after: string[]): void {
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
      servers: [...roster.survivors, ...joined].map((server) => apiOf(draft, server)),
    },
  });
  const revived = new Set(draft.renewed.flatMap(({ host, role }) => (role === 'kubelet' ? host : [])));
  const running = [
    ...roster.survivors,
    ...roster.workers.filter(({ host, kubeletRuns }) => kubeletRuns || revived.has(host)),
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

function noteNoSurvivor(draft: Draft, { gone, unreached, workers }: Roster): void {
  // Hosts that show no sign of Kubernetes run etcd alone, whatever groups the inventory puts them in.
  const hostsAreApart = [...gone, ...unreached].some(({ hadControlPlane }) => hadControlPlane) && workers.length > 0;
  if (!hostsAreApart) return;
  draft.risk('No control-plane host can be reached, so only etcd is recovered.');
  const text = 'Restart every API server, or install the control plane again with Kubespray.';
  draft.plan.followUps.push({ host: null, text, command: null, urgent: true });
}
