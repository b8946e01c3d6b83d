import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { machine } from '../../drill/machine';
import { sh, streamPlace } from '../../host';
import { findBackups } from '../../survey/backups';
import { Unreadable } from '../disk/protobuf';
import { aDatabase } from '../disk/testing';
import { withFile } from './stored-file';
import { verifySnapshot } from './verify';

vi.setConfig({ testTimeout: 120_000 });
const folder = mkdtempSync(`${tmpdir()}/snapshots-`);
afterAll(() => rmSync(folder, { recursive: true }));

const hosts = { shell: () => machine };
const database = aDatabase(9, 42, ['a', 'b']);
const checksum = createHash('sha256').update(database).digest();
const snapshot = Buffer.concat([database, checksum]);

describe.each([
  ['on this machine', null, 200],
  ['on a host', 'n1', 10],
])('a file %s', (_, host, numRuns) => {
  const place = { host, path: `${folder}/it's a $(snapshot)` };
  const open = (at) => withFile(at, hosts, (file) => verifySnapshot(at, file));
  const verify = (bytes) => (writeFileSync(place.path, bytes), open(place));

  test.each([
    ['a snapshot', snapshot, { hasChecksum: true, isGzipped: false }],
    ['a gzipped snapshot', gzipSync(snapshot), { hasChecksum: true, isGzipped: true }],
    ['a raw database', Buffer.concat([database, Buffer.alloc(200 * 4096)]), { hasChecksum: false, isGzipped: false }],
    ['a gzipped database', gzipSync(database), { hasChecksum: false, isGzipped: true }],
  ])('%s is read, whatever its name', async (_, bytes, kind) => {
    expect(await verify(bytes)).toMatchObject({
      file: { ...kind, storedBytes: bytes.length, bytes: database.length, sha256: checksum.toString('hex') },
      revision: 42,
      members: [{ id: 'a' }, { id: 'b' }],
    });
    expect((await buffer(streamPlace(place, hosts))).equals(bytes)).toBe(true);
  });

  test.each([
    ['It is empty', Buffer.alloc(0)],
    ['does not start as an etcd snapshot', Buffer.from('<html>403 Forbidden</html>')],
    ['does not start as an etcd snapshot', gzipSync(Buffer.alloc(10_240, 'tar'))],
    ['cut short', snapshot.subarray(0, -1)],
    ['cut short', snapshot.subarray(0, 8192)],
    ['cut short', gzipSync(snapshot.subarray(0, 8192))],
    ['gzip stream', gzipSync(snapshot).subarray(0, -4)],
    ['stray bytes', Buffer.concat([snapshot, Buffer.from('\r\n')])],
  ])('is refused: %s', async (reason, bytes) => {
    await expect(verify(bytes)).rejects.toThrow(reason);
  });

  test('is refused with any bit flipped, or cut anywhere in its data', async () => {
    const damaged = fc.oneof(
      fc.nat(database.length - 1).map((length) => snapshot.subarray(0, length)),
      fc
        .nat(snapshot.length * 8 - 1)
        .map((bit) => snapshot.map((b, at) => (at === bit >> 3 ? b ^ (1 << (bit & 7)) : b))),
    );
    await fc.assert(
      fc.asyncProperty(damaged, fc.boolean(), async (bytes, packed) => {
        await expect(verify(packed ? gzipSync(bytes) : bytes)).rejects.toBeInstanceOf(Unreadable);
      }),
      { seed: 4, numRuns },
    );
  });

  test('that is missing or a folder is named as such', async () => {
    await expect(open({ host, path: `${folder}/absent` })).rejects.toThrow(/There is no .*absent on/);
    await expect(open({ host, path: folder })).rejects.toThrow('not a plain file');
    await expect(buffer(streamPlace({ host, path: `${folder}/absent` }, hosts))).rejects.toThrow(/no such file/i);
  });
});

test('newer files that only have the name of a backup do not hide one', async () => {
  mkdirSync(`${folder}/jobs`);
  writeFileSync(`${folder}/jobs/etcd.db`, snapshot);
  utimesSync(`${folder}/jobs/etcd.db`, 1, 1);
  for (let at = 0; at < 12; at++)
    writeFileSync(`${folder}/jobs/snapshot-${at}.log${at % 2 ? '.gz' : ''}`, gzipSync('done'));
  expect(await findBackups(machine, sh`${folder}/jobs`)).toMatchObject([{ revision: 42 }]);
});

test('a search that hangs does not pass for one that found nothing', async () => {
  await expect(findBackups(machine, sh`${folder}/absent $(sleep 5)`)).rejects.toThrow('could not be searched');
});

test('backups are found newest first, and other databases are left out', async () => {
  const files = { 'etcd-1/snapshot.db': snapshot, 'apt.db': 'SQLite', 'a b/etcd.db.gz': gzipSync(snapshot) };
  Object.entries(files).forEach(([name, bytes], at) => {
    mkdirSync(`${folder}/backups/${name.replace(/[^/]*$/, '')}`, { recursive: true });
    writeFileSync(`${folder}/backups/${name}`, bytes);
    utimesSync(`${folder}/backups/${name}`, at, at);
  });
  expect(await findBackups(machine, sh`${folder}/backups ${folder}/absent*`)).toMatchObject([
    { path: `${folder}/backups/a b/etcd.db.gz`, revision: null, modifiedAt: '1970-01-01T00:00:02.000Z' },
    { path: `${folder}/backups/etcd-1/snapshot.db`, revision: 42, bytes: snapshot.length },
  ]);
});
