import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { machine } from '../../drill/machine';
import { commitTail, findDamage, readDisk, readIdentity } from '.';
import { readLogEnd } from './inspect';
import { encode } from './protobuf';
import { aDatabase, CLUSTER, LogWriter, saveRaftSnapshot, SELF } from './testing';

vi.setConfig({ testTimeout: 60_000 });
let folder, paths;
beforeEach(() => {
  folder = mkdtempSync(`${tmpdir()}/disk-`);
  paths = { dataDir: `${folder}/it's $HOME`, walDir: `${folder}/own\nwal *` };
  mkdirSync(`${paths.dataDir}/member/snap`, { recursive: true });
});
afterEach(() => rmSync(folder, { recursive: true }));

const at = (index, term = 1) => ({ term, index });
const saveDatabase = (bytes, name = 'db') => writeFileSync(`${paths.dataDir}/member/snap/${name}`, bytes);
const ids = async () => (await readDisk(machine, paths)).membership?.members.map(({ id }) => id);
const edit = (file, change) => writeFileSync(file, change(readFileSync(file)));

async function expectRefusal(file, reason) {
  const before = readFileSync(file);
  const refusal = { kind: 'refused', message: expect.stringMatching(reason) };
  await expect(commitTail(machine, paths)).rejects.toMatchObject(refusal);
  expect(readFileSync(file).equals(before)).toBe(true);
}

function counting() {
  const shell = {
    bytes: 0,
    exec: (script, options) =>
      machine.exec(script, {
        ...options,
        onStdout: (chunk) => ((shell.bytes += chunk.length), options.onStdout(chunk)),
      }),
  };
  return shell;
}

test('an empty directory has no facts and no damage', async () => {
  expect(Object.values(await readDisk(machine, paths))).toEqual([null, null, null, 0, 0, false, null, [], false, null]);
  expect(await readIdentity(machine, paths)).toBeNull();
  await expect(commitTail(machine, paths)).rejects.toMatchObject({ kind: 'refused' });
});

test('a link that leads nowhere is not an empty directory', async () => {
  symlinkSync(`${folder}/unmounted/wal`, paths.walDir);
  await expect(readDisk(machine, paths)).rejects.toThrow('cannot be reached');
  await expect(readIdentity(machine, paths)).rejects.toThrow('cannot be reached');
});

test.each(['log', 'database'])('an I/O error in the %s is neither damage nor absence', async (part) => {
  const segment = new LogWriter().entry(at(4)).save(paths);
  const file = part === 'log' ? segment : `${paths.dataDir}/member/snap/db`;
  rmSync(file, { force: true });
  // Reading its first page fails with EIO.
  symlinkSync('/proc/self/mem', file);
  await expect(readDisk(machine, paths)).rejects.toThrow('cannot be read');
  if (part === 'log') await expect(readIdentity(machine, paths)).rejects.toThrow('cannot be read');
});

test.each([
  ['an unapplied request to enable it', [1000], 3, true],
  ['one that was applied and turned down', [1000], 4, false],
  ['one that was taken back', [1000, 1011], 3, false],
  ['a request to add a user', [1100], 3, false],
])('authentication, after %s', async (_, fields, applied, authEnabled) => {
  const log = new LogWriter();
  fields.forEach((field, n) => log.entry(at(4 + n), encode({ 100: encode({ 1: 7 }), [field]: Buffer.alloc(0) })));
  log.save(paths);
  saveDatabase(aDatabase(applied, 41, [SELF, 'b', 'c']));
  expect(await readDisk(machine, paths)).toMatchObject({ authEnabled, damage: null });
});

test('reads the facts, and fetches none of the zeros after the log', async () => {
  new LogWriter().entry(at(4, 2)).save(paths, 64_000_000);
  saveDatabase(aDatabase(3, 41, [SELF, 'b', 'c']));
  const shell = counting();
  expect(await readDisk(shell, paths)).toMatchObject({
    membership: { clusterId: CLUSTER, memberId: SELF },
    lastEntry: at(4, 2),
    revision: 41,
    damage: null,
  });
  expect(shell.bytes).toBeLessThan(300_000);
  expect(await readIdentity(machine, paths)).toEqual({ clusterId: CLUSTER, memberId: SELF });
});

test("alarms are the database's, as the rest of the log leaves them", async () => {
  const [NOSPACE, CORRUPT, LIST, RAISE, LIFT] = [1, 2, 0, 1, 2];
  const request = (action, member, alarm) => encode({ 10: encode({ 1: action, 2: member, 3: alarm }) });
  const stored = [11, 12].map((member) => encode({ 1: member, 2: NOSPACE }));
  saveDatabase(aDatabase(4, 41, [SELF, 'b', 'c'], stored));
  const log = new LogWriter();
  const after = async (position, data) => {
    log.entry(position, data).save(paths);
    return (await readDisk(machine, paths)).alarms;
  };
  expect(await after(at(4), request(RAISE, 0, CORRUPT))).toEqual(['NOSPACE']);
  expect(await after(at(5), request(LIFT, 11, NOSPACE))).toEqual(['NOSPACE']);
  expect(await after(at(6), request(LIST, 12, NOSPACE))).toEqual(['NOSPACE']);
  expect(await after(at(7), request(LIFT, 12, NOSPACE))).toEqual([]);
  expect(await after(at(7, 2), request(RAISE, 0, CORRUPT))).toEqual(['NOSPACE', 'CORRUPT']);
});

test('the same bytes of a log are fetched once, and any change to them is seen', async () => {
  const log = new LogWriter().entry(at(4), Buffer.alloc(500_000, 0x33));
  const look = async () => {
    const shell = counting();
    return [await readLogEnd(shell, paths), shell.bytes > 500_000];
  };
  log.save(paths);
  expect(await look()).toEqual([at(4), true]);
  expect(await look()).toEqual([at(4), false]);
  const file = log.entry(at(5)).save(paths);
  expect(await look()).toEqual([at(5), true]);
  edit(file, (bytes) => bytes.fill(0x34, 250_000, 250_001));
  expect((await readDisk(machine, paths)).damage).toMatch('checksum');
});

test('a value full of zeros is not the end of the log', async () => {
  new LogWriter().entry(at(4), Buffer.alloc(700_000)).entry(at(5)).save(paths);
  expect((await readDisk(machine, paths)).lastEntry).toEqual(at(5));
});

test('old segments are read only if the database and the raft snapshot disagree about the members', async () => {
  const log = new LogWriter().entry(at(4), Buffer.alloc(500_000, 0x22)).state(1, 4).marker(at(4));
  log.entry(at(5)).cut().change(at(6), 'learner', 'd').save(paths);
  saveRaftSnapshot(paths, at(4), [SELF, 'b', 'c']);
  for (const [listed, readsAll] of [
    [[SELF, 'b', 'c'], false],
    [[SELF, 'b', 'c', 'dead'], true],
  ]) {
    saveDatabase(aDatabase(5, 2, listed));
    const shell = counting();
    expect((await readDisk(shell, paths)).membership.members.map(({ id }) => id)).toEqual(['b', 'c', 'd', SELF]);
    expect(shell.bytes > 500_000).toBe(readsAll);
  }
});

test('names come from the announcement of etcd 3.6', async () => {
  const attributes = encode({ 1: Buffer.from('etcd2'), 2: Buffer.from('https://b:2379') });
  new LogWriter().entry(at(4), encode({ 100: encode({ 1: 9 }), 1301: encode({ 1: 0xb, 2: attributes }) })).save(paths);
  const [member] = (await readDisk(machine, paths)).membership.members;
  expect(member).toMatchObject({ id: 'b', name: 'etcd2', clientUrls: ['https://b:2379'] });
});

test('a newest segment without entries sends the reader to the one before', async () => {
  new LogWriter().entry(at(4, 2)).cut().save(paths);
  expect((await readDisk(machine, paths)).lastEntry).toEqual(at(4, 2));
  expect(await commitTail(machine, paths)).toEqual({ lastEntry: at(4, 2), committedBefore: 3 });
});

test('a damaged database still gives the log, and a damaged log the database', async () => {
  const file = new LogWriter().entry(at(4), Buffer.from('"CANARY')).entry(at(5)).save(paths);
  for (const [bytes, reason] of [
    [aDatabase(4, 9, []).fill(0, 0, 8192), 'no valid header'],
    [aDatabase(4, 9, []).subarray(0, 8192), 'cut short'],
    [aDatabase(4, 9, []).fill(7, 8192), 'page is malformed'],
  ]) {
    saveDatabase(bytes);
    const damage = expect.stringContaining(reason);
    expect(await readDisk(machine, paths)).toMatchObject({ lastEntry: at(5), revision: null, damage });
    expect(await ids()).toEqual(['b', 'c', SELF]);
  }
  saveDatabase(aDatabase(4, 9, [SELF, 'b']));
  edit(file, (bytes) => bytes.fill('K', bytes.indexOf('CANARY'), bytes.indexOf('CANARY') + 1));
  const reading = await readDisk(machine, paths);
  expect(reading).toMatchObject({ revision: 9, damage: expect.stringContaining('checksum') });
  expect(JSON.stringify(reading)).not.toContain('ANARY');
  expect(await ids()).toEqual(['b', SELF]);
  await expectRefusal(file, 'checksum');
});

test('commits once, and drops a torn tail', async () => {
  const file = new LogWriter().entry(at(4)).entry(at(5), Buffer.alloc(3000, 0x22)).save(paths);
  edit(file, (bytes) => bytes.fill(0, 1024, 1536));
  expect(await readDisk(machine, paths)).toMatchObject({ lastEntry: at(4), damage: null });
  expect(await commitTail(machine, paths)).toEqual({ lastEntry: at(4), committedBefore: 3 });
  const once = readFileSync(file);
  expect(once.length).toBeLessThan(1024);
  expect(await commitTail(machine, paths)).toEqual({ lastEntry: at(4), committedBefore: 4 });
  expect(readFileSync(file)).toEqual(once);
});

test('refuses a log that is shorter than what the member applied', async () => {
  const file = new LogWriter().entry(at(4)).save(paths);
  saveDatabase(aDatabase(9, 7, [SELF]));
  await expectRefusal(file, 'ends at entry 4, but the member had reached entry 9');
});

test('finds damage in an older segment that etcd would replay, and a missing segment', async () => {
  const log = new LogWriter().entry(at(4)).cut().entry(at(5)).cut().entry(at(6));
  log.save(paths);
  expect(await findDamage(machine, paths)).toBeNull();
  const middle = `${paths.walDir}/${log.segments[1].name}`;
  edit(middle, (bytes) => bytes.subarray(0, -log.segments[1].frames.at(-1).length));
  expect(await findDamage(machine, paths)).toMatch('checksum');
  rmSync(middle);
  expect(await findDamage(machine, paths)).toMatch('segment is missing');
});

test.each([true, false])("a leader's snapshot outranks a stale tail (confirmed: %s)", async (confirmed) => {
  const log = new LogWriter().entry(at(4)).entry(at(5)).change(at(6), 'remove', SELF).entry(at(7)).marker(at(5, 3));
  const file = (confirmed ? log.state(3, 5) : log).save(paths);
  saveRaftSnapshot(paths, at(5, 3), [SELF, 'e']);
  saveDatabase(aDatabase(3, 1, [SELF, 'b', 'c']));
  await expectRefusal(file, 'log before entry 5 is gone');
  saveDatabase(aDatabase(5, 30, [SELF, 'e']), '0000000000000005.snap.db');
  expect(await readDisk(machine, paths)).toMatchObject({ lastEntry: at(5, 3), revision: 30, damage: null });
  expect(await ids()).toEqual(['e', SELF]);
  expect(await commitTail(machine, paths)).toEqual({ lastEntry: at(5, 3), committedBefore: confirmed ? 5 : 3 });
});

test('a snapshot that etcd abandoned does not count', async () => {
  new LogWriter().marker(at(50, 2)).entry(at(4, 2)).save(paths);
  saveRaftSnapshot(paths, at(50, 2), [SELF, 'e']);
  expect(await commitTail(machine, paths)).toEqual({ lastEntry: at(4, 2), committedBefore: 3 });
});

test('its own removal is left uncommitted at the very end, and refused anywhere else', async () => {
  const log = new LogWriter().entry(at(4)).change(at(5), 'remove', SELF);
  log.save(paths);
  expect((await commitTail(machine, paths)).lastEntry).toEqual(at(4));
  await expectRefusal(log.entry(at(6)).save(paths), 'not part of the cluster');
});

test('a learner is refused, unless the tail promotes it', async () => {
  const log = new LogWriter(['b']).change(at(2), 'learner', SELF).state(1, 2);
  await expectRefusal(log.save(paths), 'learner');
  log.change(at(3), 'promote', SELF).save(paths);
  expect((await commitTail(machine, paths)).lastEntry).toEqual(at(3));
});
