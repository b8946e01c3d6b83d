import { databasePath, type Alarm, type DataPaths, type LogPosition, type Member } from '../../../shared/model';
import type { Shell } from '../../ssh/types';
import { alarmsAfter } from './alarms';
import { appliedIndex, readDatabase, type DatabaseReading } from './database';
import { listFiles, type Files } from './files';
import { applyChanges } from './members';
import type { RaftLog } from './raft-log';
import { readRaftSnapshot, type RaftSnapshot } from './raft-snapshot';
import { Session } from './session';
import { scanSegments, type Scan } from './wal';

/** `replay` reads every segment that etcd would replay. `newest` goes back only as far as the answer needs. */
type Depth = 'newest' | 'replay';

export interface Inspection extends Scan {
  files: Files;
  database: DatabaseReading;
  /** The last entry that a rebuild keeps. */
  keep: LogPosition | null;
  /** As of `keep`. Null if no file tells. */
  members: Member[] | null;
  /** Those that are raised once the whole log is applied. */
  alarms: Alarm[];
  /** User authentication is on, or may be once the whole log is applied. */
  authEnabled: boolean;
  isLogDamaged: boolean;
}

/** Where etcd starts when it has no raft snapshot. */
const ORIGIN: RaftSnapshot = { term: 0, index: 0, members: [] };

/** Pieces a data directory together the way etcd does when it starts: a raft snapshot, then the log after it. */
export function inspect(shell: Shell, paths: DataPaths, depth: Depth): Promise<Inspection> {
  return Session.use(shell, async (session) => {
    const database = Session.use(shell, (second) => readDatabase(second, databasePath(paths)));
    const [first] = await Promise.all([
      listFiles(session, paths).then((files) => inspectFiles(session, paths, depth, files, database)),
      database,
    ]);
    if (!first.damage || !first.tail) return first;
    // A running member moves on between reads. Read in this order, nothing can be ahead of what must cover it.
    const { snapshots } = await listFiles(session, paths);
    const again = await readDatabase(session, databasePath(paths));
    return inspectFiles(session, paths, depth, { ...(await listFiles(session, paths)), snapshots }, again);
  });
}

/** Where the log ends, without reading the database. For a member that is stopped. */
export function readLogEnd(shell: Shell, paths: DataPaths): Promise<LogPosition | null> {
  return Session.use(shell, async (session) => {
    const files = await listFiles(session, paths);
    return (await scanBack(session, files, Math.max(0, files.segments.length - 1))).log.last;
  });
}

/** Reads from a segment on, or from the nearest one before it that has an entry. `from` is where that was. */
async function scanBack(session: Session, files: Files, from: number): Promise<Scan & { from: number }> {
  const scan = await scanSegments(session, files.segments.slice(from));
  // The crash came just after a leader's snapshot was saved. It is whole, and holds more than the log.
  if (files.snapshots.some(({ index }) => index === scan.log.received?.index)) scan.log.acceptReceived();
  return scan.log.last || scan.damage || from === 0 ? { ...scan, from } : scanBack(session, files, from - 1);
}

async function inspectFiles(
  session: Session,
  paths: DataPaths,
  depth: Depth,
  files: Files,
  ownDatabase: Promise<DatabaseReading> | DatabaseReading,
): Promise<Inspection> {
  const { segments } = files;
  const segmentOf = ({ index }: LogPosition): number => segments.findLastIndex(({ firstIndex }) => firstIndex <= index);
  const first = Math.max(0, depth === 'newest' ? segments.length - 1 : segmentOf(files.snapshots[0] ?? ORIGIN));
  const [snapshots, newest] = await Promise.all([
    Promise.all(files.snapshots.slice(0, 5).map((file) => readRaftSnapshot(session, file))),
    scanBack(session, files, first),
  ]);
  let scan = newest;
  let database = await ownDatabase;
  let base: RaftSnapshot | null = null;
  for (const snapshot of [...snapshots, ORIGIN]) {
    if (!snapshot || snapshot.index > (scan.log.last?.index ?? 0) || segmentOf(snapshot) < 0) continue;
    const mayStopShort = scan.damage || (depth === 'newest' && standsIn(database, snapshot, scan.log));
    if (segmentOf(snapshot) < scan.from && !mayStopShort) scan = await scanBack(session, files, segmentOf(snapshot));
    const isMarked = scan.log.markers.some(({ term, index }) => term === snapshot.term && index === snapshot.index);
    if (isMarked || segmentOf(snapshot) < scan.from) {
      base = snapshot;
      break;
    }
  }

  const received = files.receivedDatabases.find(({ index }) => index === base?.index);
  if (received && database.state !== 'damaged' && appliedIndex(database) < received.index) {
    database = await readDatabase(session, received.path);
  }
  const keep = lastToKeep(scan.log, database);
  const exact = base?.members && !scan.damage && segmentOf(base) >= scan.from ? base : null;
  return {
    ...scan,
    files,
    database,
    keep,
    members: membersAt(keep, scan.log, exact ?? asSnapshot(database) ?? base),
    alarms: alarmsAfter([
      ...(database.state === 'read' ? database.alarms : []),
      ...scan.log.alarms.filter(({ index }) => index > appliedIndex(database)),
    ]),
    authEnabled: mayAuthenticate(scan.log, database),
    isLogDamaged: scan.damage !== null,
    damage: scan.damage ?? mismatch(paths, files, scan.log, base, database),
  };
}

/** etcd may yet turn down a request to disable it, so that counts only once the database shows it. */
function mayAuthenticate(log: RaftLog, database: DatabaseReading): boolean {
  const last = log.authSwitches.at(-1);
  const isPending = last !== undefined && last.isEnabled && last.index > appliedIndex(database);
  return isPending || (database.state === 'read' && database.authEnabled);
}

function asSnapshot(database: DatabaseReading): Omit<RaftSnapshot, 'term'> | null {
  return database.state === 'read' ? { index: database.consistentIndex, members: database.members } : null;
}

/**
 * Whether the database's member list can stand in for the segments that were not read. Up to etcd 3.5 it is only a
 * copy, which a restore or a forced cluster can leave stale, so it counts only if the raft snapshot agrees with it.
 */
function standsIn(database: DatabaseReading, snapshot: RaftSnapshot, log: RaftLog): boolean {
  if (database.state !== 'read' || database.consistentIndex + 1 < log.start) return false;
  const outline = (members: Member[]): string =>
    JSON.stringify(applyChanges(members, []).map(({ id, peerUrls, isLearner }) => [id, peerUrls, isLearner]));
  return !snapshot.members || outline(snapshot.members) === outline(database.members);
}

function membersAt(keep: LogPosition | null, log: RaftLog, base: Omit<RaftSnapshot, 'term'> | null): Member[] | null {
  if (!base?.members) return null;
  const changes = log.changes.filter(({ index }) => index > base.index && index <= (keep?.index ?? 0));
  const members = applyChanges(base.members, changes);
  return members.length > 0 ? members : null;
}

/** The whole log, less a last entry that would remove this very member and is not known to have been agreed. */
function lastToKeep(log: RaftLog, database: DatabaseReading): LogPosition | null {
  const change = log.changes.at(-1);
  const removesSelf = change?.kind === 'remove' && change.member.id === log.identity?.memberId;
  if (!removesSelf || change.index !== log.last?.index) return log.last;
  const term = log.termAt(change.index - 1);
  const isAgreed = change.index <= Math.max(log.state.commit, appliedIndex(database));
  return isAgreed || term === null ? log.last : { term, index: change.index - 1 };
}

/** Each file may be sound, and etcd still unable to start from them together. */
function mismatch(
  paths: DataPaths,
  files: Files,
  log: RaftLog,
  base: RaftSnapshot | null,
  database: DatabaseReading,
): string | null {
  if (database.state === 'damaged') return database.damage;
  if (files.segments.length === 0) {
    return appliedIndex(database) > 0 ? `The write-ahead log in ${paths.walDir} is missing.` : null;
  }
  const last = log.last?.index ?? 0;
  const reached = Math.max(log.state.commit, appliedIndex(database));
  if (reached > last) return `The write-ahead log ends at entry ${last}, but the member had reached entry ${reached}.`;
  if (!base || (log.last && log.firstIndex <= base.index && log.start > base.index + 1)) {
    return `The raft snapshot that the write-ahead log continues from is missing from ${paths.dataDir}/member/snap.`;
  }
  if (database.state === 'busy' || appliedIndex(database) >= base.index) return null;
  return database.state === 'missing'
    ? `The database ${databasePath(paths)} is missing.`
    : `The database has applied entry ${appliedIndex(database)}, but the log before entry ${base.index} is gone.`;
}
