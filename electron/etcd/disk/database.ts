import type { Member } from '../../../shared/model';
import { lines, run, sh } from '../../host';
import type { Shell } from '../../ssh/types';
import { parseStoredAlarm, type AlarmChange } from './alarms';
import { Bolt, type ReadBlocks } from './bolt';
import { parseMember } from './members';
import { Unreadable } from './protobuf';
import { cannotRead, printBlocks, Session } from './session';

interface DatabaseFacts {
  /** The last log entry that it has applied. */
  consistentIndex: number;
  revision: number;
  members: Member[];
  alarms: AlarmChange[];
  authEnabled: boolean;
}

export type DatabaseReading =
  | ({ state: 'read' } & DatabaseFacts)
  | { state: 'damaged'; damage: string }
  /** `busy`: a running member rewrote the pages faster than they could be read. */
  | { state: 'missing' | 'busy' };

export function appliedIndex(database: DatabaseReading): number {
  return database.state === 'read' ? database.consistentIndex : 0;
}

const ATTEMPTS = 3;

/** The host could not read the file, which says nothing about what it holds. */
class ReadFailure extends Unreadable {}

/** Throws Unreadable. `bytes` is asked for after the header, because a live file grows. */
export async function databaseFacts(bolt: Bolt, bytes: Promise<number> | number): Promise<DatabaseFacts> {
  const [size, buckets] = await Promise.all([bytes, bolt.buckets().catch((error: Error) => error)]);
  if (size < bolt.bytes) throw new Unreadable(`It is cut short: ${size} of ${bolt.bytes} bytes are there.`);
  if (buckets instanceof Error) throw buckets;
  if (!buckets.has('key') || !buckets.has('meta')) throw new Unreadable("It does not hold etcd's keys.");
  const [lastKey, meta, members, alarms, auth] = await Promise.all([
    bolt.lastKey(buckets.get('key')),
    bolt.items(buckets.get('meta')),
    bolt.items(buckets.get('members')),
    bolt.items(buckets.get('alarm')),
    bolt.items(buckets.get('auth')),
  ]);
  const setting = (name: string): number => leadingNumber(meta.find(({ key }) => key.toString() === name)?.value);
  return {
    consistentIndex: setting('consistent_index'),
    // Compaction can remove the newest key, if that was a deletion.
    revision: Math.max(1, leadingNumber(lastKey), setting('finishedCompactRev'), setting('scheduledCompactRev')),
    members: members.map(({ key, value }) => {
      if (!/^[0-9a-f]{1,16}$/.test(key.toString())) throw new Unreadable('The member list is malformed.');
      return parseMember(key.toString(), value.toString());
    }),
    alarms: alarms.flatMap(({ key }) => parseStoredAlarm(key)),
    authEnabled: auth.some(({ key, value }) => key.toString() === 'authEnabled' && value[0] === 1),
  };
}

function leadingNumber(bytes: Buffer | null | undefined): number {
  if (!bytes) return 0;
  const number = bytes.length < 8 ? NaN : Number(bytes.readBigUInt64BE());
  if (!Number.isSafeInteger(number)) throw new Unreadable('A revision is malformed.');
  return number;
}

export function blocksOf(session: Session, path: string): ReadBlocks {
  return async (size, first, count) => {
    const bytes = await session.output(printBlocks(path, size, first, count));
    if (!bytes) throw new ReadFailure('The disk cannot read it.');
    return bytes;
  };
}

export async function readDatabase(session: Session, path: string): Promise<DatabaseReading> {
  let failedAt: bigint | null = null;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    let transaction = -1n;
    try {
      const bolt = await Bolt.open(blocksOf(session, path));
      transaction = bolt.meta.transaction;
      const bytes = session.output(sh`stat -L -c %s ${path}`).then((size) => {
        if (!size) throw new ReadFailure('Its size cannot be read.');
        return Number(size.toString());
      });
      return { state: 'read', ...(await databaseFacts(bolt, bytes)) };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      if (!(await session.has(path))) return { state: 'missing' };
      if (error instanceof ReadFailure) throw cannotRead(path);
      // Only a file that stood still can be called damaged.
      if (failedAt === transaction)
        return { state: 'damaged', damage: `The database ${path} is damaged. ${error.message}` };
      failedAt = transaction;
    }
  }
  return { state: 'busy' };
}

const COMPACTION_MARKS = ['finishedCompactRev', 'scheduledCompactRev'];

/**
 * For an etcd whose tools cannot raise the revision of a restored database. etcd never starts below the revision that
 * it last compacted at, so moving that mark both raises the revision and cancels older watches. The database must be a
 * staged copy that no etcd has open, and freshly compacted: then the marks exist, and can be overwritten in place.
 */
export async function raiseRevision(shell: Shell, path: string, revision: number): Promise<void> {
  const marks = await Session.use(shell, async (session) => {
    const bolt = await Bolt.open(blocksOf(session, path));
    const items = await bolt.items((await bolt.buckets()).get('meta'));
    return items.filter(({ key, value }) => COMPACTION_MARKS.includes(key.toString()) && value.length >= 8);
  });
  if (marks.length !== COMPACTION_MARKS.length) throw new Error(`${path} has not been compacted.`);
  const value = Buffer.alloc(8);
  value.writeBigUInt64BE(BigInt(revision));
  const write = marks.map(({ offset }) => sh`dd of=${path} bs=1 seek=${offset} count=8 conv=notrunc,fsync`);
  await run(shell, lines(write), { stdin: Buffer.concat(marks.map(() => value)) });
}
