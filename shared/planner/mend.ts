import type { Instance } from '../model/instance';
import { labelOf, nameOfCluster } from '../queries/etcd';
import { quorumInWords } from '../queries/quorum';
import { listOf } from '../words';
import { alarmsIn, liftAlarms } from './alarms';
import { takeSnapshot } from './backups';
import type { Case, ReachableMember } from './cases';
import type { Draft } from './draft';
import { planGrowth } from './grow';
import { promoteLearners } from './learners';
import { proveWrite, removeMember, stopStep } from './member-steps';
import { areVotersBehind, weighNewerCopies } from './newer-copies';

/** Repairs a cluster that has a quorum, or whose disks can make one. */
export function planMend(draft: Draft, found: Case, after: string[]): string[] {
  const { cluster, intact, emptied, gone } = found;
  const voters = intact.filter((member) => !member.isLearner);
  const anchor = (voters.find((member) => member.state === 'serving') ?? voters[0])?.instance;
  if (!anchor) {
    draft.refuse(
      `No intact voter of ${nameOfCluster(cluster)} can be reached over SSH. Get SSH to one, then look again.`,
    );
    return after;
  }
  if (areVotersBehind(draft.assessment, cluster)) weighNewerCopies(draft, found);
  const { serving, healthy: revived } = startStopped(draft, found, anchor, after);
  const changesMore = emptied.length + gone.length + alarmsIn(draft, found).length > 0;
  const healthy = cluster.quorum !== 'held' && changesMore ? takeSnapshot(draft, found, anchor, revived) : revived;

  const stop = ({ instance }: ReachableMember, previous: string[]): string[] =>
    draft.change(stopStep(found, instance, 'It must not start again on the data that it has.', previous));
  const diverged = emptied.filter(({ state }) => state === 'serving');
  const broken = emptied.filter((member) => !diverged.includes(member));
  let removed = [...healthy, ...broken.flatMap((member) => stop(member, healthy))];
  for (const member of [...found.abandoned, ...gone.map((choice) => choice.member), ...broken]) {
    const isListed = cluster.members.some(({ id, host }) => id === member.id && host === member.host);
    if (isListed) removed = removeMember(draft, found, anchor, member, removed);
  }
  // The quorum may need a diverged member's vote for its own removal, so it is stopped only afterwards.
  for (const member of diverged) {
    removed = stop(member, removeMember(draft, found, anchor, member, handOver(draft, found, member, removed)));
  }
  for (const learner of found.abandoned) draft.act('repair', `remove the learner ${labelOf(learner)}`);
  if (emptied.length > 0) draft.act('repair', `rejoin ${listOf(emptied.map(labelOf))}`);
  for (const { member, replacement } of gone) {
    draft.act('repair', replacement ? `replace ${labelOf(member)} with ${replacement}` : `remove ${labelOf(member)}`);
  }
  const running = voters.map(({ instance }) => instance);
  const unblocked =
    alarmsIn(draft, found).length > 0 &&
    proveWrite(draft, found, anchor, liftAlarms(draft, found, anchor, running, removed));
  const open = promoteLearners(draft, found, anchor, unblocked || removed);
  const growth = { anchor, kept: intact, rejoining: emptied, began: after, serving: unblocked || serving, open };
  return planGrowth(draft, found, growth);
}

function handOver(
  draft: Draft,
  { path, intact }: Case,
  { instance: member }: ReachableMember,
  after: string[],
): string[] {
  const heir = intact.find(({ state, isLearner }) => state === 'serving' && !isLearner);
  if (!heir) return after;
  return draft.change({
    id: `${path}/hand-over/${member.host}`,
    host: member.host,
    title: `Hand the lead to ${labelOf(heir)}, if it has it`,
    why: 'The cluster then needs no election when this member leaves.',
    after,
    action: { kind: 'hand-over', member, heirId: heir.id },
  });
}

function startStopped(
  draft: Draft,
  found: Case,
  anchor: Instance,
  after: string[],
): { serving: string[]; healthy: string[] } {
  const { cluster, path, intact } = found;
  const stopped = intact.filter((member) => member.state === 'stopped' || member.mayBeDown);
  const known = stopped.filter((member) => !member.mayBeDown).map(labelOf);
  if (known.length > 0) draft.act('repair', `start ${listOf(known)}`);
  const start = (member: Instance, previous: string[]): string[] =>
    draft.change({
      id: `${path}/start/${member.host}`,
      host: member.host,
      title: known.includes(member.host) ? 'Start etcd' : 'Start etcd if it is down',
      why: 'Its data is intact, so it only has to catch up.',
      after: previous,
      action: { kind: 'start', member, data: 'own' },
      undo: 'It is left running.',
    });
  const awaitServing = (member: Instance, previous: string[]): string[] =>
    draft.check({
      id: `${path}/await/${member.host}`,
      host: member.host,
      title: 'Wait until it serves',
      why: 'A process that runs is not yet a healthy member.',
      after: previous,
      action: { kind: 'await-serving', member },
    });

  if (cluster.quorum === 'held') {
    const healthy = stopped.reduce(
      (previous, { instance }) => awaitServing(instance, start(instance, previous)),
      after,
    );
    return { serving: after, healthy };
  }
  if (stopped.length === 0 && !draft.plan.steps.some((step) => step.changes)) {
    draft.refuse(
      `Enough members of ${nameOfCluster(cluster)} may be running (${quorumInWords(cluster)}), yet none proved a quorum. ` +
        'A rebuild would not cure that. Follow the findings, then look again.',
    );
  }
  // None of them can serve until a majority runs, so they start together.
  const started = stopped.flatMap(({ instance }) => start(instance, after));
  if (alarmsIn(draft, found).length > 0) {
    const healthy = intact.flatMap(({ instance }) => awaitServing(instance, [...after, ...started]));
    return { serving: healthy, healthy };
  }
  const serving = proveWrite(draft, found, anchor, [...after, ...started]);
  return { serving, healthy: [...serving, ...stopped.flatMap(({ instance }) => awaitServing(instance, serving))] };
}
