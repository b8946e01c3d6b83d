import {
  databasePath,
  dataPaths,
  formatPlace,
  shareUrl,
  type Assessment,
  type BackupFacts,
  type DataSource,
  type EtcdCluster,
  type MemberView,
  type Observation,
  type Place,
} from '../model';
import { etcdOn, etcdsIn, factsOf, revisionOf } from './etcd';
import { EMPTY_REVISION } from './sides';

export function isAt({ place }: Pick<DataSource, 'place'>, other: Place): boolean {
  return formatPlace(place) === formatPlace(other);
}

export function holdsData({ revision }: Pick<DataSource, 'revision'>): boolean {
  return (revision ?? 0) > EMPTY_REVISION;
}

/** Backups, and what earlier runs set aside. */
export function backupsIn({ hosts }: Observation): DataSource[] {
  return hosts.flatMap(({ name, backups }) =>
    backups.map(({ path, revision, keyCount, modifiedAt }): DataSource => {
      const place = { host: name, path };
      return { kind: 'backup', place, lastEntry: null, revision, keyCount, modifiedAt, chosen: false };
    }),
  );
}

/** Whether a backup's revision is unknown, and no later backup on its host stands in for it. */
export function isUnranked(assessment: Assessment, { place, revision, modifiedAt }: DataSource): boolean {
  const later = factsOf(assessment, place.host)?.backups.filter((other) => other.modifiedAt >= (modifiedAt ?? ''));
  return revision === null && !later?.some(holdsData);
}

export function unsearchedHosts({ hosts }: Assessment): string[] {
  return hosts.filter(({ unknown }) => unknown.some(({ what }) => what === 'backups')).map(({ name }) => name);
}

function membersListedBy(assessment: Observation, { place }: DataSource): NonNullable<BackupFacts['members']> {
  return factsOf(assessment, place.host)?.backups.find(({ path }) => path === place.path)?.members ?? [];
}

export function listsOwnMember(assessment: Observation, backup: DataSource, { members }: EtcdCluster): boolean {
  return membersListedBy(assessment, backup).some(({ id }) => members.some((member) => member.id === id));
}

export function listsOtherCluster(listed: NonNullable<BackupFacts['members']>, { members }: EtcdCluster): boolean {
  const isOurs = listed.some((one) => members.some((m) => m.id === one.id || shareUrl(m.peerUrls, one.peerUrls)));
  return listed.length > 0 && !isOurs;
}

/** Copies of every kind in one order: the highest revision first, and those of other clusters last. */
export function ranked(assessment: Observation, cluster: EtcdCluster, sources: readonly DataSource[]): DataSource[] {
  const foreign = (source: DataSource): number =>
    Number(listsOtherCluster(membersListedBy(assessment, source), cluster));
  return [...sources].sort(
    (a, b) =>
      foreign(a) - foreign(b) ||
      (b.revision ?? 0) - (a.revision ?? 0) ||
      Number(a.kind === 'backup') - Number(b.kind === 'backup') ||
      (b.modifiedAt ?? '').localeCompare(a.modifiedAt ?? ''),
  );
}

/** The databases of the cluster's members and former members that still open. */
export function databasesOn(assessment: Observation, cluster: EtcdCluster): DataSource[] {
  return etcdsIn(assessment, cluster.key).flatMap((etcd): DataSource[] => {
    const { host, disk, membership, quorumProved } = etcd;
    const state = cluster.members.find((member) => member.host === host)?.state ?? 'stray';
    const isOurs = state !== 'stray' || (cluster.id !== null && membership?.clusterId === cluster.id && !quorumProved);
    // A process can outlive its files, so its revision alone does not show that there is a database to read.
    if (!isOurs || (state !== 'serving' && !disk.revision)) return [];
    const { modifiedAt } = disk;
    const [lastEntry, revision] = [disk.isLogDamaged ? null : disk.lastEntry, revisionOf(etcd)];
    const place = { host, path: databasePath(dataPaths(etcd)) };
    return [{ kind: 'survivor', place, lastEntry, revision, keyCount: null, modifiedAt, chosen: false }];
  });
}

/** The logs that a plan goes on from. A rebuild keeps one. Otherwise the intact voters settle it among themselves. */
export interface KeptLogs {
  cluster: EtcdCluster;
  members: readonly MemberView[];
  isRebuild: boolean;
}

/** The other copies that those logs must not be behind, the highest revision first. */
export function rivalsOf(assessment: Assessment, { cluster, members, isRebuild }: KeptLogs): DataSource[] {
  const lastWritten = members.map(({ host }) => etcdOn(assessment, cluster.key, host)?.disk.modifiedAt ?? '').sort();
  // A higher revision alone may be another cluster's, or date from before the cluster was set back on purpose.
  const backups = (cluster.key === 'main' ? backupsIn(assessment) : []).filter((backup) => {
    if (backup.revision === null) return isRebuild && isUnranked(assessment, backup);
    const signs = [
      (backup.modifiedAt ?? '') >= (lastWritten.at(-1) ?? ''),
      listsOwnMember(assessment, backup, cluster),
    ];
    return isRebuild ? signs.some(Boolean) : signs.every(Boolean);
  });
  const databases = databasesOn(assessment, cluster).filter(({ place }) => !members.some((m) => m.host === place.host));
  return [...databases, ...backups].sort((a, b) => (b.revision ?? 0) - (a.revision ?? 0));
}

/** A restore raises the revision by at least this much, so a larger gap counts no writes. */
const RESTORE_GAP = 1_000_000_000;

/** Null where a restore lies between the two. */
export function revisionsBetween(older: number, newer: number): number | null {
  return newer - older < RESTORE_GAP ? Math.max(0, newer - older) : null;
}
