import { duplicateManifest } from '../diagnosis/rules/duplicate-manifest';
import { COMPONENTS, peerUrls } from '../model';
import { fileNameOf } from '../paths';
import { controlPlanesIn } from '../queries/kubernetes/nodes';
import { quorumGuard } from '../queries/quorum';
import { traitsOf } from '../queries/supervisors';
import { listOf } from '../words';
import { repairEach, type Draft, type Phase } from './draft';
import { apiOf } from './kubernetes/topology';

/** One host at a time, since the kubelet replaces a pod whose manifest changes. */
export const removeDuplicateManifests: Phase = repairEach(
  duplicateManifest,
  (draft, { host, paths, changedPods }, after) => {
    if (draft.isGone(host)) return after;
    const [main] = draft.recoveries;
    const isServing =
      main?.strategy === 'repair' && main.intact.some((one) => one.host === host && one.state === 'serving');
    const member = main?.intact.find((one) => one.host === host)?.instance;
    const restartsEtcd = isServing && member && traitsOf(member).followsKubelet && changedPods.includes('etcd');
    // Where the others are no majority, no wait would make the restart safe, and the copy must still go.
    const canPause = main !== undefined && main.cluster.votersUp > main.cluster.votersNeeded;

    draft.act('repair', `move the spare manifest out on ${host}`);
    if (restartsEtcd && !canPause) draft.risk(`The cluster pauses while etcd on ${host} restarts.`);
    const moved = draft.change({
      id: `manifests/${host}/set-aside`,
      host,
      title: `Move ${listOf(paths.map(fileNameOf))} out of the manifests directory`,
      why: 'The kubelet reads every file there, and may run a copy in place of the real one.',
      after,
      guards: restartsEtcd && canPause ? [quorumGuard(member, { kind: 'pause', peerUrls: peerUrls(member) })] : [],
      action: { kind: 'set-aside-files', host, paths },
      undo: 'The files are put back.',
    });
    const restarted = restartsEtcd
      ? draft.change({
          id: `manifests/${host}/restart-etcd`,
          host,
          title: 'Restart etcd',
          why: 'It must be seen to serve from the real manifest before the next host is touched.',
          after: moved,
          action: { kind: 'restart', member },
        })
      : moved;
    return restartComponents(draft, host, changedPods, restarted);
  },
);

function restartComponents(draft: Draft, host: string, pods: string[], after: string[]): string[] {
  const components = COMPONENTS.filter((component) => pods.includes(component));
  const server = controlPlanesIn(draft.assessment).find((one) => one.host === host);
  // Without a whole etcd the API server could not come back yet. The runbook checks it again later.
  const isWhole = draft.recoveries.every(
    ({ strategy, cluster, emptied }) =>
      strategy === 'repair' && emptied.length === 0 && cluster.members.every(({ state }) => state === 'serving'),
  );
  if (!server || !isWhole || components.length === 0) return after;
  return draft.change({
    id: `manifests/${host}/restart`,
    host,
    title: `Restart ${listOf(components)}`,
    why: 'It must be seen to work from the real manifest before the next host is touched.',
    after,
    action: { kind: 'restart-control-plane', api: apiOf(draft, server), components },
  });
}
