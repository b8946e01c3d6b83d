import crc32c from 'crc-32/crc32c';
import { encode, Message, Unreadable } from './protobuf';

export const RecordType = { metadata: 1, entry: 2, state: 3, crc: 4, snapshot: 5 } as const;

const HEADER_BYTES = 8;
const SECTOR_BYTES = 512;
/** etcd's requests are at most 1.5 MiB by default, and it warns above 10 MiB. */
const MAX_RECORD_BYTES = 128 * 1024 * 1024;

export function checksum(data: Buffer, previous = 0): number {
  return crc32c.buf(data, previous) >>> 0;
}

/** A record as it stands in a segment, continuing the chain of checksums from `previous`. */
export function encodeFrame(type: number, data: Buffer, previous: number): Buffer {
  const record = encode({ 1: type, 2: checksum(data, previous), 3: data });
  const padding = -record.length & 7;
  const frame = Buffer.alloc(HEADER_BYTES + record.length + padding);
  frame.writeUInt32LE(record.length);
  if (padding > 0) frame[7] = 0x80 | padding;
  record.copy(frame, HEADER_BYTES);
  return frame;
}

/** Splits one segment of the write-ahead log into checked records. It holds one record at a time. */
export class FrameReader {
  /** The offset after the last good record. */
  offset = 0;
  /** `torn`: the log ends in a write that a crash cut short, which etcd drops when it starts. */
  end: 'clean' | 'torn' | null = null;
  private pieces: Buffer[] = [];
  private buffered = 0;
  private needed = HEADER_BYTES;

  /** `crc` is where the previous segment's chain ended, or null if that one was not read. */
  constructor(
    public crc: number | null,
    private readonly onRecord: (type: number, data: Buffer) => void,
  ) {}

  push(chunk: Buffer): void {
    if (this.end) return;
    this.pieces.push(chunk);
    this.buffered += chunk.length;
    if (this.buffered < this.needed) return;
    const data = Buffer.concat(this.pieces);
    let at = 0;
    while (!this.end) {
      this.needed = HEADER_BYTES;
      if (data.length - at < this.needed) break;
      const length = this.recordLength(data, at);
      this.needed += length + (-length & 7);
      if (data.length - at < this.needed) break;
      if (length === 0) this.end = 'clean';
      else this.take(data.subarray(at + HEADER_BYTES, at + this.needed), length);
      at += this.needed;
    }
    this.pieces = [data.subarray(at)];
    this.buffered = data.length - at;
  }

  /** The file has no more bytes. */
  finish(): void {
    if (this.end) return;
    // A length that was corrupted also points past the end, but then the record before that end is whole.
    const frame = Buffer.concat(this.pieces);
    const record = frame.subarray(HEADER_BYTES);
    if (startsWithWholeRecord(record, this.crc ?? 0) && frame.readUInt32LE() > record.length) {
      throw new Unreadable('A record has the wrong length.');
    }
    this.end = this.buffered === 0 ? 'clean' : 'torn';
  }

  private recordLength(data: Buffer, at: number): number {
    const length = data.readUInt32LE(at);
    const padding = -length & 7;
    if (length > MAX_RECORD_BYTES || data.readUInt32LE(at + 4) !== (padding && (0x80 | padding) * 2 ** 24)) {
      throw new Unreadable('A record has an impossible length.');
    }
    return length;
  }

  private take(padded: Buffer, length: number): void {
    const record = parseRecord(padded.subarray(0, length));
    const isSeed = this.offset === 0;
    const expected = record && (isSeed ? (this.crc ?? record.crc) : checksum(record.data, this.crc ?? 0));
    if (!record || record.crc !== expected) {
      if (!this.hasBlankSector(padded) || startsWithWholeRecord(padded, this.crc ?? 0)) {
        throw new Unreadable('A record does not match its checksum.');
      }
      this.end = 'torn';
      return;
    }
    if (isSeed !== (record.type === RecordType.crc)) throw new Unreadable('The chain of checksums is broken.');
    if (!isSeed) this.onRecord(record.type, record.data);
    this.crc = record.crc;
    this.offset += HEADER_BYTES + padded.length;
  }

  /** Disks write whole sectors, and segments start out as zeros. This is etcd's own test for a torn write. */
  private hasBlankSector(record: Buffer): boolean {
    const first = -((this.offset + HEADER_BYTES) % SECTOR_BYTES);
    for (let start = first; start < record.length; start += SECTOR_BYTES) {
      if (record.subarray(Math.max(0, start), start + SECTOR_BYTES).every((byte) => byte === 0)) return true;
    }
    return false;
  }
}

function parseRecord(bytes: Buffer): { type: number; crc: number; data: Buffer } | null {
  try {
    const record = new Message(bytes);
    return { type: record.number(1), crc: record.number(2), data: record.bytes(3) };
  } catch {
    return null;
  }
}

/** Goes by the length that the record states inside itself, and not by its frame's. */
function startsWithWholeRecord(bytes: Buffer, previous: number): boolean {
  let at = 0;
  let dataLength = 0;
  // The type, the checksum and the data's length: each a tag and a varint.
  for (let field = 0; field < 3; field++) {
    dataLength = 0;
    at++;
    for (let scale = 1, more = true; more; scale *= 128) {
      const byte = bytes[at++] ?? 0;
      dataLength += (byte & 0x7f) * scale;
      more = byte >= 0x80;
    }
  }
  const record = parseRecord(bytes.subarray(0, at + dataLength));
  return record !== null && record.data.length > 0 && record.crc === checksum(record.data, previous);
}
