// Going on from a log while a newer copy of the data is known, or cannot be ruled out, is a loss.
import {
  comparePositions,
  formatPlace,
  formatPosition,
  type Assessment,
  type DataSource,
  type EtcdCluster,
  type MemberView,
} from '../model';
import { rivalsOf, unsearchedHosts, type KeptLogs } from '../queries/data-sources';
import { etcdOn, labelOf, membersIn, revisionOf, votersAmong } from '../queries/etcd';
import { splitOf } from '../queries/sides';
import { listOf } from '../words';
import type { Draft, Recovery } from './draft';

const votersKept = (cluster: EtcdCluster): KeptLogs => ({
  cluster,
  members: votersAmong(membersIn(cluster, 'serving', 'running', 'stopped', 'alive-to-peers')),
  isRebuild: false,
});

/** The highest revision that those logs can lead to. Each write that a database lacks adds at most one. */
function ceilingOf(assessment: Assessment, { cluster, members }: KeptLogs): number {
  const ceilings = members.map(({ host, state }) => {
    const etcd = etcdOn(assessment, cluster.key, host);
    if (!etcd || state === 'serving') return Infinity;
    return Math.max(revisionOf(etcd) ?? 1, (etcd.disk.revision ?? 1) + (etcd.disk.unappliedWrites ?? 0));
  });
  return Math.max(0, ...ceilings);
}

function newerCopies(assessment: Assessment, kept: KeptLogs): DataSource[] {
  const ceiling = ceilingOf(assessment, kept);
  return rivalsOf(assessment, kept).filter(({ revision }) => (revision ?? Infinity) > ceiling);
}

/** What is lost with the logs that are not kept, in words. */
function newerLogs(assessment: Assessment, { cluster, members, isRebuild }: KeptLogs): string[] {
  const from = listOf(members.map(labelOf));
  const ends = members.map(
    ({ host, lastEntry }) => lastEntry?.index ?? etcdOn(assessment, cluster.key, host)?.status?.raftIndex ?? Infinity,
  );
  const end = members[0]?.lastEntry ?? null;
  return membersIn(cluster, 'running', 'stopped', 'damaged').flatMap((other) => {
    if (members.some(({ id }) => id === other.id)) return [];
    const name = labelOf(other);
    const { committedIndex = 0, isLogDamaged } = etcdOn(assessment, cluster.key, other.host)?.disk ?? {};
    // A quorum has every committed entry, unless its disks were set back. A longer log alone was never acknowledged.
    if (!isRebuild) {
      return committedIndex > Math.max(...ends)
        ? `${name} had committed its log up to entry ${committedIndex}, and the logs on ${from} end before that. The writes in between will be lost.`
        : [];
    }
    if (comparePositions(other.lastEntry, end) > 0) {
      return `${from} is behind ${name}: its log ends at ${formatPosition(end)}, not ${formatPosition(other.lastEntry)}. The writes in between will be lost.`;
    }
    return isLogDamaged
      ? `The log on ${name} cannot be read to its end. Any writes there that ${from} lacks will be lost.`
      : [];
  });
}

/** Whether the intact voters, as when their machines were set back to a snapshot, lack what another copy has. */
export function areVotersBehind(assessment: Assessment, cluster: EtcdCluster): boolean {
  const kept = votersKept(cluster);
  const isSplit = splitOf(assessment, cluster.key).length > 0;
  return !isSplit && newerCopies(assessment, kept).length + newerLogs(assessment, kept).length > 0;
}

/** Whether a damaged member that stays has a database with writes that no intact log has. */
export function hasNewerDatabase({ assessment, isGone }: Draft, cluster: EtcdCluster): boolean {
  const ceiling = ceilingOf(assessment, votersKept(cluster));
  return membersIn(cluster, 'damaged').some((member) => {
    const disk = etcdOn(assessment, cluster.key, member.host)?.disk;
    return !isGone(labelOf(member)) && !disk?.deleted && (disk?.revision ?? 0) > ceiling;
  });
}

/** Asks for the operator's word if anything is or may be newer than `source`, or else than the voters. True if so. */
export function weighNewerCopies(draft: Draft, { cluster }: Recovery, source?: MemberView): boolean {
  const { assessment } = draft;
  const kept = source ? { cluster, members: [source], isRebuild: true } : votersKept(cluster);
  const unsearched = source && cluster.key === 'main' ? unsearchedHosts(assessment) : [];
  const newer = newerCopies(assessment, kept);
  const losses = [
    ...newer.slice(0, 1).map((newest) => describe(assessment, kept, newest)),
    ...newerLogs(assessment, kept),
    ...unsearched.map((host) => `The backups on ${host} could not be listed, and one may be newer.`),
  ];
  for (const loss of losses) draft.loseData(loss);
  if (newer[0] && cluster.key === 'main') {
    draft.ask({
      kind: 'snapshot',
      backups: newer,
      question: 'Should a newer copy of the data be restored instead?',
      advice: `${formatPlace(newer[0].place)} ${newer[0].revision === null ? 'may hold' : 'holds'} writes that would be lost.`,
      flag: '--snapshot HOST:PATH',
      answered: false,
      optional: true,
    });
  }
  return losses.length > 0;
}

function describe(assessment: Assessment, kept: KeptLogs, { kind, place, revision }: DataSource): string {
  const [name, from] = [formatPlace(place), listOf(kept.members.map(labelOf))];
  if (revision === null) return `The backup ${name} could not be read, and may be newer than the data on ${from}.`;
  const what = kind === 'backup' ? 'backup' : 'database';
  const otherwise = kept.cluster.key === 'main' ? `Restore that instead, with --snapshot ${name}, or the` : 'The';
  return (
    `The data on ${from} reaches revision ${ceilingOf(assessment, kept)} at most, behind the ${what} ${name} at ` +
    `revision ${revision}. ${otherwise} writes in between will be lost.`
  );
}
