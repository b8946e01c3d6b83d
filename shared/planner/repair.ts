import type { Instance } from '../model';
import { etcdOn, labelOf, nameOfCluster } from '../queries/etcd';
import { quorumInWords } from '../queries/quorum';
import { listOf } from '../words';
import { liftAlarms } from './alarms';
import { takeSnapshot } from './backups';
import type { Draft, ReachableMember, Recovery } from './draft';
import { planGrowth, planPromotion } from './grow';
import { awaitServing, mendPeerUrls, proveWrite, removeMember, stopStep, transferLeadership } from './member-steps';
import { areVotersBehind, weighNewerCopies } from './newer-copies';

/** Repairs a cluster that has a quorum, or whose disks can make one. */
export function planRepair(draft: Draft, recovery: Recovery, after: string[]): string[] {
  const { cluster, intact, emptied, gone, alarms } = recovery;
  const voters = intact.filter((member) => !member.isLearner);
  const merit = (one: ReachableMember): number =>
    2 * Number(one.state === 'serving') + Number(!draft.isGone(labelOf(one)));
  const anchor = [...voters].sort((a, b) => merit(b) - merit(a))[0]?.instance;
  if (!anchor) {
    draft.refuse(
      `No intact voter of ${nameOfCluster(cluster)} can be reached over SSH. Get SSH to one, then look again.`,
    );
    return after;
  }
  if (areVotersBehind(draft.assessment, cluster)) weighNewerCopies(draft, recovery);
  const stop = ({ instance }: ReachableMember, previous: string[]): string[] =>
    draft.change(stopStep(recovery, instance, 'It must not start again on the data that it has.', previous));
  // One that was forced into a cluster of its own would tell the others, as they start, that they have been removed.
  const strays = cluster.quorum === 'held' ? [] : emptied.filter(({ state }) => state === 'stray');
  const alone = [...after, ...strays.flatMap((member) => stop(member, after))];
  const { serving, healthy: revived } = startStopped(draft, recovery, anchor, alone);
  const changesMore = emptied.length + gone.length + alarms.length > 0;
  const saved = cluster.quorum !== 'held' && changesMore ? takeSnapshot(draft, recovery, anchor, revived) : revived;
  const healthy = mendPeerUrls(draft, recovery, anchor, intact, saved);

  const diverged = emptied.filter(({ state }) => state === 'serving');
  const broken = emptied.filter((member) => !diverged.includes(member));
  let removed = [...healthy, ...broken.flatMap((member) => (strays.includes(member) ? [] : stop(member, healthy)))];
  for (const member of [...recovery.abandoned, ...gone.map((choice) => choice.member), ...broken]) {
    const isListed = cluster.members.some(({ id, host }) => id === member.id && host === member.host);
    if (isListed) removed = removeMember(draft, recovery, anchor, member, removed);
  }
  // The quorum may need a diverged member's vote for its own removal, so it is stopped only afterwards.
  for (const member of diverged) {
    const transferred = transferLeadership(draft, recovery, member.instance, removed);
    removed = stop(member, removeMember(draft, recovery, anchor, member, transferred));
  }
  for (const learner of recovery.abandoned) draft.act('repair', `remove the learner ${labelOf(learner)}`);
  if (emptied.length > 0) draft.act('repair', `rejoin ${listOf(emptied.map(labelOf))}`);
  for (const { member, replacement } of gone) {
    if (!replacement && !cluster.members.includes(member)) continue;
    draft.act('repair', replacement ? `replace ${labelOf(member)} with ${replacement}` : `remove ${labelOf(member)}`);
  }
  const running = voters.map(({ instance }) => instance);
  const unblocked =
    alarms.length > 0 && proveWrite(draft, recovery, anchor, liftAlarms(draft, recovery, anchor, running, removed));
  // etcd takes one learner at a time, so a join that broke off is finished before any other.
  let open = unblocked || removed;
  for (const learner of intact.filter(({ isLearner }) => isLearner)) {
    draft.act('repair', `promote ${labelOf(learner)}`);
    open = planPromotion(draft, recovery.path, anchor, learner.instance, open);
  }
  const growth = { anchor, kept: intact, rejoining: emptied, began: after, serving: unblocked || serving, open };
  return planGrowth(draft, recovery, growth);
}

function startStopped(
  draft: Draft,
  recovery: Recovery,
  anchor: Instance,
  after: string[],
): { serving: string[]; healthy: string[] } {
  const { cluster, path, intact } = recovery;
  const stopped = intact.filter((member) => member.state === 'stopped' || member.mayBeDown);
  const hung = stopped.map(labelOf).filter((host) => etcdOn(draft.assessment, cluster.key, host)?.process === 'hung');
  const known = stopped
    .filter((member) => !member.mayBeDown)
    .map(labelOf)
    .filter((host) => !hung.includes(host));
  if (known.length > 0) draft.act('repair', `start ${listOf(known)}`);
  if (hung.length > 0) draft.act('repair', `restart ${listOf(hung)}`);
  const start = (member: Instance, previous: string[]): string[] =>
    draft.change({
      id: `${path}/start/${member.host}`,
      host: member.host,
      title: known.includes(member.host) ? 'Start etcd' : 'Start etcd if it is down',
      why: 'Its data is intact, so it only has to catch up.',
      after: previous,
      action: { kind: 'start', member, data: 'own' },
      undo: 'It is left running.',
      ...(hung.includes(member.host) && { title: 'Restart etcd', action: { kind: 'restart', member } }),
    });
  const why = 'A process that runs is not yet a healthy member.';
  const wait = (member: Instance, previous: string[]): string[] =>
    awaitServing(draft, `${path}/await/${member.host}`, member, why, previous);

  if (cluster.quorum === 'held') {
    const healthy = stopped.reduce((previous, { instance }) => wait(instance, start(instance, previous)), after);
    return { serving: after, healthy };
  }
  if (stopped.length === 0 && !draft.changesHosts) {
    draft.refuse(
      `Enough members of ${nameOfCluster(cluster)} may be running (${quorumInWords(cluster)}), yet none proved a quorum. ` +
        'A rebuild would not cure that. Follow the findings, then look again.',
    );
  }
  // None of them can serve until a majority runs, so they start together.
  const started = stopped.flatMap(({ instance }) => start(instance, after));
  if (recovery.alarms.length > 0) {
    const healthy = intact.flatMap(({ instance }) => wait(instance, [...after, ...started]));
    return { serving: healthy, healthy };
  }
  const serving = proveWrite(draft, recovery, anchor, [...after, ...started]);
  return { serving, healthy: [...serving, ...stopped.flatMap(({ instance }) => wait(instance, serving))] };
}
