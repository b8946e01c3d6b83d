// Writes data directories for tests, from the formats alone.
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import type { DataPaths, LogPosition } from '../../../shared/model';
import { checksum, encodeFrame, RecordType } from './frames';
import { encode } from './protobuf';

export const CLUSTER = 'cdf818194e3a8c32';
export const SELF = 'fd422379fda50e48';

const hex = (value: number): string => value.toString(16).padStart(16, '0');

export class LogWriter {
  readonly segments: { name: string; frames: Buffer[] }[] = [];
  private crc = 0;
  private lastIndex = -1;
  private lastState: Buffer | null = null;

  /** Starts as a new cluster does: one entry for each member, all committed. */
  constructor(members = [SELF, 'b', 'c']) {
    this.cut().marker({ term: 0, index: 0 });
    members.forEach((id, at) => this.change({ term: 1, index: at + 1 }, 'add', id));
    this.state(1, members.length);
  }

  cut(): this {
    this.segments.push({ name: `${hex(this.segments.length)}-${hex(this.lastIndex + 1)}.wal`, frames: [] });
    this.record(RecordType.crc, Buffer.alloc(0));
    this.record(RecordType.metadata, encode({ 1: BigInt(`0x${SELF}`), 2: BigInt(`0x${CLUSTER}`) }));
    return this.lastState ? this.record(RecordType.state, this.lastState) : this;
  }

  entry({ term, index }: LogPosition, data: Buffer = Buffer.from('"a value'), type = 0): this {
    this.lastIndex = index;
    return this.record(RecordType.entry, encode({ 1: type, 2: term, 3: index, 4: data }));
  }

  change(position: LogPosition, kind: 'add' | 'learner' | 'promote' | 'remove', id: string): this {
    const member = { peerURLs: [`https://${id}:2380`], isLearner: kind === 'learner', isPromote: kind === 'promote' };
    const type = { add: 0, promote: 0, remove: 1, learner: 3 }[kind];
    return this.entry(position, encode({ 2: type, 3: BigInt(`0x${id}`), 4: Buffer.from(JSON.stringify(member)) }), 1);
  }

  state(term: number, commit: number): this {
    this.lastState = encode({ 1: term, 2: BigInt(`0x${SELF}`), 3: commit });
    return this.record(RecordType.state, this.lastState);
  }

  marker({ term, index }: LogPosition): this {
    this.lastIndex = Math.max(this.lastIndex, index);
    return this.record(RecordType.snapshot, encode({ 1: index, 2: term }));
  }

  record(type: number, data: Buffer): this {
    this.segments.at(-1)?.frames.push(encodeFrame(type, data, this.crc));
    this.crc = checksum(data, this.crc);
    return this;
  }

  /** Returns the newest segment's path. As with etcd, only that one has zeros after its records. */
  save({ walDir }: DataPaths, bytes = 1_000_000): string {
    mkdirSync(walDir, { recursive: true });
    for (const { name, frames } of this.segments) writeFileSync(`${walDir}/${name}`, Buffer.concat(frames));
    const newest = `${walDir}/${this.segments.at(-1)?.name}`;
    truncateSync(newest, bytes);
    return newest;
  }
}

export function saveRaftSnapshot({ dataDir }: DataPaths, { term, index }: LogPosition, ids: string[]): void {
  const member = (id: string): unknown => ({
    Children: { raftAttributes: { Value: JSON.stringify({ peerURLs: [`https://${id}:2380`] }) } },
  });
  const members = { Children: Object.fromEntries(ids.map((id) => [id, member(id)])) };
  const store = JSON.stringify({ Root: { Children: { 0: { Children: { members } } } } });
  const data = encode({ 1: Buffer.from(store), 2: encode({ 2: index, 3: term }) });
  mkdirSync(`${dataDir}/member/snap`, { recursive: true });
  writeFileSync(`${dataDir}/member/snap/${hex(term)}-${hex(index)}.snap`, encode({ 1: checksum(data), 2: data }));
}

function leaf(id: number, items: [key: Buffer | string, value: Buffer | string][]): Buffer {
  const head = Buffer.alloc(16 + 16 * items.length);
  head.writeUInt32LE(id);
  head.writeUInt16LE(2, 8);
  head.writeUInt16LE(items.length, 10);
  let position = head.length;
  items.forEach(([key, value], at) => {
    const element = 16 + 16 * at;
    [position - element, key.length, value.length].forEach((size, n) => head.writeUInt32LE(size, element + 4 + 4 * n));
    position += key.length + value.length;
  });
  return Buffer.concat([head, ...items.flat().map((part) => Buffer.from(part))]);
}

/** Three pages: two headers, and a root with every bucket inline. */
export function aDatabase(consistentIndex: number, revision: number, ids: string[], alarms: Buffer[] = []): Buffer {
  const number = (value: number): Buffer => Buffer.from(hex(value), 'hex');
  const inline = (items: Parameters<typeof leaf>[1]): Buffer => Buffer.concat([Buffer.alloc(16), leaf(0, items)]);
  const meta = Buffer.alloc(64);
  [0xed0cdaed, 2, 4096, 0, 2, 0, 0, 0, 0, 0, 3].forEach((word, at) => meta.writeUInt32LE(word, 4 * at));
  let hash = 0xcbf29ce484222325n;
  for (const byte of meta.subarray(0, 56)) hash = ((hash ^ BigInt(byte)) * 0x100000001b3n) % 2n ** 64n;
  meta.writeBigUInt64LE(hash, 56);
  const file = Buffer.alloc(3 * 4096);
  meta.copy(file, 16);
  meta.copy(file, 4096 + 16);
  leaf(2, [
    ['alarm', inline(alarms.map((key) => [key, '']))],
    ['key', inline([[Buffer.concat([number(revision), Buffer.from('_'), number(0)]), 'value']])],
    ['members', inline(ids.map((id) => [id, JSON.stringify({ peerURLs: [`https://${id}:2380`] })]))],
    ['meta', inline([['consistent_index', number(consistentIndex)]])],
  ]).copy(file, 2 * 4096);
  return file;
}
