// Going on from a log while a newer copy of the data is known is a loss, whatever kind of copy that is.
import { etcdOn, labelOf, membersIn, revisionOf, votersAmong } from '../diagnosis/lookup';
import type { Assessment, EtcdCluster, MemberView } from '../model/assessment';
import { formatPlace } from '../model/choices';
import type { DataSource } from '../model/plan';
import type { Case } from './cases';
import type { Draft } from './draft';
import { backupsIn, databasesOn, listsOwnMember } from './restore-sources';

/** The highest revision that these members' logs can lead to. Each write that a database lacks adds at most one. */
function ceilingOf(assessment: Assessment, { key }: EtcdCluster, members: readonly MemberView[]): number {
  const ceilings = members.map(({ host }) => {
    const etcd = etcdOn(assessment, key, host);
    if (!etcd) return Infinity;
    return Math.max(revisionOf(etcd) ?? 1, (etcd.disk.revision ?? 1) + (etcd.disk.unappliedWrites ?? 0));
  });
  return Math.max(0, ...ceilings);
}

/** Whether a damaged member that stays has a database with writes that no intact log has. */
export function hasNewerDatabase({ assessment, choices }: Draft, cluster: EtcdCluster): boolean {
  const ceiling = ceilingOf(assessment, cluster, votersAmong(membersIn(cluster, 'running', 'stopped')));
  return membersIn(cluster, 'damaged').some((member) => {
    const disk = etcdOn(assessment, cluster.key, member.host)?.disk;
    const stays = !choices.gone.some(({ host }) => host === labelOf(member));
    return stays && !disk?.deleted && (disk?.revision ?? 0) > ceiling;
  });
}

/** Asks for the operator's word if a copy is newer than the logs of `kept`, and offers it. True if one is. */
export function weighNewerCopies(draft: Draft, { cluster, course }: Case, kept: readonly MemberView[]): boolean {
  const { assessment } = draft;
  const ceiling = ceilingOf(assessment, cluster, kept);
  const lastWritten = kept.map(({ host }) => etcdOn(assessment, cluster.key, host)?.disk.modifiedAt ?? '').sort();
  const isYounger = ({ modifiedAt }: DataSource): boolean => (modifiedAt ?? '') >= (lastWritten.at(-1) ?? '');
  // A higher revision alone may be another cluster's, or date from before the cluster was set back on purpose.
  const backups = (cluster.key === 'main' ? backupsIn(assessment) : []).filter(
    (backup) => isYounger(backup) || (course === 'rebuild' && listsOwnMember(assessment, backup, cluster)),
  );
  const databases = databasesOn(assessment, cluster).filter(({ place }) => !kept.some((m) => m.host === place.host));
  const newer = [...databases, ...backups]
    .filter(({ revision }) => (revision === null ? course === 'rebuild' : revision > ceiling))
    .sort((a, b) => (b.revision ?? 0) - (a.revision ?? 0));
  const [newest] = newer;
  if (!newest) return false;

  const [place, from] = [formatPlace(newest.place), kept.map(labelOf).join(' and ')];
  const what = newest.kind === 'backup' ? 'backup' : 'database';
  const restore = cluster.key === 'main' ? `Restore that instead, with --snapshot ${place}, or the` : 'The';
  draft.loseData(
    newest.revision === null
      ? `The backup ${place} was written after the log on ${from}, and may be newer. Plan with --snapshot ${place} to see its revision.`
      : `The data on ${from} reaches revision ${ceiling} at most, behind the ${what} ${place} at revision ${newest.revision}. ${restore} writes in between will be lost.`,
  );
  if (cluster.key !== 'main') return true;
  draft.ask({
    kind: 'snapshot',
    backups: newer,
    question: 'Should a newer copy of the data be restored instead?',
    advice: `${place} ${newest.revision === null ? 'may hold' : 'holds'} writes that the data on ${from} lacks.`,
    flag: '--snapshot HOST:PATH',
    answered: false,
    optional: true,
  });
  return true;
}
