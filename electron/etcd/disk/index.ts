import { RequorumError } from '../../../shared/errors';
import type { DataPaths, LogPosition, Membership } from '../../../shared/model';
import { complaintOf, LIST_FOLDER, run, sh } from '../../host';
import type { Shell } from '../../ssh/types';
import { appliedIndex } from './database';
import { encodeFrame, FrameReader, RecordType } from './frames';
import { inspect, type Inspection } from './inspect';
import { encode, Unreadable } from './protobuf';
import { parseIdentity, type Identity } from './raft-log';

interface DiskReading extends Pick<Inspection, 'alarms' | 'authEnabled' | 'isLogDamaged'> {
  membership: Membership | null;
  lastEntry: LogPosition | null;
  revision: number | null;
  /** At most this many writes are in the log and not yet in the database. */
  unappliedWrites: number;
  committedIndex: number;
  modifiedAt: string | null;
  /** Why etcd would not start from these files. A torn tail, which etcd repairs, is no damage. */
  damage: string | null;
}

/** Quick and read-only, on a running member too. It checks the newest segment and the pages that it needs, not all. */
export async function readDisk(shell: Shell, paths: DataPaths): Promise<DiskReading> {
  const { log, files, database, members, alarms, authEnabled, isLogDamaged, damage } = await inspect(
    shell,
    paths,
    'newest',
  );
  const identity = log.identity ?? (damage ? await readIdentity(shell, paths) : null);
  const newest = files.segments.at(-1);
  return {
    membership: identity && members && { ...identity, members },
    lastEntry: log.last,
    revision: database.state === 'read' ? database.revision : null,
    unappliedWrites: log.writesAfter(appliedIndex(database)),
    committedIndex: log.state.commit,
    isLogDamaged,
    modifiedAt: newest ? new Date(newest.modifiedMs).toISOString() : null,
    alarms,
    authEnabled,
    damage,
  };
}

/** Like `readDisk`'s damage, but in every segment that etcd would replay. That can be hundreds of megabytes. */
export async function findDamage(shell: Shell, paths: DataPaths): Promise<string | null> {
  return (await inspect(shell, paths, 'replay')).damage;
}

/** Every segment starts with the IDs. Null if there is no log, or none with a sound start. Throws if it cannot check. */
export async function readIdentity(shell: Shell, { walDir }: DataPaths): Promise<Identity | null> {
  const headBytes = 128;
  const script = sh`
    ${sh`${LIST_FOLDER} ${walDir}`} >/dev/null || exit
    for file in ${walDir}/*.wal; do
      dd if="$file" bs=${headBytes} count=1 conv=sync 2>/dev/null || [ ! -e "$file" ] || { echo "$file cannot be read." >&2; exit 1; }
    done`;
  const { code, stdout, stderr } = await shell.exec(script.text);
  if (code !== 0) throw new RequorumError('failed', complaintOf(stderr, code), 'Check the disk that it is on.');
  const found: Identity[] = [];
  for (let at = 0; at < stdout.length; at += headBytes) {
    try {
      new FrameReader(null, (type, data) => {
        if (type === RecordType.metadata) found.push(parseIdentity(data));
      }).push(stdout.subarray(at, at + headBytes));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
    }
  }
  return found.at(-1) ?? null;
}

/**
 * Marks the whole log as committed, so that forcing a new cluster drops none of it. Only for a copy that no etcd has
 * open. Safe to repeat. Refuses, and writes nothing, if what `readDisk` reads shows that etcd cannot be forced from
 * the result. etcd itself checks the older segments as it starts.
 */
export async function commitTail(
  shell: Shell,
  paths: DataPaths,
): Promise<{ lastEntry: LogPosition; committedBefore: number }> {
  const { log, tail, keep, members, damage } = await inspect(shell, paths, 'newest');
  const refuse = (reason: string): RequorumError => new RequorumError('refused', reason);
  if (damage) throw refuse(damage);
  if (!tail || !keep) throw refuse(`There is no log entry in ${paths.walDir}.`);
  // etcd cannot make a voter of such a member: it would remove all voters, and panic.
  const self = members?.find(({ id }) => id === log.identity?.memberId);
  if (!self) throw refuse('By its own log, this member is not part of the cluster, so etcd cannot be forced from it.');
  if (self.isLearner) throw refuse('This member is a learner, and etcd cannot be forced from a learner.');

  const { state } = log;
  if (state.commit < keep.index || state.term < keep.term) {
    // Entries are written before the state, so a crash can leave them a term ahead. A vote holds for its own term only.
    const vote = state.term < keep.term ? 0n : BigInt(`0x${state.vote}`);
    const record = encode({ 1: Math.max(state.term, keep.term), 2: vote, 3: keep.index });
    await append(shell, tail.path, tail.offset, encodeFrame(RecordType.state, record, tail.crc));
  }
  return { lastEntry: keep, committedBefore: state.commit };
}

/** dd cuts the file at the offset, and a torn tail with it. If it is interrupted, what it leaves is a torn tail. */
async function append(shell: Shell, path: string, offset: number, frame: Buffer): Promise<void> {
  const written = await run(
    shell,
    sh`
      dd of=${path} bs=1 seek=${offset} conv=fsync
      od -An -v -tx1 -j ${offset} ${path}`,
    { stdin: frame },
  );
  if (written.replace(/\s/g, '') !== frame.toString('hex')) {
    throw new RequorumError('failed', `${path} does not hold what was written to it.`, 'Check the disk that it is on.');
  }
}
