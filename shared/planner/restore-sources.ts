import { formatPlace, type Assessment, type DataSource, type EtcdCluster, type SnapshotFacts } from '../model';
import { databasesOn, holdsData, listsOtherCluster, ranked, revisionsBetween } from '../queries/data-sources';
import { nameOfCluster } from '../queries/etcd';
import { countOf, formatDuration, listOf } from '../words';
import type { ReachableMember, Recovery } from './draft';

export type Database = DataSource & { on: ReachableMember };

/** Those of them that can be restored where they lie, the most advanced first. */
export function databasesIn(assessment: Assessment, { cluster, intact, emptied }: Recovery): Database[] {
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
function whyForeign({ file, members }: SnapshotFacts, cluster: EtcdCluster): string | null {
  const ours = cluster.members;
  if (members.length === 0 || members.some(({ id }) => ours.some((member) => member.id === id))) return null;
  const name = formatPlace(file.place);
  if (listsOtherCluster(members, cluster)) {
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
  const foreign = whyForeign(snapshot, cluster);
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
