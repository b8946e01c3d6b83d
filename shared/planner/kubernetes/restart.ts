import { componentsReading, isProxyFile } from '../../kubernetes/readers';
import { listOf } from '../../words';
import { hasStackedEtcd, isWell, type ControlPlane } from '../../kubernetes/lookup';
import { COMPONENTS, KUBELET_KUBECONFIG, type Component, type Moves } from '../../model/kubernetes';
import { sawOtherData } from '../disputes';
import type { Draft, Phase } from '../draft';
import { readdressFiles } from './readdress';
import { apiOf, rosterOf, startsOver, type Roster } from './roster';

const stopId = (host: string): string => `kubernetes/stop/${host}`;

export const stopControlPlanes: Phase = (draft, after) => {
  if (!startsOver(draft)) return after;
  refuseWithoutTools(draft);
  const stopped = rosterOf(draft).survivors.flatMap(({ host }) =>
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

/**
 * Rewrites each survivor's addresses, and restarts what that or the rebuild calls for.
 * After `first`, the lead's API server answers. `etcdDone` are the steps after which every member serves.
 */
export function restartSurvivors(
  draft: Draft,
  roster: Roster,
  lead: ControlPlane,
  moves: Moves,
  etcdDone: string[],
): { first: string[]; all: string[] } {
  const afresh = startsOver(draft);
  const serving = draft.cases.flatMap(({ result }) => result?.serving ?? []);
  const oneAtATime = !afresh && draft.cases[0]?.cluster.quorum === 'held';
  // Readiness flickers after the loss of a member. With other work to do, it is left to the step to look.
  const hasOtherWork = draft.plan.strategy !== 'none';
  // Hosts that are down come back before one that may be the last to serve is touched.
  const isUp = ({ running }: ControlPlane): number => Number(oneAtATime && running.includes('kube-apiserver'));
  const ends = new Map<string, string[]>();
  let previous = etcdDone;
  for (const server of [...roster.survivors].sort((a, b) => isUp(a) - isUp(b))) {
    const { host } = server;
    const needsItsMember = hasStackedEtcd(draft.assessment, host) && host !== draft.cases[0]?.result?.anchor.host;
    const open = oneAtATime ? previous : needsItsMember ? etcdDone : serving;
    const { steps, paths } = readdressFiles(draft, server, moves, afresh ? [stopId(host)] : open);
    const components = afresh || sawOtherData(draft, host) ? [...COMPONENTS] : componentsReading(paths);
    previous = [...open, ...steps];
    if (components.length > 0 || hasOtherWork || !isWell(server))
      previous = restart(draft, server, components, previous);
    ends.set(host, previous);
  }
  const all = [...ends.values()].flat();
  return { first: oneAtATime ? all : (ends.get(lead.host) ?? all), all };
}

function restart(draft: Draft, server: ControlPlane, components: Component[], after: string[]): string[] {
  const { host } = server;
  const stopped = startsOver(draft);
  if (draft.plan.strategy === 'none') draft.act('repair', 'restart the control plane');
  const [title, why] = stopped
    ? ['Start the control plane, and restart the kubelet', 'Nothing may keep a cache of the old cluster.']
    : components.length > 0
      ? [
          `Restart ${listOf([...components, 'the kubelet'])}`,
          sawOtherData(draft, host)
            ? 'It may have cached the data that was dropped.'
            : 'Addresses are read only at the start.',
        ]
      : ['Restart the control plane if it is down', 'A container that has failed waits minutes for its next try.'];
  return draft.change({
    ...{ id: `kubernetes/restart/${host}`, host, title, why: `${why} New containers prove the restart.`, after },
    action: { kind: 'restart-control-plane', api: apiOf(draft, server), components, stopped },
    undo: stopped ? 'It is stopped again.' : 'It is left running.',
  });
}

/** Returns the steps after which each worker talks to the control plane as it now is. */
export function restartWorkers(draft: Draft, roster: Roster, moves: Moves, after: string[]): string[] {
  const afresh = startsOver(draft);
  const step = { title: 'Restart the kubelet', optional: true, undo: 'It is left running.' };
  const stale = 'It may hold a cache of the old cluster.';
  const reached = roster.workers.flatMap((worker) => {
    const { host } = worker;
    const { steps, paths } = readdressFiles(draft, worker, moves, after);
    const proxy = paths.some(isProxyFile);
    if (!afresh && !proxy && !paths.includes(KUBELET_KUBECONFIG)) return steps;
    return draft.change({
      ...{ ...step, id: `kubernetes/restart/${host}`, host, after: [...after, ...steps] },
      title: proxy ? 'Restart the local proxy and the kubelet' : step.title,
      why: `${afresh ? stale : 'It must read the new addresses.'} The pods keep running.`,
      action: { kind: 'restart-kubelet', host, proxy },
      // A kubelet that an operator stopped stays stopped.
      skip: worker.kubeletRuns ? null : `The kubelet on ${host} is not running.`,
      followUp: { host, text: `Restart the kubelet on ${host}.`, command: 'systemctl restart kubelet', urgent: false },
    });
  });

  const readdressed = roster.gone.some(({ hadControlPlane }) => hadControlPlane);
  const skipped = roster.unreached.flatMap(({ name: host, why, hadControlPlane }) => {
    if (!afresh && !readdressed) return [];
    const what = hadControlPlane ? 'the control plane and the kubelet' : 'the kubelet';
    const first = readdressed ? 'Rewrite the old addresses and restart' : 'Restart';
    return draft.change({
      ...{ ...step, id: `kubernetes/restart/${host}`, host, after },
      why: afresh ? stale : 'It may hold the address of a gone host.',
      title: `${first} ${what}`,
      action: { kind: 'catch-up-node', host, moves },
      skip: `${host} is unreachable. ${why}`,
      followUp: { host, text: `${first} ${what} on ${host}.`, command: 'requorum resume', urgent: hadControlPlane },
    });
  });
  return [...reached, ...skipped];
}

/** After a rebuild the revision may be lower than one that a watcher has seen, and it would miss what follows. */
export function noteControllers(draft: Draft): void {
  if (!startsOver(draft)) return;
  draft.plan.followUps.push({
    host: null,
    text: 'Restart the controllers and operators that run in the cluster. The revision may have gone back, so their caches may be stale.',
    command: 'kubectl -n kube-system rollout restart deployment,daemonset',
    urgent: false,
  });
}

/** A stopped static pod's tools are only in its image, which Requorum opens with containerd's own client. */
function refuseWithoutTools(draft: Draft): void {
  for (const { name, system } of draft.assessment.hosts) {
    if (!hasStackedEtcd(draft.assessment, name) || system?.tools.includes('ctr')) continue;
    draft.refuse(`${name} lacks ctr, which is needed to take etcd's tools out of its image. Install that first.`);
  }
}
