import { randomBytes } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { test as base, expect } from '@playwright/test';
import { etcdLayer } from '../electron/drill/images';
import { machine, until } from '../electron/drill/machine';
import { commitTail, readDisk, readIdentity } from '../electron/etcd/disk';
import { encodeFrame, FrameReader, RecordType } from '../electron/etcd/disk/frames';
import { encode } from '../electron/etcd/disk/protobuf';
import { LoopbackCluster, type LoopbackMember } from './support/loopback-etcd';

const hex = (id: string) => BigInt(id).toString(16);
const lastIndex = async (member: LoopbackMember) => (await readDisk(machine, member.paths)).lastEntry!.index;
const idOf = async (member: LoopbackMember) => (await member.call('maintenance/status')).header.member_id;
const newest = (folder: string, suffix: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(suffix))
    .sort()
    .at(-1)!;

/** Gets a request into the log of a leader that can no longer commit it. */
async function strand(leader: LoopbackMember, request: () => Promise<unknown>) {
  const before = await lastIndex(leader);
  request().catch(() => undefined);
  await until('the entry to be logged', async () => (await lastIndex(leader)) > before);
}

/** A leader steps down after an election timeout alone, so tests that strand entries give it a long one. */
async function patientLeader(cluster: LoopbackCluster) {
  const [leader, ...others] = [cluster.add(), cluster.add(), cluster.add()];
  leader.start('--election-timeout=30000');
  for (const other of others) other.start();
  for (const member of cluster.members) await member.serves();
  const targetID = await idOf(leader);
  await Promise.any(cluster.members.map((member) => member.call('maintenance/transfer-leadership', { targetID })));
  await leader.put('acknowledged');
  return [leader, ...others];
}

async function force(member: LoopbackMember) {
  member.start('--force-new-cluster', '--heartbeat-interval=20', '--election-timeout=200');
  await member.serves();
  await member.put('~after');
  expect((await member.call('cluster/member/list')).members).toHaveLength(1);
  return (await member.keys()).slice(0, -1);
}

function walTail(member: LoopbackMember) {
  const path = `${member.paths.walDir}/${newest(member.paths.walDir, '.wal')}`;
  const bytes = readFileSync(path);
  const reader = new FrameReader(null, () => undefined);
  reader.push(bytes);
  return { path, bytes, offset: reader.offset, crc: reader.crc! };
}

for (const version of ['3.4', '3.5'] as const) {
  const test = base.extend<{ cluster: LoopbackCluster }>({
    // eslint-disable-next-line no-empty-pattern
    cluster: async ({}, use) => {
      const cluster = new LoopbackCluster(`${await etcdLayer(version)}/usr/local/bin`);
      await use(cluster);
      await cluster.down();
    },
  });

  test.describe(`the disk of etcd ${version}`, () => {
    test('reads as etcd reports itself, and keeps a tail that ends in a torn write', async ({ cluster }) => {
      cluster.ownWalDir = true;
      cluster.flags = ['--snapshot-count=20'];
      const [leader, ...others] = await patientLeader(cluster);
      for (let key = 0; key < 30; key++) await leader.put('acknowledged', randomBytes(3000));
      const { header, members } = await leader.call('cluster/member/list');
      const status = await leader.call('maintenance/status');
      const identity = { clusterId: hex(header.cluster_id), memberId: hex(header.member_id) };
      const expected = members.map(({ ID, name, peerURLs, clientURLs }) => ({
        ...{ id: hex(ID), name, peerUrls: peerURLs, clientUrls: clientURLs, isLearner: false },
      }));
      await expect
        .poll(() => readDisk(machine, leader.paths))
        .toMatchObject({
          membership: { ...identity, members: expected },
          lastEntry: { term: Number(status.raftTerm), index: Number(status.raftIndex) },
          revision: Number(status.header.revision),
          damage: null,
        });
      expect(await readIdentity(machine, leader.paths)).toEqual(identity);

      for (const other of others) await other.kill();
      await strand(leader, () => leader.put('tail'));
      await strand(leader, () => leader.put('torn', randomBytes(3000)));
      await leader.kill();
      const { path, bytes, offset } = walTail(leader);
      writeFileSync(path, bytes.fill(0, offset - 2048, offset - 1024));
      const { lastEntry, committedBefore } = await commitTail(machine, leader.paths);
      expect(lastEntry.index).toBe(Number(status.raftIndex) + 1);
      expect(committedBefore).toBeLessThan(lastEntry.index);
      expect(await force(leader)).toEqual(['acknowledged', 'tail']);
    });

    test('entries that a later leader overwrote stay gone', { tag: '@long' }, async ({ cluster }) => {
      const [leader, ...others] = await patientLeader(cluster);
      for (const other of others) await other.kill();
      for (let key = 0; key < 8; key++) await strand(leader, () => leader.put(`stale${key}`));
      await leader.kill();
      for (const other of others) other.start();
      await others[0].serves();
      await others[0].put('fresh');
      leader.start();
      await leader.serves();
      for (const member of cluster.members) await member.kill();
      await commitTail(machine, leader.paths);
      expect(await force(leader)).toEqual(['acknowledged', 'fresh']);
    });

    test('several segments are read while the member writes them', { tag: '@long' }, async ({ cluster }) => {
      cluster.flags = ['--snapshot-count=90'];
      const [member] = await cluster.start(1);
      let writing = true;
      const writes = (async () => {
        for (let key = 0; key < 150; key++) await member.put(`key${key}`, randomBytes(1_000_000));
        writing = false;
      })();
      while (writing) expect((await readDisk(machine, member.paths)).damage).toBeNull();
      await writes;
      await member.kill();
      expect(newest(member.paths.walDir, '.wal')).toMatch(/^0+2-/);
      await commitTail(machine, member.paths);
      expect(await force(member)).toHaveLength(150);
    });

    for (const change of ['adds a voter', 'adds a learner', 'removes another', 'removes the survivor']) {
      test(`a tail that ${change} can be forced`, { tag: '@long' }, async ({ cluster }) => {
        const [leader, ...others] = await patientLeader(cluster);
        const ID = await idOf(change === 'removes another' ? others[0] : leader);
        for (const other of others) await other.kill();
        await strand(leader, () => leader.put('tail'));
        const added = { peerURLs: ['http://127.0.0.1:12999'], isLearner: change === 'adds a learner' };
        await strand(leader, () =>
          change.startsWith('adds')
            ? leader.call('cluster/member/add', added)
            : leader.call('cluster/member/remove', { ID }),
        );
        await leader.kill();
        await commitTail(machine, leader.paths);
        expect(await force(leader)).toEqual(['acknowledged', 'tail']);
      });
    }

    test('a learner is refused, and forced once its tail promotes it', { tag: '@long' }, async ({ cluster }) => {
      const [voter] = await cluster.start(1);
      await voter.put('acknowledged');
      const learner = cluster.add();
      const { member } = await voter.call('cluster/member/add', { peerURLs: [learner.peerUrl], isLearner: true });
      learner.start('--initial-cluster-state=existing');
      await until('the learner to serve', async () => !!(await idOf(learner)));
      await learner.kill();
      await voter.kill();
      await expect(commitTail(machine, learner.paths)).rejects.toThrow('is a learner');

      const { term, index } = (await readDisk(machine, learner.paths)).lastEntry!;
      const context = Buffer.from(`{"id":${member.ID},"isPromote":true}`);
      const entry = encode({ 1: 1, 2: term, 3: index + 1, 4: encode({ 2: 0, 3: BigInt(member.ID), 4: context }) });
      const { path, offset, crc } = walTail(learner);
      truncateSync(path, offset);
      writeFileSync(path, encodeFrame(RecordType.entry, entry, crc), { flag: 'a' });
      await commitTail(machine, learner.paths);
      expect(await force(learner)).toEqual(['acknowledged']);
    });

    test("a leader's snapshot past the last entry is kept", { tag: '@long' }, async ({ cluster }) => {
      cluster.flags = ['--snapshot-count=1'];
      const [leader, follower, third] = await patientLeader(cluster);
      await follower.kill();
      const from = `${leader.paths.dataDir}/member/snap`;
      const numbers = () => newest(from, '.snap').slice(0, -5).split('-');
      await leader.put('missed');
      await until('a snapshot of the whole log', async () => {
        await leader.put('missed');
        const index = await lastIndex(leader);
        return parseInt(numbers()[1], 16) === index;
      });
      await third.kill();
      const { revision } = (await leader.call('maintenance/status')).header;
      await expect.poll(async () => (await readDisk(machine, leader.paths)).revision).toBe(Number(revision));
      await leader.kill();

      // What a follower has on its disk if it dies right after it saved the marker.
      const to = `${follower.paths.dataDir}/member/snap`;
      const [term, index] = numbers().map((part) => parseInt(part, 16));
      copyFileSync(`${from}/db`, `${to}/${numbers()[1]}.snap.db`);
      copyFileSync(`${from}/${newest(from, '.snap')}`, `${to}/${newest(from, '.snap')}`);
      const { path, offset, crc } = walTail(follower);
      truncateSync(path, offset);
      writeFileSync(path, encodeFrame(RecordType.snapshot, encode({ 1: index, 2: term }), crc), { flag: 'a' });
      expect((await commitTail(machine, follower.paths)).lastEntry).toEqual({ term, index });
      expect(await force(follower)).toEqual(['acknowledged', 'missed']);
    });
  });
}
