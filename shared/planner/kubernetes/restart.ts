import { toolMissing } from '../../diagnosis/rules/tool-missing';
import { COMPONENTS, KUBELET_KUBECONFIG, type Moves } from '../../model';
import { controlPlanesIn, hasStackedEtcd, isWell, type ControlPlane } from '../../queries/kubernetes/nodes';
import { componentsReading, isProxyFile } from '../../queries/kubernetes/readers';
import { listOf } from '../../words';
import { componentsRenewed } from '../certificates/renew';
import { sawOtherData } from '../conflicting-data';
import type { Draft, Phase } from '../draft';
import { readdressFiles } from './readdress';
import { apiOf, outdatesCaches, primaryOf, startsOver, topologyOf, type Topology } from './topology';

const stopId = (host: string): string => `kubernetes/stop/${host}`;

export const stopControlPlanes: Phase = (draft, after) => {
  if (!startsOver(draft)) return after;
  for (const { host, tool } of draft.subjectsOf(toolMissing)) {
    draft.refuse(`${host} lacks ${tool}, which is needed to take etcd's tools out of its image. Install that first.`);
  }
  const { stranded } = topologyOf(draft);
  const serving = controlPlanesIn(draft.assessment).filter(({ host }) => !stranded.includes(host));
  const stopped = serving.flatMap(({ host }) =>
    draft.change({
      id: stopId(host),
      host,
      title: 'Stop the control plane',
      why: 'An API server that ran through the rebuild would serve its old cache. It stays stopped through a reboot.',
      after,
      action: { kind: 'stop-control-plane', host },
      undo: 'It is started again.',
    }),
  );
  return [...after, ...stopped];
};

interface Restarted {
  /** After these steps, the primary's API server answers. */
  first: string[];
  all: string[];
}

/** Rewrites each survivor's addresses, and restarts what that or the rebuild calls for. */
export function restartSurvivors(draft: Draft, topology: Topology, moves: Moves, etcdDone: string[]): Restarted {
  const isHeld = draft.recoveries[0]?.cluster.quorum === 'held';
  // With expired certificates etcd cannot be asked, and may be serving all the same.
  if (!startsOver(draft) && (isHeld || draft.renewed.some(({ role }) => role === 'etcd'))) {
    // Hosts that are down come back before one that may be the last to serve is touched.
    // One in a crash loop runs at one look and not at the next, so only readiness gives the same plan twice.
    const isUp = ({ apiServerReady }: ControlPlane): number => Number(isHeld && apiServerReady === true);
    const order = [...topology.survivors].sort((a, b) => isUp(a) - isUp(b));
    const all = order.reduce((previous, server) => restart(draft, server, moves, previous), etcdDone);
    return { first: all, all };
  }
  const serving = draft.recoveries.flatMap(({ result }) => result?.serving ?? []);
  const ends = topology.survivors.map((server) => {
    const needsItsMember = hasStackedEtcd(draft.assessment, server.host) && !isAnchor(draft, server);
    return (startsOver(draft) ? start : restart)(draft, server, moves, needsItsMember ? etcdDone : serving);
  });
  const all = ends.flat();
  return { first: ends[topology.survivors.findIndex((server) => server === primaryOf(draft, topology))] ?? all, all };
}

function isAnchor({ recoveries }: Draft, { host }: ControlPlane): boolean {
  return host === recoveries[0]?.result?.anchor.host;
}

function start(draft: Draft, server: ControlPlane, moves: Moves, serving: string[]): string[] {
  const { host } = server;
  const { steps, paths } = readdressFiles(draft, server, moves, [stopId(host)]);
  // Starting a static-pod etcd restarts the kubelet. The API server can then start beside it, and wait for it.
  const etcdStart = draft.plan.steps.find(({ action }) => action.kind === 'start' && action.member.host === host);
  const follows =
    etcdStart &&
    isAnchor(draft, server) &&
    hasStackedEtcd(draft.assessment, host) &&
    !paths.includes(KUBELET_KUBECONFIG);
  return draft.change({
    id: `kubernetes/restart/${host}`,
    host,
    title: follows ? 'Start the control plane' : 'Start the control plane, and restart the kubelet',
    why: 'Nothing may keep a cache of the old cluster. New containers prove the restart.',
    after: [...(follows ? [etcdStart.id] : serving), stopId(host), ...steps],
    action: { kind: 'start-control-plane', api: apiOf(draft, server), kubelet: !follows },
    undo: 'It is stopped again.',
  });
}

function restart(draft: Draft, server: ControlPlane, moves: Moves, after: string[]): string[] {
  const { host } = server;
  const { steps, paths } = readdressFiles(draft, server, moves, after);
  const hasOtherData = sawOtherData(draft, host);
  // Only the API servers read the events cluster, and they serve everything else while it is rebuilt.
  const hasOldEvents = draft.recoveries.some(({ strategy }) => strategy !== 'repair');
  const stale = [...componentsReading(paths), ...componentsRenewed(draft, host)];
  const components = COMPONENTS.filter(
    (name) => hasOtherData || stale.includes(name) || (hasOldEvents && name === 'kube-apiserver'),
  );
  const cause =
    hasOtherData || hasOldEvents
      ? 'It may have cached the data that was dropped.'
      : 'Addresses and certificates are read only at the start.';
  // Readiness flickers after the loss of a member. With other work to do, it is left to the step to check.
  if (draft.plan.strategy === 'none' && isWell(server)) return after;
  if (draft.plan.strategy === 'none') draft.act('repair', 'restart the control plane');
  const [title, why] =
    components.length > 0
      ? [`Restart ${listOf([...components, 'the kubelet'])}`, cause]
      : ['Restart the control plane if it is down', 'A container that has failed waits minutes for its next try.'];
  return draft.change({
    id: `kubernetes/restart/${host}`,
    host,
    title,
    why: `${why} New containers prove the restart.`,
    after: [...after, ...steps],
    action: { kind: 'restart-control-plane', api: apiOf(draft, server), components },
    undo: 'It is left running.',
  });
}

/** Returns the steps after which each worker talks to the control plane as it now is. */
export function restartWorkers(draft: Draft, topology: Topology, moves: Moves, after: string[]): string[] {
  const afresh = outdatesCaches(draft);
  const step = { title: 'Restart the kubelet', optional: true, undo: 'It is left running.' };
  const stale = 'It may hold a cache of the old cluster.';
  const reached = topology.workers.flatMap((worker) => {
    const { host } = worker;
    const { steps, paths } = readdressFiles(draft, worker, moves, after);
    const proxy = paths.some(isProxyFile);
    if (!afresh && !proxy && !paths.includes(KUBELET_KUBECONFIG)) return steps;
    return draft.change({
      ...step,
      id: `kubernetes/restart/${host}`,
      host,
      after: [...after, ...steps],
      title: proxy ? 'Restart the local proxy and the kubelet' : step.title,
      why: `${afresh ? stale : 'It must read the new addresses.'} The pods keep running.`,
      action: { kind: 'restart-kubelet', host, proxy },
      // A kubelet that an operator stopped stays stopped.
      skip: worker.kubeletRuns ? null : `The kubelet on ${host} is not running.`,
      followUp: { host, text: `Restart the kubelet on ${host}.`, command: 'systemctl restart kubelet', urgent: false },
    });
  });

  const readdressed = topology.gone.some(({ hadControlPlane }) => hadControlPlane);
  // When they answer again, their API servers may be all that serves, so they restart one at a time.
  let lastControlPlane: string[] = [];
  const skipped = topology.unreached.flatMap(({ name: host, why, hadControlPlane }) => {
    if (!afresh && !readdressed) return [];
    const what = hadControlPlane ? 'the control plane and the kubelet' : 'the kubelet';
    if (afresh && hadControlPlane)
      draft.risk(`An API server that still runs on ${host} will serve its old cache until it is restarted.`);
    const first = readdressed ? 'Rewrite the old addresses and restart' : 'Restart';
    const caughtUp = draft.change({
      ...step,
      id: `kubernetes/restart/${host}`,
      host,
      after: hadControlPlane ? [...after, ...lastControlPlane] : after,
      why: afresh ? stale : 'It may hold the address of a gone host.',
      title: `${first} ${what}`,
      action: { kind: 'catch-up-node', host, moves },
      skip: `${host} is unreachable. ${why}`,
      followUp: { host, text: `${first} ${what} on ${host}.`, command: 'requorum resume', urgent: hadControlPlane },
    });
    if (hadControlPlane) lastControlPlane = caughtUp;
    return caughtUp;
  });
  return [...reached, ...skipped];
}

/** After a rebuild the revision may be lower than one that a watcher has seen, and it would miss what follows. */
export function noteControllers(draft: Draft): void {
  if (!outdatesCaches(draft)) return;
  const text =
    'Restart the controllers and operators that run in the cluster. The revision may have gone back, so their caches may be stale.';
  draft.followUp(null, text, 'kubectl -n kube-system rollout restart deployment,daemonset');
}
