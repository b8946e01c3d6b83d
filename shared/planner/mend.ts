import { etcdOn, labelOf, nameOfCluster } from '../diagnosis/lookup';
import type { MemberView } from '../model/assessment';
import type { Instance } from '../model/instance';
import { quorumInWords } from '../quorum';
import { listOf } from '../words';
import type { Case } from './cases';
import type { Draft } from './draft';
import { planGrowth } from './grow';
import { proveWrite, quorumGuard, silenceGuards, stopStep } from './member-steps';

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
  const { serving, healthy: revived } = startStopped(draft, found, anchor, after);
  const changesMembers = emptied.length + gone.length > 0;
  const healthy = cluster.quorum !== 'held' && changesMembers ? takeSnapshot(draft, found, anchor, revived) : revived;

  const stopped = emptied.flatMap(({ instance }) =>
    draft.change(stopStep(found, instance, 'It must not start again on the data that it has.', healthy)),
  );
  let removed = [...healthy, ...stopped];
  const listed = gone.map((choice) => choice.member).filter((member) => cluster.members.includes(member));
  for (const member of [...listed, ...emptied]) {
    removed = removeMember(draft, found, anchor, member, removed);
  }
  if (emptied.length > 0) draft.act('repair', `rejoin ${listOf(emptied.map(labelOf))}`);
  for (const { member, replacement } of gone) {
    draft.act('repair', replacement ? `replace ${labelOf(member)} with ${replacement}` : `remove ${labelOf(member)}`);
  }
  return planGrowth(draft, found, { anchor, kept: intact, rejoining: emptied, began: after, serving, open: removed });
}

function startStopped(
  draft: Draft,
  found: Case,
  anchor: Instance,
  after: string[],
): { serving: string[]; healthy: string[] } {
  const { cluster, path, intact } = found;
  const stopped = intact.filter((member) => member.state === 'stopped');
  if (stopped.length > 0) draft.act('repair', `start ${listOf(stopped.map(labelOf))}`);
  const start = (member: Instance, previous: string[]): string[] =>
    draft.change({
      id: `${path}/start/${member.host}`,
      host: member.host,
      title: 'Start etcd',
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
  const serving = proveWrite(draft, found, anchor, [...after, ...started]);
  return { serving, healthy: [...serving, ...stopped.flatMap(({ instance }) => awaitServing(instance, serving))] };
}

export function removeMember(draft: Draft, found: Case, via: Instance, member: MemberView, after: string[]): string[] {
  return draft.change({
    id: `${found.path}/remove/${labelOf(member)}`,
    host: via.host,
    title: `Remove ${labelOf(member)} from the member list`,
    why: 'A member that cannot vote still counts towards the quorum, and etcd adds no other while it is listed.',
    after,
    guards: [quorumGuard(via, { kind: 'remove', peerUrls: member.peerUrls }), ...silenceGuards(found, [member])],
    action: { kind: 'remove-member', via, memberId: member.id },
    undo: 'This cannot be undone: etcd never takes a removed member back. Its host can join as a new one.',
  });
}

/** Before any change to a cluster that serves. The first member with room for it takes the snapshot. */
export function planSnapshot(draft: Draft, found: Case, after: string[]): string[] {
  const { cluster, intact } = found;
  const serving = intact.filter((member) => member.state === 'serving');
  const hasRoom = ({ host }: MemberView): boolean => {
    const etcd = etcdOn(draft.assessment, cluster.key, host);
    return etcd !== undefined && etcd.disk.freeBytes > 2 * (etcd.status?.dbBytes ?? 0) + 2 ** 27;
  };
  const member = (serving.find(hasRoom) ?? serving[0])?.instance;
  return member ? takeSnapshot(draft, found, member, after) : after;
}

function takeSnapshot(draft: Draft, { cluster, path }: Case, member: Instance, after: string[]): string[] {
  return draft.check({
    id: `${path}/snapshot`,
    host: member.host,
    title: `Take a snapshot of ${nameOfCluster(cluster)}`,
    why: 'It is the way back if anything below goes wrong.',
    after,
    action: { kind: 'snapshot', member },
  });
}
