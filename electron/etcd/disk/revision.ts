import { lines, run, sh } from '../../host';
import type { Shell } from '../../ssh/types';
import { Bolt } from './bolt';
import { blocksOf } from './database';
import { Session } from './session';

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
