import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Bolt } from './bolt';
import { databaseFacts } from './database';
import { checksum, FrameReader, RecordType } from './frames';
import { Unreadable } from './protobuf';
import { RaftLog } from './raft-log';
import { aDatabase, LogWriter } from './testing';

fc.configureGlobal({ seed: 4, numRuns: 200 });
vi.setConfig({ testTimeout: 60_000 });

function read(bytes, chunkBytes = bytes.length) {
  const log = new RaftLog(0);
  const reader = new FrameReader(null, (type, data) => log.add(type, data));
  for (let at = 0; at < bytes.length; at += chunkBytes) reader.push(bytes.subarray(at, at + chunkBytes));
  reader.finish();
  return { log, reader };
}

/** A follower's history, and beside it the plain list of entries that it should leave. */
const histories = fc
  .array(fc.record({ overwrite: fc.nat(12), size: fc.nat(1500), commits: fc.boolean(), adds: fc.nat(5) }), {
    minLength: 1,
    maxLength: 30,
    size: 'max',
  })
  .map((events) => {
    const writer = new LogWriter();
    const entries = [1, 2, 3].map((index) => ({ term: 1, index, added: 'first' }));
    const lastAfterFrame = new Map();
    let [term, commit] = [1, 3];
    for (const [at, { overwrite, size, commits, adds }] of events.entries()) {
      if (overwrite < 3) {
        term++;
        entries.length = Math.max(commit, entries.length - overwrite);
      }
      const position = { term, index: entries.length + 1 };
      if (adds === 0) writer.change(position, 'add', `a${at}`);
      else writer.entry(position, Buffer.alloc(size, 0x22));
      entries.push({ ...position, added: adds === 0 ? `a${at}` : null });
      lastAfterFrame.set(writer.segments[0].frames.length, position);
      if (commits && overwrite > 6) writer.state(term, (commit = entries.length));
    }
    const { frames } = writer.segments[0];
    const ends = frames.map((_, at) => Buffer.concat(frames.slice(0, at + 1)).length);
    return { bytes: Buffer.concat(frames), ends, entries, commit, lastAfterFrame };
  });

const preallocated = (bytes) => Buffer.concat([bytes, Buffer.alloc(4096)]);

test('the checksum is CRC-32C, and chains', () => {
  expect(checksum(Buffer.from('123456789'))).toBe(0xe3069283);
  expect(checksum(Buffer.from('6789'), checksum(Buffer.from('12345')))).toBe(0xe3069283);
});

test('any history reads back as the list that it leaves, however the stream is split', () => {
  fc.assert(
    fc.property(histories, fc.integer({ min: 1, max: 3000 }), ({ bytes, entries, commit }, chunkBytes) => {
      const { log, reader } = read(preallocated(bytes), chunkBytes);
      expect([reader.end, reader.offset, log.state.commit]).toEqual(['clean', bytes.length, commit]);
      expect(log.last.index).toBe(entries.length);
      expect(entries.map(({ index }) => log.termAt(index))).toEqual(entries.map(({ term }) => term));
      expect(log.changes.map(({ index }) => index)).toEqual(entries.filter((e) => e.added).map(({ index }) => index));
    }),
  );
});

test('a crash at any sector, or a file cut at any byte, leaves the records before it', () => {
  fc.assert(
    fc.property(histories, fc.nat(), fc.boolean(), ({ bytes, ends, lastAfterFrame }, where, isCut) => {
      const kept = isCut ? where % bytes.length : (where % Math.ceil(bytes.length / 512)) * 512;
      const { log, reader } = read(isCut ? bytes.subarray(0, kept) : preallocated(Buffer.from(bytes).fill(0, kept)));
      const whole = ends.filter((end) => end <= kept);
      expect(reader.offset).toBe(whole.at(-1) ?? 0);
      if (lastAfterFrame.has(whole.length)) expect(log.last).toEqual(lastAfterFrame.get(whole.length));
    }),
  );
});

test('a flipped bit never passes for a shorter log', () => {
  fc.assert(
    fc.property(histories, fc.nat(), fc.nat(7), fc.boolean(), ({ bytes, ends, entries }, where, bit, inHeader) => {
      const at = inHeader ? ends[where % (ends.length - 1)] + (where % 7) : where % bytes.length;
      const flipped = preallocated(bytes);
      flipped[at] ^= 1 << bit;
      // A length whose only set bit flips to zero reads as the end, to etcd too. The database's index exposes that.
      fc.pre(flipped.readBigUInt64LE(at - (at % 8)) !== 0n);
      let result;
      try {
        result = read(flipped);
      } catch (error) {
        expect(error).toBeInstanceOf(Unreadable);
        return;
      }
      // A segment without even its first record is reported as one that has no header.
      fc.pre(result.reader.offset > 0);
      expect([result.reader.end, result.log.last.index]).toEqual(['clean', entries.length]);
    }),
    { numRuns: 1500 },
  );
});

test('random bytes under a good checksum are read or called unreadable', () => {
  const data = fc.oneof(fc.uint8Array(), fc.array(fc.constantFrom(0, 1, 2, 8, 16, 24, 26, 34, 0xa2, 0xff)));
  fc.assert(
    fc.property(fc.nat(6), data, fc.nat(2), (type, bytes, wrap) => {
      const writer = new LogWriter();
      if (wrap < 2) writer.entry({ term: 1, index: 4 }, Buffer.from(bytes), wrap);
      else writer.record(type, Buffer.from(bytes));
      try {
        expect(read(Buffer.concat(writer.segments[0].frames)).reader.end).toBe('clean');
      } catch (error) {
        expect(error).toBeInstanceOf(Unreadable);
      }
    }),
    { numRuns: 2000 },
  );
});

test('a gap between entries, and a record of an unknown kind, are not understood', () => {
  const bytesOf = (writer) => Buffer.concat(writer.segments[0].frames);
  expect(() => read(bytesOf(new LogWriter().entry({ term: 1, index: 9 })))).toThrow('Entries 4 to 8 are missing.');
  expect(() => read(bytesOf(new LogWriter().record(RecordType.snapshot + 1, Buffer.from('x'))))).toThrow(
    'unknown kind',
  );
});

test('a database with any bytes changed is read or called unreadable', async () => {
  const edits = fc.array(fc.tuple(fc.integer({ min: 8192, max: 8192 + 420 }), fc.nat(255)), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(edits, async (changes) => {
      const file = aDatabase(7, 5, ['a', 'b']);
      for (const [at, byte] of changes) file[at] = byte;
      const bolt = await Bolt.open(async (size, first, count) => file.subarray(size * first, size * (first + count)));
      await databaseFacts(bolt, file.length).then(
        ({ revision }) => expect(Number.isSafeInteger(revision)).toBe(true),
        (error) => void expect(error).toBeInstanceOf(Unreadable),
      );
    }),
    { numRuns: 1000 },
  );
});
