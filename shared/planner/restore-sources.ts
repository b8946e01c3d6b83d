import { etcdOn, nameOfCluster } from '../diagnosis/lookup';
import { EMPTY_REVISION } from '../diagnosis/sides';
import type { Assessment, EtcdCluster } from '../model/assessment';
import { formatPlace, type Place } from '../model/choices';
import { databasePath, dataPaths, shareUrl } from '../model/instance';
import type { DataSource } from '../model/plan';
import type { SnapshotFacts } from '../model/snapshot';
import { countOf, formatDuration, listOf } from '../words';
import type { Case, Resident } from './cases';

export function isAt({ place }: Pick<DataSource, 'place'>, other: Place): boolean {
  return formatPlace(place) === formatPlace(other);
}

export function holdsData({ revision }: Pick<DataSource, 'revision'>): boolean {
  return (revision ?? 0) > EMPTY_REVISION;
}

/** Newest first. Their times are compared, since a restore lifts every later revision far above the earlier ones. */
export function backupsIn({ hosts }: Assessment): DataSource[] {
  return hosts
    .flatMap(({ name, backups }) =>
      backups.map(({ path, revision, keyCount, modifiedAt }): DataSource => {
        const place = { host: name, path };
        return { kind: 'backup', place, lastEntry: null, revision, keyCount, modifiedAt, chosen: false };
      }),
    )
    .sort((a, b) => (b.modifiedAt ?? '').localeCompare(a.modifiedAt ?? '') || (b.revision ?? 0) - (a.revision ?? 0));
}

export type Database = DataSource & { on: Resident };

/** The members' own databases that still open, the most advanced first. */
export function databasesIn(assessment: Assessment, { cluster, intact, emptied }: Case): Database[] {
  // A process can outlive its files, so its revision alone does not show that there is a database to read.
  const opens = ({ host, state }: Resident): boolean =>
    state === 'serving' || (state !== 'stray' && !!etcdOn(assessment, cluster.key, host)?.disk.revision);
  return [...intact, ...emptied]
    .filter(opens)
    .map((on): Database => {
      const place = { host: on.instance.host, path: databasePath(dataPaths(on.instance)) };
      const modifiedAt = etcdOn(assessment, cluster.key, on.host)?.disk.modifiedAt ?? null;
      const { lastEntry, revision } = on;
      return { kind: 'survivor', place, lastEntry, revision, keyCount: null, modifiedAt, chosen: false, on };
    })
    .sort((a, b) => (b.revision ?? 0) - (a.revision ?? 0));
}

/** A snapshot carries no cluster ID, so its member list has to tell. */
function foreignness({ file, members }: SnapshotFacts, cluster: EtcdCluster): string | null {
  const ours = cluster.members;
  if (members.length === 0 || members.some(({ id }) => ours.some((member) => member.id === id))) return null;
  const name = formatPlace(file.place);
  if (!members.some(({ peerUrls }) => ours.some((member) => shareUrl(member.peerUrls, peerUrls)))) {
    const theirs = listOf(members.slice(0, 5).map((member) => `${member.name} (${member.peerUrls.join(', ')})`));
    return `${name} seems to come from ANOTHER CLUSTER: its members were ${theirs}, and none of them is a member here.`;
  }
  // With every disk lost, the members' IDs are not known.
  if (cluster.id === null) return null;
  return `${name} comes from another cluster at the same addresses, or from this one before an earlier restore: its members have other IDs.`;
}

/** What restoring this file costs, the worst first. */
export function lossFrom(snapshot: SnapshotFacts, assessment: Assessment, cluster: EtcdCluster): string {
  const { file, modifiedAt, revision } = snapshot;
  const name = formatPlace(file.place);
  const age = Date.parse(assessment.hosts[0]?.observedAt ?? modifiedAt) - Date.parse(modifiedAt);
  const foreign = foreignness(snapshot, cluster);
  const ahead = Math.max(0, ...cluster.members.map((member) => member.revision ?? 0)) - revision;
  return [
    foreign,
    !holdsData(snapshot) && `${name} holds no keys, so the cluster will be EMPTY.`,
    `Every write since ${name} was taken will be lost. It is at revision ${revision}, and the file is ${formatDuration(Math.max(0, age))} old.`,
    !foreign && ahead > 0 && `The data in ${nameOfCluster(cluster)} is ${countOf(ahead, 'revision')} newer.`,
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
  const newer = others.find((other) => (other.revision ?? 0) > (revision ?? 0));
  return [
    `${why} Its database is at revision ${revision}. Writes that the database had not saved yet will be lost:`,
    'as a rule those of the last tenth of a second, and more if the member lagged.',
    ...(newer ? [`${formatPlace(newer.place)} is newer, at revision ${newer.revision}.`] : []),
  ].join(' ');
}
