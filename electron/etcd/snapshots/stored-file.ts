import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { toProblem } from '../../../shared/errors';
import type { Place } from '../../../shared/model';
import { absolutePath } from '../../home';
import { failedLocally, noSuchFile, requireWholePath, sh, unreadable, type Hosts, type Script } from '../../host';
import type { ReadBlocks } from '../disk/bolt';
import { blocksOf } from '../disk/database';
import { Unreadable } from '../disk/protobuf';
import { Session } from '../disk/session';

export const CHECKSUM_BYTES = 32;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

interface Digest {
  /** Of the first `length` bytes. */
  sha256: string;
  /** What follows them, as far as a checksum would, in hexadecimal. */
  following: string;
  totalBytes: number;
}

/** A file on either kind of machine. Reads are of its unpacked content, and are done where the file is. */
export interface StoredFile {
  storedBytes: number;
  modifiedAt: string;
  isGzipped: boolean;
  read: ReadBlocks;
  digest(length: number): Promise<Digest>;
}

export async function withFile<T>(place: Place, hosts: Hosts, work: (file: StoredFile) => Promise<T>): Promise<T> {
  const { host, path } = place;
  if (host === null) return work(await openLocal(place));
  requireWholePath(host, path);
  // Hashing says nothing until it is done.
  const options = { timeoutMs: 30 * 60_000 };
  return Session.use(hosts.shell(host), async (session) => work(await openRemote(session, place)), options);
}

const brokenGzip = (): Unreadable => new Unreadable('Its gzip stream is cut short or damaged.');
const notAFile = (): Unreadable => new Unreadable('It is not a plain file.');

async function openLocal(place: Place): Promise<StoredFile> {
  const path = absolutePath(place.path);
  const info = await stat(path).catch(failedLocally(place));
  if (!info.isFile()) throw notAFile();
  let isGzipped = false;

  /** The content from `start` to `end`. */
  async function* scan(start: number, end: number): AsyncGenerator<Buffer> {
    let offset = isGzipped ? 0 : start;
    const stored = createReadStream(path, { start: offset });
    try {
      for await (const chunk of isGzipped ? pipeline(stored, createGunzip(), () => {}) : stored) {
        yield (chunk as Buffer).subarray(Math.max(0, start - offset), end - offset);
        offset += (chunk as Buffer).length;
        if (offset >= end) return;
      }
    } catch (error) {
      const isZlib = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
      throw isZlib ? brokenGzip() : unreadable(path, 'this machine', toProblem(error).message);
    }
  }
  const read: ReadBlocks = (size, first, count) => buffer(scan(size * first, size * (first + count)));
  isGzipped = GZIP_MAGIC.equals(await read(GZIP_MAGIC.length, 0, 1));

  const digest = async (length: number): Promise<Digest> => {
    const hash = createHash('sha256');
    let [following, totalBytes] = ['', 0];
    for await (const piece of scan(0, Infinity)) {
      const split = Math.max(0, length - totalBytes);
      hash.update(piece.subarray(0, split));
      following += piece.subarray(split, Math.max(0, length + CHECKSUM_BYTES - totalBytes)).toString('hex');
      totalBytes += piece.length;
    }
    return { sha256: hash.digest('hex'), following, totalBytes };
  };
  return { storedBytes: info.size, modifiedAt: info.mtime.toISOString(), isGzipped, read, digest };
}

async function openRemote(session: Session, place: Place): Promise<StoredFile> {
  const { path } = place;
  const [info, start, isLocked] = await Promise.all([
    session.output(sh`stat -L -c '%s %Y %F' ${path} 2>/dev/null`),
    session.output(sh`[ -f ${path} ] && head -c ${GZIP_MAGIC.length} ${path}`),
    session.output(sh`[ -f ${path} ] && { flock -ns ${path} true; [ $? = 1 ]; }`),
  ]);
  if (!info) throw noSuchFile(place);
  if (!start) throw notAFile();
  if (isLocked) throw new Unreadable('An etcd has it open.');
  const [storedBytes = 0, seconds = 0] = info.toString().split(' ').map(Number);
  const isGzipped = GZIP_MAGIC.equals(start);
  const content: Script = sh`${isGzipped ? sh`gzip -dc` : sh`cat`} <${path} 2>/dev/null`;

  const readUnpacked: ReadBlocks = async (size, first, count) =>
    (await session.output(sh`${content} | tail -c +${size * first + 1} | head -c ${size * count}`)) ?? Buffer.alloc(0);

  // One pass gives the hash, the bytes after it and the length.
  const digest = async (length: number): Promise<Digest> => {
    const output = await session.output(sh`
      { { { ${content} || echo failed >&4; } | tee /dev/fd/3 | {
        head -c ${length} | sha256sum; head -c ${CHECKSUM_BYTES} | od -An -v -tx1 | tr -d ' \\n'; echo; cat >/dev/null
      } >&4; } 3>&1 | wc -c; } 4>&1`);
    const [, sha256, following = '', total] = /^(\w{64}) +-\n(\w*)\n *(\d+)\n$/.exec(output?.toString() ?? '') ?? [];
    if (!sha256) throw isGzipped ? brokenGzip() : new Unreadable('The disk cannot read it.');
    return { sha256, following, totalBytes: Number(total) };
  };
  const read = isGzipped ? readUnpacked : blocksOf(session, path);
  return { storedBytes, modifiedAt: new Date(seconds * 1000).toISOString(), isGzipped, read, digest };
}
