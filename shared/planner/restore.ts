import { clusterEmptied } from '../diagnosis/rules/cluster-emptied';
import { formatPlace, instanceOf, isUsableOn, peerOf, type DataSource, type Place, type SnapshotFile } from '../model';
import { backupsIn, databasesOn, holdsData, isAt, isUnranked, ranked, unsearchedHosts } from '../queries/data-sources';
import { etcdsIn, hostsOf } from '../queries/etcd';
import { roomAside } from '../queries/space';
import { formatBytes } from '../words';
import { reachableIn, type Draft, type Phase, type ReachableMember, type Recovery } from './draft';
import { strayMemberOf, unlistedMember } from './member-steps';
import { planFromStaged, stopAll } from './rebuild';
import { databasesIn, lossFrom, lossFromDatabase, type Database } from './restore-sources';

type Restoring = NonNullable<Recovery['restoring']>;

/** Comes before every phase that changes a host: a file that does not restore must cost nothing. */
export const prepareRestore: Phase = (draft, after) =>
  draft.recoveries.flatMap((recovery) => {
    if (recovery.strategy !== 'restore') return after;
    recovery.emptied.push(...failingToJoin(draft, recovery));
    const restoring = (recovery.restoring = chooseSource(draft, recovery));
    return restoring && restoring.source.kind !== 'database' ? stage(draft, recovery, restoring, after) : after;
  });

/** Starts a new cluster from the staged data on one host, and joins the others to it. */
export function planRestore(draft: Draft, recovery: Recovery, after: string[]): string[] {
  const { restoring } = recovery;
  if (!restoring) return after;
  const stopped = stopAll(draft, recovery, after);
  // A member's own database can be read only once its etcd has let go of it.
  const staged = restoring.source.kind === 'database' ? stage(draft, recovery, restoring, stopped) : stopped;
  return planFromStaged(draft, recovery, restoring.on, { began: after, staged, guards: [] });
}

/** Wherever a plan starts again from one copy of the data, all the others are shown beside it. */
export function listBackups({ assessment, recoveries, plan }: Draft): void {
  const main = recoveries.find(({ cluster }) => cluster.key === 'main');
  if (!main || main.strategy === 'repair') return;
  const isListed = ({ kind, place }: DataSource): boolean =>
    plan.sources.some(
      (one) => isAt(one, place) || (kind === 'survivor' && one.kind === kind && one.place.host === place.host),
    );
  const others = [...databasesOn(assessment, main.cluster), ...backupsIn(assessment)].filter((one) => !isListed(one));
  plan.sources.push(...ranked(assessment, main.cluster, others));
}

/**
 * When kubeadm's first node loses its data, it starts an empty cluster of which it is the only member. The others then
 * keep failing to join that. They were members all the same, and must be again.
 */
function failingToJoin({ assessment, choices }: Draft, { cluster, emptied }: Recovery): ReachableMember[] {
  const known = [
    ...hostsOf([...cluster.members, ...emptied]),
    ...choices.gone.flatMap((one) => [one.host, one.replacement]),
  ];
  return etcdsIn(assessment, cluster.key)
    .filter((etcd) => !known.includes(etcd.host) && etcd.process !== 'stopped' && !etcd.membership && !etcd.status)
    .map((etcd) => {
      const instance = instanceOf(etcd.host, etcd);
      return { ...unlistedMember(etcd.host, 'wiped', peerOf(instance)), instance };
    });
}

/** With no member's host left, a former member's database may be the last copy. It is then restored where it lies. */
export function takeInLastCopy({ assessment, isGone }: Draft, recovery: Recovery): void {
  if (recovery.strategy !== 'restore' || reachableIn(recovery).length > 0) return;
  const holders = databasesOn(assessment, recovery.cluster).map(({ place }) => place.host);
  const former = etcdsIn(assessment, recovery.cluster.key).filter(
    ({ host }) => holders.includes(host) && !isGone(host),
  );
  recovery.emptied.push(...former.map((etcd) => ({ ...strayMemberOf(etcd), state: 'damaged' as const })));
}

/** Only the operator knows whether a cluster that started again from nothing was meant to. Members are started meanwhile. */
export function offerBackup(draft: Draft, { cluster, strategy }: Recovery): void {
  const backups = draft.subjectsOf(clusterEmptied, cluster);
  const [finding] = draft.findingsOf(clusterEmptied);
  if (!finding || backups.length === 0 || strategy === 'restore') return;
  const optional = cluster.quorum !== 'held';
  draft.ask({
    kind: 'snapshot',
    backups,
    question: 'Which snapshot should be restored?',
    advice: `${finding.summary} ${finding.repair}`,
    flag: '--snapshot HOST:PATH',
    answered: false,
    optional,
  });
  if (optional) draft.leaveUndone(null, `${finding.summary} ${finding.repair}`);
}

function stage(draft: Draft, { path }: Recovery, { on, source }: Restoring, after: string[]): string[] {
  const member = on.instance;
  const fetched =
    source.kind !== 'file' || isUsableOn(member.host, source.file)
      ? after
      : draft.check({
          id: `${path}/fetch-snapshot`,
          host: member.host,
          title: source.file.place.host === member.host ? 'Unpack the snapshot' : `Copy the snapshot to ${member.host}`,
          why: `It is restored there. ${formatPlace(source.file.place)} stays as it is.`,
          after,
          action: { kind: 'fetch-snapshot', member, file: source.file },
        });
  const what = { file: 'the snapshot', database: 'a copy of the database', empty: 'an empty database' }[source.kind];
  return draft.check({
    id: `${path}/stage-restore`,
    host: member.host,
    title: `Restore ${what} into a staging directory`,
    why: 'It must start there and accept a write. Its revision is raised and marked compacted, so that no watcher misses an event, and its alarms are cleared.',
    after: fetched,
    action: { kind: 'stage-restore', member, source },
  });
}

function chooseSource(draft: Draft, recovery: Recovery): Restoring | undefined {
  const { assessment, choices } = draft;
  const { cluster } = recovery;
  const isMain = cluster.key === 'main';
  // The members of a cluster that started again from nothing hold no copy of its data.
  const isEmptied = draft.subjectsOf(clusterEmptied, cluster).length > 0;
  const databases = isEmptied ? [] : databasesIn(assessment, recovery);
  const backups = isMain ? backupsIn(assessment) : [];
  const copies = ranked(assessment, cluster, [...(isEmptied ? [] : databasesOn(assessment, cluster)), ...backups]);
  // A member's database is the default, unless a copy that has to be asked for may hold more.
  const freshest = databases.find((one) => holdsData(one) && (!choices.keep || one.place.host === choices.keep));
  const mayHoldMore = (copy: DataSource): boolean =>
    isUnranked(assessment, copy) || (copy.revision ?? 0) > (freshest?.revision ?? 0);
  const isBest = !isMain || !copies.some((one) => !databases.some(({ place }) => isAt(one, place)) && mayHoldMore(one));
  const place = (isMain ? choices.snapshot : undefined) ?? (isBest ? freshest?.place : undefined);
  const marked = (source: DataSource): DataSource => ({ ...source, chosen: !!place && isAt(source, place) });
  draft.plan.sources.push(...databases.map(({ on, ...source }) => marked(source)));
  const offered = copies.filter(({ kind }) => kind === 'backup' || cluster.quorum !== 'held');
  if (isMain) askForSnapshot(draft, offered.map(marked), place);

  for (const host of isMain ? unsearchedHosts(assessment) : []) {
    draft.risk(`The backups on ${host} could not be listed, and one may be newer.`);
  }
  const database = place && databases.find((one) => isAt(one, place));
  if (database) return fromDatabase(draft, database, offered);
  if (isMain) return place && fromFile(draft, recovery, place, offered);
  const on = chooseHost(draft, reachableIn(recovery), null);
  draft.act('restore', 'start the events etcd empty');
  draft.risk('No data of the events etcd survives, so it starts empty. Kubernetes keeps events for only an hour.');
  return on && { on, source: { kind: 'empty' } };
}

function askForSnapshot(draft: Draft, offered: DataSource[], place: Place | undefined): void {
  const best = offered.find((source) => source.chosen) ?? offered.find(holdsData);
  const fallback = offered.length > 0 ? 'No backup on the hosts is known to hold keys.' : 'The hosts hold no backup.';
  draft.ask({
    kind: 'snapshot',
    backups: offered,
    question: 'Which snapshot should be restored?',
    advice: best
      ? `${formatPlace(best.place)} is at revision ${best.revision}. A file of your own can be given too.`
      : `${fallback} Give a file of your own.`,
    flag: '--snapshot local:PATH or --snapshot HOST:PATH',
    answered: draft.choices.snapshot !== undefined,
    optional: place !== undefined,
  });
}

function fromDatabase(draft: Draft, database: Database, others: DataSource[]): Restoring {
  const { on, place } = database;
  if (on.state === 'serving') {
    draft.refuse(`${formatPlace(place)} is the live database of a member that serves. Give a snapshot instead.`);
  }
  draft.act('restore', `restore the database of ${place.host}`);
  draft.loseData(lossFromDatabase(database, others));
  return { on, source: { kind: 'database' } };
}

function fromFile(draft: Draft, recovery: Recovery, place: Place, others: DataSource[]): Restoring | undefined {
  const { snapshot } = draft.assessment;
  if (!snapshot || 'problem' in snapshot) {
    const { message, advice } = snapshot?.problem ?? { message: `${formatPlace(place)} has not been read.` };
    draft.refuse(`${message} ${advice ?? ''}`.trim());
    return undefined;
  }
  const { file, revision, keyCount, modifiedAt } = snapshot;
  draft.plan.sources.push({ kind: 'backup', place, lastEntry: null, revision, keyCount, modifiedAt, chosen: true });
  draft.act('restore', 'restore the snapshot');
  draft.loseData(lossFrom(snapshot, draft.assessment, recovery.cluster, others));
  if (!file.hasChecksum) {
    draft.risk(
      `${formatPlace(place)} has no checksum. Its structure is checked, but a changed value would go unnoticed.`,
    );
  }
  const on = chooseHost(draft, reachableIn(recovery), file);
  return on && { on, source: { kind: 'file', file } };
}

/** The host that has the file, if it has room: that saves a copy over the operator's link. */
function chooseHost(draft: Draft, hosts: ReachableMember[], file: SnapshotFile | null): ReachableMember | undefined {
  const needs = ({ instance }: ReachableMember): number =>
    file ? file.bytes * (isUsableOn(instance.host, file) ? 1 : 2) : 0;
  const hasFile = ({ host }: ReachableMember): number => Number(host === file?.place.host);
  const members = [...hosts].sort((a, b) => hasFile(b) - hasFile(a));
  const chosen = members.find((one) => roomAside(draft.assessment, one.host) >= needs(one));
  const [first] = members;
  if (first && !chosen)
    draft.refuse(`No member's host has the ${formatBytes(needs(first))} that the restore needs. Make room first.`);
  return chosen;
}
