import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { machine } from '../electron/drill/machine';
import { run, sh } from '../electron/host';
import {
  expect,
  expectHealthy,
  expectOutcome,
  fingerprint,
  keysOn,
  membersOf,
  expectUndone,
  test,
} from './support/fixtures';
import { expectControlPlane, KUBERNETES_TIMEOUT } from './support/kubernetes';

const ACCEPT = ['--accept-data-loss', '--yes', '--json'];
const BACKUP = '/var/backups/etcd-nightly/snapshot.db';

async function takeBackup(etcd, host) {
  await host.run(sh`mkdir -p /var/backups/etcd-nightly`);
  await etcd.etcdctl(host, ['snapshot', 'save', BACKUP]);
  return { bytes: readFileSync(host.root + BACKUP), keys: new Map<string, string>(etcd.keys) };
}

function saveLocally(name, bytes) {
  writeFileSync(test.info().outputPath(name), bytes);
  return `local:${test.info().outputPath(name)}`;
}

const headerOf = async (etcd, host) => JSON.parse(await etcd.etcdctl(host, ['get', 'x', '-w', 'json'])).header;
const kill = (host) =>
  host.run(sh`systemctl kill -s KILL etcd etcd-events 2>/dev/null || true; systemctl stop 'etcd*'`);
const wipe = async (host) => {
  await kill(host);
  await host.run(sh`rm -rf /var/lib/etcd/* /var/lib/etcd-events/* /var/lib/etcd-wal`);
};

test('bad files are refused and the last survivor stays untouched, and then its database serves', async ({
  startDrill,
}) => {
  const { lab, etcd, member, requorum } = await startDrill('healthy');
  const { bytes } = await takeBackup(etcd, member(1));
  await Promise.all([member(2).powerOff(), member(3).powerOff()]);
  await kill(member(1));
  const gone = ['--remove', 'n2', '--remove', 'n3', '--confirm-off'];
  const flipped = Buffer.from(bytes);
  flipped[bytes.indexOf('value 7')] ^= 1;
  await member(1).write('/root/half.db', bytes.subarray(0, bytes.length / 2));

  const before = await fingerprint(lab.hosts);
  for (const [place, reason] of [
    ['n1:/root/half.db', 'cut short'],
    [saveLocally('flipped.db', flipped), 'does not match its checksum'],
    [saveLocally('empty.db', ''), 'It is empty'],
  ]) {
    const result = await requorum(['recover', ...gone, '--snapshot', place, ...ACCEPT]);
    expect([result.code, result.json().outcome]).toEqual([3, 'refused']);
    expect(result.stdout).toContain(reason);
  }
  expect(await fingerprint(lab.hosts)).toEqual(before);

  // A log that is not understood is never forced. The database takes its place, but only with the operator's word.
  await member(1).run(sh`printf damage | dd of="$(ls /var/lib/etcd/member/wal/*.wal)" bs=1 seek=3001 conv=notrunc`);
  const plan = (await requorum(['plan', ...gone, '--json'])).json();
  expect(JSON.stringify(plan.choicesNeeded)).toMatch(/The log on n1 cannot be used.*--accept-data-loss/);
  await expectOutcome(requorum(['recover', ...gone, ...ACCEPT]));
  await expectHealthy(etcd, [member(1)]);
});

for (const version of ['3.4', '3.5'] as const) {
  test(`etcd ${version} comes back from a backup with every disk lost, and no watcher is misled`, async ({
    startDrill,
  }) => {
    const { etcd, member, requorum } = await startDrill('healthy', { version });
    const { bytes, keys } = await takeBackup(etcd, member(2));
    await etcd.write(30);
    const old = await headerOf(etcd, member(1));
    await Promise.all(etcd.members.map(wipe));

    const asked = (await requorum(['plan', '--json'])).json().choicesNeeded;
    const [newest, first] = asked.find(({ kind }) => kind === 'snapshot').backups;
    expect(newest).toMatchObject({ place: { host: 'n2', path: BACKUP }, revision: expect.any(Number) });
    expect(newest.keyCount).toBeGreaterThanOrEqual(keys.size);
    expect(first).toMatchObject({ revision: 1, keyCount: 0 });

    const place = version === '3.4' ? saveLocally('snapshot.gz', gzipSync(bytes)) : `n2:${BACKUP}`;
    await expectOutcome(requorum(['recover', '--snapshot', place, ...ACCEPT]));
    await expectHealthy(etcd, etcd.members, keys);
    for (const host of etcd.members) {
      const now = await headerOf(etcd, host);
      expect(now.cluster_id).not.toBe(old.cluster_id);
      expect(now.revision).toBeGreaterThan(old.revision + 1e9 - 1000);
      // Had the revision gone back, this watch would wait in silence and miss every event up to it.
      const watch = etcd.etcdctl(host, ['watch', '--prefix', '/', `--rev=${old.revision + 1}`]);
      await expect(watch).rejects.toThrow(/compacted|canceled/);
    }
  });
}

test(
  'a serving cluster goes back to a gzipped local file, and undo brings it forward',
  { tag: '@long' },
  async ({ startDrill }) => {
    const { etcd, member, requorum } = await startDrill('healthy');
    const { bytes, keys } = await takeBackup(etcd, member(1));
    await etcd.write(10);
    const choice = ['--snapshot', saveLocally("it's old.db.gz", gzipSync(bytes))];
    expect((await requorum(['recover', ...choice, '--yes'])).code).toBe(3);

    const { backups } = await expectOutcome(requorum(['recover', ...choice, ...ACCEPT]));
    expect(await keysOn(etcd, member(3))).toEqual(keys);
    expect(backups.map(({ what }) => what)).toContain('A snapshot from before the first change');
    await expectUndone(requorum(['undo', '--yes', '--json']));
    await etcd.gateway.caughtUp(etcd.members);
    await expectHealthy(etcd, etcd.members);
  },
);

test(
  'a full snapshot on another host loses its alarm, and replacements join',
  { tag: '@long' },
  async ({ startDrill }) => {
    const settings = { ETCD_QUOTA_BACKEND_BYTES: '4000000' };
    const options = { spares: 2, settings, walDirectory: '/var/lib/etcd-wal' };
    const { etcd, member, spares, requorum } = await startDrill('healthy', options);
    const fill = async () => {
      for (;;) await etcd.gateway.put(member(1), [['/churn', randomBytes(100_000).toString('hex')]]);
    };
    await expect(fill()).rejects.toThrow('space exceeded');
    const { bytes, keys } = await takeBackup(etcd, member(1));
    await spares[1].write('/root/backup.gz', gzipSync(bytes));
    await Promise.all([wipe(member(1)), member(2).powerOff(), member(3).powerOff()]);

    const gone = ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'];
    await expectOutcome(requorum(['recover', ...gone, '--snapshot', 'n5:/root/backup.gz', ...ACCEPT]));
    await expectHealthy(etcd, [member(1), ...spares], keys);
    expect(await etcd.etcdctl(member(1), ['alarm', 'list'])).toBe('');
  },
);

test('a raw database restores, and the events cluster starts empty', { tag: '@long' }, async ({ startDrill }) => {
  const { etcd, events, member, requorum } = await startDrill('healthy', { events: true });
  await takeBackup(etcd, member(1));
  await kill(member(1));
  const raw = saveLocally('copy', readFileSync(`${member(1).root}/var/lib/etcd/member/snap/db`));
  await Promise.all(etcd.members.map(wipe));
  await expectOutcome(requorum(['recover', '--snapshot', raw, ...ACCEPT]));
  await expectHealthy(etcd, etcd.members);
  await expectHealthy(events, etcd.members, new Map());
});

test('a learner as the only survivor gives its database', { tag: '@long' }, async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy');
  const { id, name, peerUrl } = (await membersOf(etcd, member(1))).find(({ address }) => address === member(3).address);
  await wipe(member(3));
  await expect(() => etcd.etcdctl(member(1), ['member', 'remove', id])).toPass();
  await expect(() => etcd.etcdctl(member(1), ['member', 'add', name, '--learner', `--peer-urls=${peerUrl}`])).toPass();
  await etcd.start(member(3));
  await expect(async () => expect(await keysOn(etcd, member(3))).toEqual(etcd.keys)).toPass();
  await Promise.all([member(1).powerOff(), member(2).powerOff()]);

  const gone = ['--remove', 'n1', '--remove', 'n2', '--confirm-off'];
  const { stdout, stderr } = await requorum(['plan', ...gone]);
  expect(stdout, stderr).toContain('n3 is a learner');
  await expectOutcome(requorum(['recover', ...gone, ...ACCEPT]));
  await expectHealthy(etcd, [member(3)]);
});

test('Kubernetes under kubeadm comes back with every disk lost', { tag: '@long' }, async ({ startDrill }) => {
  test.setTimeout(KUBERNETES_TIMEOUT);
  const drill = await startDrill('kubeadm-healthy');
  const { etcd, requorum } = drill;
  const { keys } = await takeBackup(etcd, etcd.members[1]);
  await drill.kubectl(sh`create configmap too-late`);
  await Promise.all(etcd.members.map((host) => host.run(sh`systemctl stop kubelet; pkill -KILL -x etcd`)));
  await Promise.all(etcd.members.map((host) => host.run(sh`rm -r /var/lib/etcd/member; systemctl start kubelet`)));
  // The first node's manifest starts a new, empty cluster.
  await expect(async () => expect(await membersOf(etcd, etcd.members[0])).toHaveLength(1)).toPass();

  await expectOutcome(requorum(['recover', '--snapshot', `n2:${BACKUP}`, ...ACCEPT]));
  await expectHealthy(etcd, etcd.members, keys);
  await expectControlPlane(drill, ['n1', 'n2', 'n3']);
  expect(await drill.kubectl(sh`get configmaps -o name`)).not.toContain('too-late');
});

for (const step of ['fetch-snapshot', 'stage-restore', 'swap']) {
  test(`a restore that is killed in ${step} resumes`, { tag: '@long' }, async ({ startDrill, home }) => {
    const { etcd, member, requorum } = await startDrill('healthy', { databaseMiB: 40 });
    const { bytes, keys } = await takeBackup(etcd, member(1));
    await Promise.all(etcd.members.map(wipe));
    const running = requorum(['recover', '--snapshot', saveLocally('snapshot.db', bytes), ...ACCEPT]);
    const started = sh`grep -rqs ${`"step-started".*"etcd/${step}"`} ${home}`;
    await run(machine, sh`until ${started}; do sleep 0.02; done`);
    running.child.kill('SIGKILL');
    await running;
    await expectOutcome(requorum(['resume', '--yes', '--json']));
    await expectHealthy(etcd, etcd.members, keys);
  });
}
