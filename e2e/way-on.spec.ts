import { readFileSync, writeFileSync } from 'node:fs';
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, keysOn, membersOf, test, YES } from './support/fixtures';
import { breakOff } from './support/steer';

const BOTH = {
  gone: ['n2=n4', 'n3=n5'].map((pair) => ({ host: pair.slice(0, 2), replacement: pair.slice(3) })),
  confirmOff: true,
};
const SNAPSHOT = { host: 'n1', path: '/root/snapshot.db' };
const RESTORE = { gone: [], snapshot: SNAPSHOT, acceptDataLoss: true };

const problemsOf = async (requorum) =>
  (await requorum(['diagnose', '--json'])).json().findings.filter(({ severity }) => severity !== 'warning');
const problemIds = async (requorum) => (await problemsOf(requorum)).map(({ id }) => id);
const planOf = async (requorum, ...flags) => (await requorum(['plan', '--json', ...flags])).json();

/** Whoever comes next has no journal: `breakOff` keeps it elsewhere. */
async function expectFinished({ etcd, lab, requorum }, flags: string[], hosts: string[], keys = etcd.keys) {
  const report = await expectOutcome(requorum(['recover', ...flags, ...YES]));
  await expectHealthy(
    etcd,
    hosts.map((name) => lab.host(name)),
    keys,
  );
  expect(await problemsOf(requorum)).toEqual([]);
  return report;
}

async function saveThenWrite({ etcd, member }) {
  await etcd.etcdctl(member(1), ['snapshot', 'save', SNAPSHOT.path]);
  const saved = new Map(etcd.keys);
  await etcd.write(10);
  return saved;
}

test('a colleague finishes a rebuild whose first spare died as a learner, on the spare that it had half prepared', async ({
  startDrill,
}) => {
  const drill = await startDrill('quorum-lost');
  // Going straight through, both spares are prepared by the time that the first is promoted.
  const killed = drill.requorum(['recover', '--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off', ...YES], {
    REQUORUM_HOME: test.info().outputPath('colleague'),
  });
  await drill.lab.host('n4').block({ ports: [2380] });
  await drill.member(1).block({ from: [drill.lab.host('n4')] });
  await expect.poll(() => drill.lab.host('n4').run(sh`pgrep -x etcd || true`)).not.toBe('');
  await expect.poll(() => drill.lab.host('n5').run(sh`systemctl is-enabled etcd || true`)).toBe('enabled\n');
  killed.child.kill('SIGKILL');
  await killed;
  await drill.lab.host('n5').run(sh`rm -f /usr/local/bin/etcdctl`);
  await drill.lab.host('n4').powerOff();
  expect((await problemsOf(drill.requorum))[0]).toMatchObject({ id: 'unfinished-run' });
  expect((await planOf(drill.requorum)).choicesNeeded).toMatchObject([{ host: 'n2', recommended: null }]);
  await expectFinished(drill, ['--remove', 'n2'], ['n1', 'n5']);
});

test('a rebuild that stopped at one voter is finished with no choice to make @long', async ({ startDrill }) => {
  const drill = await startDrill('quorum-lost');
  await breakOff(drill, BOTH, 'etcd/join/n4/add');
  const [finding] = await problemsOf(drill.requorum);
  expect(finding.evidence.map(({ text }) => text)).toContain('n4 and n5 have yet to join.');
  await expectFinished(drill, [], ['n1', 'n4', 'n5']);
  expect(await drill.member(1).run(sh`grep INITIAL_CLUSTER= /etc/etcd.env; ls /etc/ssl/etcd/ssl`)).not.toMatch(
    /etcd2|-n2/,
  );
});

test('the replacements of an unfinished run can be changed @long', async ({ startDrill }) => {
  const drill = await startDrill('quorum-lost', { spares: 3 });
  await breakOff(drill, BOTH, 'etcd/join/n4/start');
  await drill.lab.host('n4').powerOff();
  expect((await planOf(drill.requorum)).choicesNeeded).toMatchObject([{ host: 'n2', recommended: 'n6' }]);
  await expectFinished(drill, ['--replace', 'n2=n6'], ['n1', 'n5', 'n6']);
});

test('a spare that dies as the second voter leads to another rebuild @long', async ({ startDrill }) => {
  const drill = await startDrill('quorum-lost', { spares: 3 });
  await breakOff(drill, BOTH, 'etcd/join/n5/add');
  await drill.lab.host('n4').powerOff();
  await expectFinished(drill, ['--replace', 'n4=n6'], ['n1', 'n5', 'n6']);
});

test('members that a restore had stopped are started on their own data, though one has died since', async ({
  startDrill,
}) => {
  const drill = await startDrill('healthy');
  await saveThenWrite(drill);
  await breakOff(drill, RESTORE, 'etcd/swap');
  await drill.member(3).powerOff();
  expect((await problemsOf(drill.requorum))[0].repair).toContain(
    'To finish the restore, choose n1:/root/snapshot.db again.',
  );
  await expectFinished(drill, ['--remove', 'n3'], ['n1', 'n2']);
});

for (const step of ['etcd/start/n1', 'etcd/join/n2/configure', 'etcd/join/n3/add']) {
  test(`a restore that broke off before ${step} is finished @long`, async ({ startDrill }) => {
    const drill = await startDrill('healthy');
    const saved = await saveThenWrite(drill);
    await breakOff(drill, RESTORE, step);
    expect(await problemIds(drill.requorum)).toEqual(['unfinished-run']);
    await expectFinished(drill, [], ['n1', 'n2', 'n3'], saved);
    expect((await keysOn(drill.etcd, drill.member(3))).size).toBe(saved.size);
  });
}

test('a restore that serves already is taken back, by keeping the old data @long', async ({ startDrill }) => {
  const drill = await startDrill('healthy');
  await saveThenWrite(drill);
  await breakOff(drill, RESTORE, 'etcd/join/n2/configure');
  expect((await problemsOf(drill.requorum))[0].repair).toContain('keep that of n2');
  expect((await planOf(drill.requorum, '--keep', 'n2')).choicesNeeded).toMatchObject([{ kind: 'accept-data-loss' }]);
  await expectFinished(drill, ['--keep', 'n2', '--accept-data-loss'], ['n1', 'n2', 'n3']);
});

test('held members are not simply started while the host that took new data is out of sight @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('healthy');
  await saveThenWrite(drill);
  await breakOff(drill, RESTORE, 'etcd/set-aside/n2');
  await drill.member(1).powerOff();
  const plan = await planOf(drill.requorum);
  expect([plan.strategy, plan.choicesNeeded.map(({ kind }) => kind)]).toEqual([
    'rebuild',
    ['gone', 'confirm-off', 'accept-data-loss'],
  ]);
  await expectFinished(drill, ['--remove', 'n1', '--confirm-off', '--accept-data-loss'], ['n2', 'n3']);
});

test('data that a swap had moved out, with none moved in, is put back @long', async ({ startDrill }) => {
  const drill = await startDrill('quorum-lost');
  const { plan } = await breakOff(drill, BOTH, 'etcd/swap');
  const original = `${plan.asideFolder}/etcd-main/original`;
  await drill.member(1).run(sh`mkdir ${original}; mv /var/lib/etcd/member ${original}/; : >${original}.moved`);
  await expectFinished(drill, ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'], ['n1', 'n4', 'n5']);
});

test('a read-only disk is named, and a swap that it failed goes on once it is writable @long', async ({
  startDrill,
  home,
}) => {
  const drill = await startDrill('quorum-lost');
  const { run } = await breakOff(drill, BOTH, 'etcd/swap', home);
  await drill.member(1).run(sh`mount --bind /var/lib/etcd /var/lib/etcd; mount -o remount,ro,bind /var/lib/etcd`);
  expect(await problemIds(drill.requorum)).toContain('disk-read-only');
  const failed = (await drill.requorum(['resume', run, ...YES])).json();
  expect(failed.problem.message).toContain('/var/lib/etcd is read-only');
  await drill.member(1).run(sh`mount -o remount,rw,bind /var/lib/etcd`);
  await expectOutcome(drill.requorum(['resume', run, ...YES]));
  await expectHealthy(drill.etcd, [drill.member(1), ...drill.spares]);
});

test('a host that returns after the inventory dropped it, and after a later run, is fenced by a plain recover @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('one-lost', { spares: 3 });
  const { connect, member, requorum } = drill;
  await expectFinished(drill, ['--replace', 'n3=n4'], ['n1', 'n2', 'n4']);
  writeFileSync(connect.inventory, readFileSync(connect.inventory, 'utf8').replace(/^n3\b.*\n/gm, ''));
  await expectFinished(drill, ['--add', 'n5', '--add', 'n6'], ['n1', 'n2', 'n4', 'n5', 'n6']);
  await member(3).powerOn();
  await expect.poll(() => problemsOf(requorum)).toMatchObject([{ id: 'leftover-data', hosts: ['n3'] }]);
  await expectFinished(drill, [], ['n1', 'n2', 'n4', 'n5', 'n6']);
  expect(await member(3).run(sh`pgrep -x etcd || ls /var/lib/etcd`)).toBe('');
  expect((await requorum(['diagnose', '--json'])).json().hosts.map(({ name }) => name)).not.toContain('n3');
});

test('a frozen member is named as hung, and restarted', async ({ startDrill, startWriter }) => {
  const drill = await startDrill('member-hung');
  const { findings, clusters } = (await drill.requorum(['diagnose', '--json'])).json();
  expect([findings[0].id, findings[0].hosts, clusters[0].votersUp]).toEqual(['member-hung', ['n3'], 2]);
  const writer = startWriter(drill.etcd, [drill.member(1)]);
  await expectFinished(drill, [], ['n1', 'n2', 'n3']);
  expect((await writer.stop()).failed).toBe(0);
});

test('a mistyped peer URL is mended, and is not taken for a blocked port @long', async ({ startDrill }) => {
  const drill = await startDrill('wrong-peer-url');
  expect(await problemIds(drill.requorum)).toEqual(['wrong-peer-url']);
  await expectFinished(drill, [], ['n1', 'n2', 'n3']);
});

for (const keep of ['n1', 'n2']) {
  test(`after a restore by hand that left its peer URL at localhost, ${keep} is kept and the others rejoin @long`, async ({
    startDrill,
  }) => {
    const drill = await startDrill('restored-by-hand');
    expect(await problemIds(drill.requorum)).toEqual(['split-cluster', 'wrong-peer-url']);
    await expectFinished(drill, ['--keep', keep, '--accept-data-loss'], ['n1', 'n2', 'n3']);
  });
}

test('the database of a removed member is offered when the others are lost @long', async ({ startDrill }) => {
  const drill = await startDrill('healthy', { spares: 2 });
  const { etcd, member, requorum } = drill;
  const { id } = (await membersOf(etcd, member(1))).find(({ name }) => name === 'etcd3');
  await expect(() => etcd.etcdctl(member(1), ['member', 'remove', id])).toPass();
  await expect
    .poll(() => member(3).run(sh`journalctl -u etcd | grep -c 'permanently removed\\|has been removed' || true`))
    .not.toBe('0\n');
  await etcd.stop(member(3));
  await Promise.all([member(1).powerOff(), member(2).powerOff()]);
  expect((await requorum(['diagnose', '--json'])).json().headline).toContain('2 copies of the data to restore from');
  await expectFinished(
    drill,
    ['--replace', 'n1=n4', '--replace', 'n2=n5', '--confirm-off', '--accept-data-loss'],
    ['n3', 'n4', 'n5'],
  );
});

test('what an earlier run set aside is ranked with the other copies, in the headline too @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('quorum-lost');
  const { member, requorum } = drill;
  const { run } = await expectFinished(drill, ['--remove', 'n2', '--remove', 'n3', '--confirm-off'], ['n1']);
  await member(1).run(sh`systemctl stop etcd; rm -r /var/lib/etcd/member`);
  expect((await requorum(['diagnose', '--json'])).json().headline).toContain('2 copies of the data to restore from');
  const path = `/var/lib/requorum/${run}/etcd-main/original/member/snap/db`;
  expect((await planOf(requorum)).choicesNeeded).toMatchObject([
    { kind: 'snapshot', backups: [{ place: { path } }, { kind: 'backup' }] },
  ]);
});

test("a member's data is found on a host that has lost its unit, wherever it lies @long", async ({ startDrill }) => {
  const { member, requorum } = await startDrill('member-down');
  await member(3).run(sh`mkdir -p /srv/a/b; mv /var/lib/etcd /srv/a/b/c; rm /etc/systemd/system/etcd.service`);
  expect(await problemsOf(requorum)).toMatchObject([
    { id: 'service-missing', evidence: [{ text: '/srv/a/b/c holds data.' }] },
  ]);
});

test('one member grows to three, and the leader is then swapped for a spare while writes go on', async ({
  startDrill,
  startWriter,
}) => {
  const drill = await startDrill('healthy', { members: 1, spares: 3 });
  await expectFinished(drill, ['--add', 'n2', '--add', 'n3'], ['n1', 'n2', 'n3']);
  const writer = startWriter(drill.etcd, drill.spares.slice(0, 2));
  await expectFinished(drill, ['--retire', 'n1', '--add', 'n4'], ['n2', 'n3', 'n4']);
  // etcd drops a write that is on its way while the lead changes hands.
  expect((await writer.stop()).failed).toBeLessThanOrEqual(1);
  expect(await drill.member(1).run(sh`pgrep -x etcd || ls /var/lib/etcd`)).toBe('');
});

test('the only member is swapped, by a run that breaks off before it leaves @long', async ({ startDrill }) => {
  const drill = await startDrill('healthy', { members: 1, spares: 1 });
  expect((await planOf(drill.requorum, '--retire', 'n1')).refusals).toEqual([
    'That would leave etcd with no member. Add a host too.',
  ]);
  await breakOff(drill, { gone: [], retire: ['n1'], add: ['n2'] }, 'etcd/remove/n1');
  expect((await planOf(drill.requorum)).risks).toContain(
    'The earlier run meant to retire n1. It stays, unless you retire it again.',
  );
  await expectFinished(drill, ['--retire', 'n1', '--add', 'n2'], ['n2']);
});
