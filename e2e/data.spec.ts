// No copy of the data is passed over, changed or dropped in silence.
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, keysOn, statusOf, expectUndone, test, YES } from './support/fixtures';
import { steer } from './support/steer';

const ACCEPT = ['--accept-data-loss', ...YES];
const ALONE = ['--remove', 'n2', '--remove', 'n3', '--confirm-off'];
const BACKUP = '/var/backups/nightly.db';
const DATABASE = '/var/lib/etcd/member/snap/db';
/** Kubespray's timers would only make these tests wait. */
const QUICK = { settings: { ETCD_HEARTBEAT_INTERVAL: '100', ETCD_ELECTION_TIMEOUT: '1000' } };

const revisionOn = async (etcd, host): Promise<number> =>
  JSON.parse(await etcd.etcdctl(host, ['get', 'x', '--consistency=s', '-w', 'json'])).header.revision;
const kill = (host) => host.run(sh`systemctl kill -s KILL etcd || true; systemctl stop etcd`);
const wipe = (host) => kill(host).then(() => host.run(sh`rm -rf /var/lib/etcd/*`));
const damageLog = (host) =>
  host.run(sh`printf 8damaged | dd of="$(ls /var/lib/etcd/member/wal/*.wal)" bs=1 seek=3001 conv=notrunc`);

/** n3 is intact and lacks 30 writes. n1 and n2 have them, in whole databases beside damaged logs. */
async function leaveNewerDatabases({ etcd, member }) {
  await etcd.stop(member(3));
  const older = new Map<string, string>(etcd.keys);
  for (let write = 0; write < 30; write++) await etcd.write(1, [member(1), member(2)]);
  for (const host of [member(2), member(1)]) await etcd.stop(host).then(() => damageLog(host));
  return older;
}

test("a damaged member's newer database is used, and not an intact older log", async ({ startDrill }) => {
  const drill = await startDrill('healthy', QUICK);
  const { etcd, requorum } = drill;
  await leaveNewerDatabases(drill);
  const unaccepted = await requorum(['recover', ...YES]);
  expect([unaccepted.code, unaccepted.stderr]).toEqual([3, expect.stringContaining('--accept-data-loss')]);
  const { loss } = await expectOutcome(requorum(['recover', ...ACCEPT]));
  await expectHealthy(etcd, etcd.members);
  expect(loss.droppedRevisions).toBe(0);
});

test('keeping the older log is a stated loss, the revision rises, and what was set aside is offered later', async ({
  startDrill,
}) => {
  const drill = await startDrill('healthy', QUICK);
  const { etcd, member, requorum } = drill;
  const older = await leaveNewerDatabases(drill);
  const { choicesNeeded, risks } = (await requorum(['plan', '--keep', 'n3', '--json'])).json();
  expect(choicesNeeded).toMatchObject([{ kind: 'accept-data-loss' }]);
  expect(risks.join()).toContain(`--snapshot n1:${DATABASE}`);
  const { run, loss } = await expectOutcome(requorum(['recover', '--keep', 'n3', ...ACCEPT]));
  expect(loss.droppedRevisions).toBe(30);
  await expectHealthy(etcd, etcd.members, older);
  expect(await revisionOn(etcd, member(1))).toBeGreaterThan(loss.stopped[0].revision);

  await Promise.all(etcd.members.map(wipe));
  const [best] = (await requorum(['plan', '--json'])).json().choicesNeeded[0].backups;
  expect(best.place.path).toBe(`/var/lib/requorum/${run}/etcd-main/original/member/snap/db`);
  await expectOutcome(requorum(['recover', '--snapshot', `${best.place.host}:${best.place.path}`, ...ACCEPT]));
  await expectHealthy(etcd, etcd.members);
});

for (const [folder, target] of [
  ['member/wal', '/srv/fast/wal'],
  ['member', '../../../srv/fast/member'],
]) {
  test(`an original whose ${folder} is a link is never changed, and undo brings it back`, async ({ startDrill }) => {
    const { etcd, member, requorum } = await startDrill('quorum-lost', { ...QUICK, spares: 0 });
    await kill(member(1));
    await member(1).run(sh`mkdir /srv/fast; cd /var/lib/etcd; mv ${folder} /srv/fast/; ln -s ${target} ${folder}`);
    const checksums = (path) => member(1).run(sh`find -L ${path} -type f -exec cksum {} + | sort`);
    const before = await Promise.all(['/srv/fast', '/var/lib/etcd'].map(checksums));

    const { backups } = await expectOutcome(requorum(['recover', ...ALONE, ...YES]));
    expect(await keysOn(etcd, member(1))).toEqual(etcd.keys);
    expect(await checksums('/srv/fast')).toBe(before[0]);
    expect(backups.map(({ path }) => path)).toContain(`/srv/fast/${folder.split('/').pop()}`);
    await expectUndone(requorum(['undo', ...YES]));
    expect(await checksums('/var/lib/etcd')).toBe(before[1]);
  });
}

test('a mount inside the data is refused before any change, and the advice works', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('quorum-lost', { ...QUICK, spares: 0 });
  const wal = '/var/lib/etcd/member/wal';
  await kill(member(1));
  await member(1).run(sh`mv ${wal} /srv/wal; mkdir ${wal}; mount --bind /srv/wal ${wal}`);
  const refused = await requorum(['recover', ...ALONE, ...YES]);
  expect([refused.code, refused.stderr]).toEqual([3, expect.stringContaining(`${wal} on n1 is a mount point`)]);
  await member(1).run(sh`umount ${wal}; rmdir ${wal}; ln -s /srv/wal ${wal}`);
  await expectOutcome(requorum(['recover', ...ALONE, ...YES]));
  await expectHealthy(etcd, [member(1)]);
});

test('a trial reaches only its own etcd, and the report has the loss as it was when the members stopped', async ({
  startDrill,
}) => {
  const drill = await startDrill('healthy', QUICK);
  const { etcd, member, requorum } = drill;
  const relayFrom = (port) =>
    member(1).run(sh`
      systemd-run -q -u relay-${port} etcd gateway start --endpoints=127.0.0.1:2379 --listen-addr=127.0.0.1:${port}
      until ss -ltn | grep -q :${port}; do sleep 0.05; done`);
  await relayFrom(23790);
  await etcd.etcdctl(member(1), ['snapshot', 'save', BACKUP]);
  const [keys, saved] = [new Map(etcd.keys), await revisionOn(etcd, member(1))];
  const put = async (count: number) => {
    for (let at = 0; at < count; at++) await etcd.gateway.put(member(1), [['/later', String(at)]]);
  };
  await put(3);

  const choices = { gone: [], snapshot: { host: 'n1', path: BACKUP }, acceptDataLoss: true };
  // The live cluster answers on the very port that the trial would use.
  const blocked = await steer(drill, choices, async ({ step }, { steps }) => {
    if (step !== 'etcd/stage-restore') return;
    const { commands } = steps.find(({ id }) => id === step);
    await relayFrom(/listen-client-urls=https:..127.0.0.1:(\d+)/.exec(commands.join())![1]);
  });
  expect(blocked).toMatchObject({
    outcome: 'refused',
    problem: { message: expect.stringContaining('already in use') },
  });

  const { run, outcome } = await steer(drill, choices, async ({ step }) => {
    if (step !== 'etcd/stop/n1') return;
    // The trial has written to its own data, and compacted it.
    expect(await revisionOn(etcd, member(1))).toBe(saved + 3);
    expect(await etcd.etcdctl(member(1), ['get', '/drill/1', `--rev=${saved}`])).toContain('value 1');
    await put(30);
  });
  expect(outcome).toBe('recovered');
  expect(await keysOn(etcd, member(3))).toEqual(keys);
  expect((await requorum(['report', run, '--json'])).json().loss).toMatchObject({ kept: saved, droppedRevisions: 33 });
  expect((await requorum(['report', run])).stdout).toContain('33 revisions dropped');
  expect((await expectUndone(requorum(['undo', ...YES]))).loss).toBeNull();
});

test('the revision never falls, even when the same file is restored twice with nothing left in between', async ({
  startDrill,
}) => {
  const { etcd, member, requorum } = await startDrill('healthy', { ...QUICK, members: 1 });
  await etcd.etcdctl(member(1), ['snapshot', 'save', BACKUP]);
  const restore = async () => {
    await wipe(member(1));
    await member(1).run(sh`rm -rf /var/lib/requorum`);
    await expectOutcome(requorum(['recover', '--snapshot', `n1:${BACKUP}`, ...ACCEPT]));
  };
  await restore();
  await etcd.write(500);
  const reached = await revisionOn(etcd, member(1));
  await restore();
  expect(await revisionOn(etcd, member(1))).toBeGreaterThan(reached);
});

test('a rebuild that breaks off leaves no setting and no timer behind', async ({ startDrill }) => {
  const drill = await startDrill('quorum-lost');
  const gone = [2, 3].map((place) => ({ host: `n${place}`, replacement: `n${place + 2}` }));
  const { outcome } = await steer(drill, { gone, confirmOff: true }, ({ step }) =>
    step === 'etcd/join/n4/add' ? { kind: 'stop' } : undefined,
  );
  expect(outcome).toBe('partial');
  const left = await drill.member(1).run(sh`tr '\\0' '\\n' </proc/$(pidof etcd)/environ; systemctl list-timers --all`);
  expect(left).toContain('ETCD_ELECTION_TIMEOUT=5000');
  expect(left).not.toMatch(/STRICT|requorum/i);
});

test('a gone host that now serves another cluster is left alone, though no old ID is known', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy', QUICK);
  await etcd.etcdctl(member(1), ['snapshot', 'save', BACKUP]);
  await Promise.all([wipe(member(1)), member(2).powerOff(), member(3).powerOff()]);
  await expectOutcome(requorum(['recover', ...ALONE, '--snapshot', `n1:${BACKUP}`, ...ACCEPT]));

  await member(3).powerOn();
  await wipe(member(3));
  await member(3).run(sh`
    sed -i /ETCD_INITIAL_CLUSTER/d /etc/etcd.env
    echo ETCD_INITIAL_CLUSTER=etcd3=https://${member(3).address}:2380 >>/etc/etcd.env; systemctl start etcd`);
  await etcd.etcdctl(member(3), ['put', '/theirs', 'kept']);
  await member(2).powerOn();
  const report = (await requorum(['resume', ...YES])).json();
  expect([statusOf(report, 'etcd/retire/n2'), statusOf(report, 'etcd/retire/n3')]).toEqual(['done', 'failed']);
  expect(await etcd.etcdctl(member(3), ['get', '/theirs'])).toContain('kept');
});

test('undo refuses to drop a write that lies on held, crashed or unreadable members', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('quorum-lost', { ...QUICK, spares: 0 });
  await expectOutcome(requorum(['recover', ...ALONE, ...YES]));
  const host = member(1);
  const expectRefusal = async (words: string) => {
    const { code, stderr } = await requorum(['undo', ...YES]);
    expect([code, stderr]).toEqual([3, expect.stringContaining(words)]);
  };
  // With the database from before it, the write is only in the log, as after a crash.
  await etcd.stop(host);
  await host.run(sh`cp ${DATABASE} /root/db; systemctl start etcd`);
  await etcd.write(1, [host]);
  await kill(host);
  await host.run(sh`cp /root/db ${DATABASE}`);
  await expectRefusal('1 newer write');

  await host.run(sh`dd if=/dev/zero of=${DATABASE} bs=4096 count=2 conv=notrunc`);
  await expectRefusal('The revision on n1 cannot be read');

  // As an undo leaves it that died once it had stopped the members.
  await host.run(sh`cp /root/db ${DATABASE}`);
  await host.write('/etc/systemd/system/etcd.service.d/requorum-hold.conf', '');
  await expectRefusal('1 newer write');
});

test('a serving member is stopped cleanly', async ({ startDrill, startWriter }) => {
  // Of several that stop at once, the last can hang on a write that has lost its quorum.
  const { etcd, member, requorum } = await startDrill('healthy', { ...QUICK, members: 1 });
  const host = member(1);
  await etcd.etcdctl(host, ['snapshot', 'save', BACKUP]);
  // It is slow to stop, as one under load is.
  await host.write('/etc/systemd/system/etcd.service.d/slow.conf', '[Service]\nExecStop=/bin/sleep 0.3\n');
  await host.run(sh`systemctl daemon-reload`);
  const writer = startWriter(etcd, [host], 0);
  const pid = (await host.run(sh`pidof etcd`)).trim();
  await expectOutcome(requorum(['recover', '--snapshot', `n1:${BACKUP}`, ...ACCEPT]));
  await writer.stop();
  expect(await host.run(sh`journalctl -o cat _PID=${pid}`)).toContain('"msg":"closed etcd server"');
});

test('the newer database of a member that is to leave is offered, and restores @long', async ({ startDrill }) => {
  const drill = await startDrill('healthy', QUICK);
  const { etcd, member, requorum } = drill;
  await leaveNewerDatabases(drill);
  const gone = ['--remove', 'n1', '--remove', 'n2'];
  expect((await requorum(['plan', ...gone])).stdout).toContain(`--snapshot n1:${DATABASE}`);
  await expectOutcome(requorum(['recover', ...gone, '--snapshot', `n1:${DATABASE}`, ...ACCEPT]));
  await expectHealthy(etcd, [member(3)]);
});

test('a newer gzipped backup is read and named, and an older one asks for nothing @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy', QUICK);
  const save = (host) => etcd.etcdctl(host, ['snapshot', 'save', BACKUP]).then(() => host.run(sh`gzip ${BACKUP}`));
  await save(member(2));
  await etcd.stop(member(3));
  await etcd.write(30, [member(1), member(2)]);
  await save(member(1));
  await member(1).run(sh`touch -d '1 hour ago' ${BACKUP}.gz; rm -r /var/backups/etcd-*`);
  await Promise.all([wipe(member(1)), wipe(member(2))]);
  const refused = await requorum(['recover', ...YES]);
  expect([refused.code, refused.stderr]).toEqual([3, expect.stringContaining(`behind the backup n1:${BACKUP}.gz`)]);
  await member(1).run(sh`rm ${BACKUP}.gz`);
  await expectOutcome(requorum(['recover', ...YES]));
});

test('a rebuild stops where its log turns out to be behind a backup, and the advice works @long', async ({
  startDrill,
}) => {
  const { etcd, member, requorum } = await startDrill('healthy', QUICK);
  await etcd.stop(member(3));
  await member(3).run(sh`cp ${DATABASE} /root/db; systemctl start etcd`);
  // These might have raised the revision, as far as the log shows.
  for (let at = 0; at < 3; at++) await etcd.etcdctl(member(3), ['del', '/nothing']);
  await etcd.stop(member(3));
  await member(3).run(sh`cp /root/db ${DATABASE}`);
  await etcd.write(30, [member(1), member(2)]);
  await etcd.etcdctl(member(1), ['snapshot', 'save', BACKUP]);
  await Promise.all([wipe(member(1)), wipe(member(2))]);
  const stopped = await requorum(['recover', ...YES]);
  expect([statusOf(stopped.json(), 'etcd/swap'), stopped.stderr]).toEqual([
    'not-started',
    expect.stringContaining(`--snapshot n1:${BACKUP}`),
  ]);
  await expectOutcome(requorum(['recover', '--snapshot', `n1:${BACKUP}`, ...ACCEPT]));
  await expectHealthy(etcd, etcd.members);
});

test('a quorum of disks that were set back is not simply started @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy', QUICK);
  await etcd.stop(member(1));
  await member(1).run(sh`cp -a /var/lib/etcd/member /root/; systemctl start etcd`);
  const older = new Map(etcd.keys);
  await etcd.stop(member(3));
  for (let write = 0; write < 30; write++) await etcd.write(1, [member(2), member(1)]);
  const reached = await revisionOn(etcd, member(2));
  for (const host of [member(1), member(2)]) await etcd.stop(host);
  await member(1).run(sh`rm -r /var/lib/etcd/member; mv /root/member /var/lib/etcd/`);
  await member(2).run(sh`dd if=/dev/zero of=${DATABASE} bs=4096 count=2 conv=notrunc`);
  const refused = await requorum(['recover', ...YES]);
  expect([refused.code, refused.stderr]).toEqual([3, expect.stringContaining('is behind n2')]);
  await expectOutcome(requorum(['recover', ...ACCEPT]));
  await expectHealthy(etcd, etcd.members, older);
  expect(await revisionOn(etcd, member(1))).toBeGreaterThan(reached);
});

test('a WAL directory of its own inside the data is rebuilt, and undone @long', async ({ startDrill }) => {
  const walDirectory = '/var/lib/etcd/member/log';
  const { etcd, member, requorum } = await startDrill('quorum-lost', { ...QUICK, spares: 0, walDirectory });
  await kill(member(1));
  const checksums = () => member(1).run(sh`find /var/lib/etcd -type f -exec cksum {} + | sort`);
  const before = await checksums();
  await expectOutcome(requorum(['recover', ...ALONE, ...YES]));
  expect(await keysOn(etcd, member(1))).toEqual(etcd.keys);
  await expectUndone(requorum(['undo', ...YES]));
  expect(await checksums()).toBe(before);
});
