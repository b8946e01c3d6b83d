import { revisionsBetween } from '../journal/loss';
import type { Assessment, EtcdCluster } from '../model/assessment';
import { formatPlace, type Place } from '../model/choices';
import { databasePath, dataPaths, shareUrl } from '../model/instance';
import type { DataSource } from '../model/plan';
import type { BackupFacts, SnapshotFacts } from '../model/snapshot';
import { etcdsIn, factsOf, nameOfCluster, revisionOf } from '../queries/etcd';
import { EMPTY_REVISION } from '../queries/sides';
import { countOf, formatDuration, listOf } from '../words';
import type { Case, ReachableMember } from './cases';

export function isAt({ place }: Pick<DataSource, 'place'>, other: Place): boolean {
  return formatPlace(place) === formatPlace(other);
}

export function holdsData({ revision }: Pick<DataSource, 'revision'>): boolean {
  return (revision ?? 0) > EMPTY_REVISION;
}

/** Backups, and what earlier runs set aside. */
export function backupsIn({ hosts }: Assessment): DataSource[] {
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

function membersListedBy(assessment: Assessment, { place }: DataSource): NonNullable<BackupFacts['members']> {
  return factsOf(assessment, place.host)?.backups.find(({ path }) => path === place.path)?.members ?? [];
}

export function listsOwnMember(assessment: Assessment, backup: DataSource, { members }: EtcdCluster): boolean {
  return membersListedBy(assessment, backup).some(({ id }) => members.some((member) => member.id === id));
}

function isForeign(listed: NonNullable<BackupFacts['members']>, { members }: EtcdCluster): boolean {
  const isOurs = listed.some((one) => members.some((m) => m.id === one.id || shareUrl(m.peerUrls, one.peerUrls)));
  return listed.length > 0 && !isOurs;
}

/** Copies of every kind in one order: the highest revision first, and those of other clusters last. */
export function ranked(assessment: Assessment, cluster: EtcdCluster, sources: readonly DataSource[]): DataSource[] {
  const foreign = (source: DataSource): number => Number(isForeign(membersListedBy(assessment, source), cluster));
  return [...sources].sort(
    (a, b) =>
      foreign(a) - foreign(b) ||
      (b.revision ?? 0) - (a.revision ?? 0) ||
      Number(a.kind === 'backup') - Number(b.kind === 'backup') ||
      (b.modifiedAt ?? '').localeCompare(a.modifiedAt ?? ''),
  );
}

/** The databases of the cluster's members and former members that still open. */
export function databasesOn(assessment: Assessment, cluster: EtcdCluster): DataSource[] {
  return etcdsIn(assessment, cluster.key).flatMap((etcd): DataSource[] => {
    const { host, disk, membership, quorumProved } = etcd;
    const state = cluster.members.find((member) => member.host === host)?.state ?? 'stray';
    const isOurs = state !== 'stray' || (cluster.id !== null && membership?.clusterId === cluster.id && !quorumProved);
    // A process can outlive its files, so its revision alone does not show that there is a database to read.
    if (!isOurs || (state !== 'serving' && !disk.revision)) return [];
    const { modifiedAt } = disk;
    const lastEntry = disk.isLogDamaged ? null : disk.lastEntry;
    const place = { host, path: databasePath(dataPaths(etcd)) };
    return [
      { kind: 'survivor', place, lastEntry, revision: revisionOf(etcd), keyCount: null, modifiedAt, chosen: false },
    ];
  });
}

export type Database = DataSource & { on: ReachableMember };

/** Those of them that can be restored where they lie, the most advanced first. */
export function databasesIn(assessment: Assessment, { cluster, intact, emptied }: Case): Database[] {
  return ranked(assessment, cluster, databasesOn(assessment, cluster)).flatMap((database) => {
    const on = [...intact, ...emptied].find(({ host, state }) => host === database.place.host && state !== 'stray');
    return on ? { ...database, on } : [];
  });
}

function newerThan(revision: number | null, others: readonly DataSource[]): string | undefined {
  const newer = others.find((other) => (other.revision ?? 0) > (revision ?? 0));
  return newer && `${formatPlace(newer.place)} is newer, at revision ${newer.revision}.`;
}

/** A snapshot carries no cluster ID, so its member list has to tell. */
function foreignness({ file, members }: SnapshotFacts, cluster: EtcdCluster): string | null {
  const ours = cluster.members;
  if (members.length === 0 || members.some(({ id }) => ours.some((member) => member.id === id))) return null;
  const name = formatPlace(file.place);
  if (isForeign(members, cluster)) {
    const theirs = listOf(members.slice(0, 5).map((member) => `${member.name} (${member.peerUrls.join(', ')})`));
    return `${name} seems to come from ANOTHER CLUSTER: its members were ${theirs}, and none of them is a member here.`;
  }
  // With every disk lost, the members' IDs are not known.
  if (cluster.id === null) return null;
  return `${name} comes from another cluster at the same addresses, or from this one before an earlier restore: its members have other IDs.`;
}

/** What restoring this file costs, the worst first. */
export function lossFrom(
  snapshot: SnapshotFacts,
  assessment: Assessment,
  cluster: EtcdCluster,
  others: readonly DataSource[],
): string {
  const { file, modifiedAt, revision } = snapshot;
  const name = formatPlace(file.place);
  const age = Date.parse(assessment.hosts[0]?.observedAt ?? modifiedAt) - Date.parse(modifiedAt);
  const foreign = foreignness(snapshot, cluster);
  const ahead = revisionsBetween(revision, Math.max(0, ...cluster.members.map((member) => member.revision ?? 0)));
  return [
    foreign,
    !holdsData(snapshot) && `${name} holds no keys, so the cluster will be EMPTY.`,
    `Every write since ${name} was taken will be lost. It is at revision ${revision}, and the file is ${formatDuration(Math.max(0, age))} old.`,
    !foreign &&
      ahead &&
      `When this plan was made, the data in ${nameOfCluster(cluster)} was ${countOf(ahead, 'revision')} newer.`,
    newerThan(revision, others),
  ]
    .filter(Boolean)
    .join(' ');
}

export function lossFromDatabase({ on, revision }: Database, others: readonly DataSource[]): string {
  const { host } = on.instance;
  const why = on.isLearner
    ? `${host} is a learner, and etcd cannot be forced from a learner's log.`
    : on.state === 'damaged' || on.state === 'wiped'
      ? `The log on ${host} cannot be used.`
      : `The log on ${host} will not be used.`;
  return [
    `${why} Its database is at revision ${revision}. Writes that the database had not saved yet will be lost:`,
    'as a rule those of the last tenth of a second, and more if the member lagged.',
    newerThan(revision, others) ?? '',
  ]
    .join(' ')
    .trim();
}
