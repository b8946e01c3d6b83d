import { dataDeleted } from '../diagnosis/rules/data-deleted';
import { instanceOf, type Instance, type MemberView } from '../model';
import { etcdOn, etcdsIn, hostsOf, nameOfCluster } from '../queries/etcd';
import { roomAside } from '../queries/space';
import { traitsOf } from '../queries/supervisors';
import type { Draft, Phase, Recovery } from './draft';

/** Room that a snapshot leaves free, beyond twice its size. */
const SPARE_BYTES = 128 * 2 ** 20;

const FOLLOW_FINDING = 'Save a snapshot and stop etcd as the finding data-deleted says, then look again.';

/** Saves what can be saved, before anything is changed. */
export const takeBackups: Phase = (draft, after) =>
  draft.recoveries.flatMap((recovery) => [
    ...rescueDeleted(draft, recovery, after),
    ...snapshotIfServing(draft, recovery, after),
  ]);

/** The first member with room for it takes the snapshot. */
function snapshotIfServing(draft: Draft, recovery: Recovery, after: string[]): string[] {
  // etcd opens its database by name to send a snapshot, and hangs if that name is gone.
  const hung = hostsOf(
    draft.subjectsOf(dataDeleted, recovery.cluster).filter(({ disk }) => disk.deleted?.files.includes('db')),
  );
  const serving = recovery.intact.filter(({ state, instance }) => state === 'serving' && !hung.includes(instance.host));
  const hasRoom = ({ host }: MemberView): boolean => {
    const etcd = etcdOn(draft.assessment, recovery.cluster.key, host);
    return roomAside(draft.assessment, host) > 2 * (etcd?.status?.dbBytes ?? 0) + SPARE_BYTES;
  };
  const equipped = serving.filter(
    ({ host }) => !etcdOn(draft.assessment, recovery.cluster.key, host)?.missingTools?.length,
  );
  const member = (equipped.find(hasRoom) ?? equipped[0] ?? serving[0])?.instance;
  if (!member && recovery.strategy === 'restore' && recovery.intact.some(({ state }) => state === 'serving')) {
    draft.refuse(`No snapshot can be taken first, since the database was deleted under etcd. ${FOLLOW_FINDING}`);
  }
  return member ? takeSnapshot(draft, recovery, member, after) : after;
}

export function takeSnapshot(draft: Draft, { cluster, path }: Recovery, member: Instance, after: string[]): string[] {
  return draft.check({
    id: `${path}/snapshot`,
    host: member.host,
    title: `Take a snapshot of ${nameOfCluster(cluster)}`,
    why: 'It is the way back if anything below goes wrong.',
    after,
    action: { kind: 'snapshot', member },
  });
}

/**
 * What a member of a quorum holds is in the snapshot. Any other etcd may hold the last copy, so this goes by the
 * facts: data-deleted reports only members.
 */
function rescueDeleted(draft: Draft, { cluster, strategy, path }: Recovery, after: string[]): string[] {
  return etcdsIn(draft.assessment, cluster.key).flatMap((etcd) => {
    const { host, disk } = etcd;
    if (!disk.deleted || etcd.quorumProved) return [];
    if (strategy === 'rebuild') {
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
  const kept = draft.recoveries.flatMap(({ strategy, intact }) => (strategy === 'repair' ? intact : []));
  for (const { action } of draft.plan.steps) {
    if (!('member' in action)) continue;
    const { host, cluster } = action.member;
    const isIt = (etcd: Instance): boolean => etcd.host === host && etcd.cluster === cluster;
    const edits = ['remove-force-flag', 'configure'].includes(action.kind) && traitsOf(action.member).restartsOnEdit;
    const restartsKept = (edits || action.kind === 'restart') && kept.some(({ instance }) => isIt(instance));
    if (!restartsKept || !draft.subjectsOf(dataDeleted).some(isIt)) continue;
    draft.refuse(`The repair would restart etcd on ${host}, which runs on files that were deleted. ${FOLLOW_FINDING}`);
  }
}
