import { createHash, type Hash } from 'node:crypto';
import { lines, sh, type Script } from '../../host';
import type { Segment } from './files';
import { FrameReader } from './frames';
import { Unreadable } from './protobuf';
import { RaftLog } from './raft-log';
import { cannotRead, printBlocks, type Session } from './session';

const BLOCK_BYTES = 65_536;

export interface Scan {
  log: RaftLog;
  /** Where the next record belongs, and the checksum that it continues. Null if the log is damaged. */
  tail: { path: string; offset: number; crc: number } | null;
  damage: string | null;
}

/** The latest scans, by the bytes that they were made from. They hold no entry's data. */
const scanned: { names: string; sha256: string; scan: Scan }[] = [];
const MOST_REMEMBERED = 32;

/**
 * Reads consecutive segments up to the newest. On damage, `log` holds what came before it.
 * A rebuild checks the log five times, and a segment has up to 64 MB, so the same bytes cross the link only once.
 */
export async function scanSegments(session: Session, segments: readonly Segment[]): Promise<Scan> {
  const names = segments.map(({ name }) => name).join();
  const path = segments.at(-1)?.path;
  const sameNames = scanned.filter((earlier) => earlier.names === names);
  if (path && sameNames.length > 0) {
    const used = lines(segments.map((segment) => printUsedBlocks(segment, 0)));
    const sum = String(await session.output(sh`{\n${used}\n} | openssl dgst -sha256 -r`));
    const known = sameNames.find(({ sha256 }) => sum.startsWith(sha256))?.scan;
    if (known?.tail) return { log: known.log.copy(), tail: { ...known.tail, path }, damage: null };
  }
  const hash = createHash('sha256');
  const scan = await scanAnew(session, segments, hash);
  scanned.unshift({ names, sha256: hash.digest('hex'), scan: { ...scan, log: scan.log.copy() } });
  scanned.splice(MOST_REMEMBERED);
  return scan;
}

async function scanAnew(session: Session, segments: readonly Segment[], hash: Hash): Promise<Scan> {
  const log = new RaftLog(segments[0]?.firstIndex ?? 0);
  let tail: Scan['tail'] = null;
  let crc: number | null = null;
  for (const [at, segment] of segments.entries()) {
    const reader: FrameReader = new FrameReader(crc, (type, data) => log.add(type, data));
    const next = segments[at + 1];
    try {
      await readSegment(session, segment, reader, hash);
      if (reader.crc === null || !log.identity) throw new Unreadable('The segment has no header.');
      if (next && reader.end === 'torn') throw new Unreadable('A record is cut short.');
      if (next && next.sequence !== segment.sequence + 1) throw new Unreadable('The next segment is missing.');
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      const damage = `The write-ahead log is damaged at byte ${reader.offset} of ${segment.path}. ${error.message}`;
      return { log, tail: null, damage };
    }
    crc = reader.crc;
    tail = { path: segment.path, offset: reader.offset, crc };
  }
  return { log, tail, damage: null };
}

/** The host's idea of where the zeros start is only a hint, since a value can hold zeros too. The reader decides. */
async function readSegment(session: Session, segment: Segment, reader: FrameReader, hash: Hash): Promise<void> {
  let received = 0;
  while (!reader.end) {
    const before = received;
    const status = await session.stream(printUsedBlocks(segment, received / BLOCK_BYTES), (chunk) => {
      received += chunk.length;
      hash.update(chunk);
      reader.push(chunk);
    });
    if (status !== 0) throw cannotRead(segment.path);
    if (received === before || received % BLOCK_BYTES !== 0) reader.finish();
  }
}

/** A segment is 64 MB of zeros from the start. This bisects for the first blank block, and prints up to there. */
function printUsedBlocks({ path, bytes }: Segment, first: number): Script {
  return sh`
    low=${first} high=${Math.ceil(bytes / BLOCK_BYTES)}
    while [ $((high - low)) -gt 1 ]; do
      middle=$(((low + high) / 2))
      case $(od -An -tx1 -j $((middle * ${BLOCK_BYTES})) -N 4096 ${path} 2>/dev/null) in
        *[1-9a-f]*) low=$middle ;;
        *) high=$middle ;;
      esac
    done
    ${printBlocks(path, BLOCK_BYTES, first, sh`$((low + 2 - ${first}))`)}`;
}
