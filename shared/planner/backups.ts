import type { MemberView } from '../model/assessment';
import { instanceOf, type Instance } from '../model/instance';
import { etcdOn, etcdsIn, nameOfCluster } from '../queries/etcd';
import { traitsOf } from '../queries/supervisors';
import type { Case } from './cases';
import type { Draft, Phase } from './draft';
import { roomAside } from './room';

/** Room that a snapshot leaves free, beyond twice its size. */
const SPARE_BYTES = 128 * 2 ** 20;

const FOLLOW_FINDING = 'Save a snapshot and stop etcd as the finding data-deleted says, then look again.';

/** Saves what can be saved, before anything is changed. */
export const takeBackups: Phase = (draft, after) =>
  draft.cases.flatMap((found) => [...rescueDeleted(draft, found, after), ...snapshotIfServing(draft, found, after)]);

/** The first member with room for it takes the snapshot. */
function snapshotIfServing(draft: Draft, found: Case, after: string[]): string[] {
  // etcd opens its database by name to send a snapshot, and hangs if that name is gone.
  const serving = found.intact.filter(
    ({ state, host }) =>
      state === 'serving' && !etcdOn(draft.assessment, found.cluster.key, host)?.disk.deleted?.files.includes('db'),
  );
  const hasRoom = ({ host }: MemberView): boolean => {
    const etcd = etcdOn(draft.assessment, found.cluster.key, host);
    return roomAside(draft, host) > 2 * (etcd?.status?.dbBytes ?? 0) + SPARE_BYTES;
  };
  const member = (serving.find(hasRoom) ?? serving[0])?.instance;
  if (!member && found.course === 'restore' && found.intact.some(({ state }) => state === 'serving')) {
    draft.refuse(`No snapshot can be taken first, since the database was deleted under etcd. ${FOLLOW_FINDING}`);
  }
  return member ? takeSnapshot(draft, found, member, after) : after;
}

export function takeSnapshot(draft: Draft, { cluster, path }: Case, member: Instance, after: string[]): string[] {
  return draft.check({
    id: `${path}/snapshot`,
    host: member.host,
    title: `Take a snapshot of ${nameOfCluster(cluster)}`,
    why: 'It is the way back if anything below goes wrong.',
    after,
    action: { kind: 'snapshot', member },
  });
}

/** What a member of a quorum holds is in the snapshot. Any other may hold the last copy. */
function rescueDeleted(draft: Draft, { cluster, course, path }: Case, after: string[]): string[] {
  return etcdsIn(draft.assessment, cluster.key).flatMap((etcd) => {
    const { host, disk } = etcd;
    if (!disk.deleted || etcd.quorumProved) return [];
    if (course === 'rebuild') {
      draft.loseData(
        `${host} runs on files that were deleted, so the cluster is not rebuilt from them. They may be newer.`,
      );
    }
    return draft.check({
      id: `${path}/rescue/${host}`,
      host,
      title: 'Rescue the deleted files',
      why: 'They last only while this etcd runs, so they are copied out of the process first.',
      after,
      action: { kind: 'rescue', member: instanceOf(host, etcd), files: disk.deleted.files },
    });
  });
}

/** A member that serves from deleted files would come back empty. */
export function refuseRestartOnDeleted(draft: Draft): void {
  for (const { action } of draft.plan.steps) {
    if (!('member' in action)) continue;
    const { host, cluster } = action.member;
    const edits = ['remove-force-flag', 'configure'].includes(action.kind) && traitsOf(action.member).restartsOnEdit;
    const isKept = draft.cases.some(
      (found) =>
        found.cluster.key === cluster && found.course === 'mend' && found.intact.some((one) => one.host === host),
    );
    if (!(edits || action.kind === 'restart') || !isKept || !etcdOn(draft.assessment, cluster, host)?.disk.deleted)
      continue;
    draft.refuse(`The repair would restart etcd on ${host}, which runs on files that were deleted. ${FOLLOW_FINDING}`);
  }
}
