import { connectFlags } from '../electron/drill/scenario';
import { sh } from '../electron/host';
import { startScenario } from './support/drill-options';
import { expect, expectHealthy, expectOutcome, fingerprint, membersOf, statusOf, test, YES } from './support/fixtures';
import { quorumLostWithLog } from './support/long-log';
import { reinstall } from './support/reinstall';

const idsOf = (findings) => findings.map(({ id }) => id);

test('a healthy cluster has no problem and an empty plan', async ({ startDrill }) => {
  const { lab, requorum } = await startDrill('healthy', { spares: 1 });
  const before = await fingerprint(lab.hosts);
  const diagnosis = await requorum(['diagnose', '--json']);
  expect(diagnosis.code, diagnosis.stdout).toBe(0);
  expect(diagnosis.json().hosts.map(({ state }) => state)).toEqual(['healthy', 'healthy', 'healthy', 'spare']);
  expect((await requorum(['plan', '--json'])).json()).toMatchObject({ steps: [], choicesNeeded: [] });
  expect((await requorum(['recover', ...YES])).json().outcome).toBe('healthy');
  expect(await fingerprint(lab.hosts)).toEqual(before);
});

for (const [scenario, findings] of [
  ['member-down', ['member-down']],
  ['member-wiped', ['member-wiped']],
  ['force-flag-left', ['force-flag-left']],
] as const) {
  test(`${scenario} is repaired while writes go on`, async ({ startDrill, startWriter }) => {
    const { etcd, member, requorum } = await startDrill(scenario);
    const diagnosis = (await requorum(['diagnose', '--json'])).json();
    expect(idsOf(diagnosis.findings.filter(({ severity }) => severity !== 'warning'))).toEqual(findings);
    const writer = startWriter(etcd, [member(1), member(2)]);
    await expectOutcome(requorum(['recover', ...YES]));
    expect((await writer.stop()).failed).toBe(0);
    await expectHealthy(etcd, etcd.members);
    expect((await requorum(['diagnose'])).code).toBe(0);
  });
}

test('node1 is replaced with no edit to the inventory, and node10 keeps its certificates', async ({
  startDrill,
  startWriter,
}) => {
  const { etcd, member, spares, requorum } = await startDrill('first-lost', { members: ['node1', 'node10', 'node2'] });
  const choice = ['--replace', `node1=${spares[0].name}`];
  const open = await requorum(['recover', ...YES]);
  expect([open.code, open.json().outcome]).toEqual([3, 'refused']);
  const plan = (await requorum(['plan', ...choice, '--json'])).json();

  const writer = startWriter(etcd, [member(2), member(3)]);
  const report = await expectOutcome(requorum(['recover', ...choice, '--plan', plan.id, ...YES]));
  expect((await writer.stop()).failed).toBe(0);
  await expectHealthy(etcd, [member(2), member(3), spares[0]]);
  expect(report.steps.filter(({ status }) => status === 'skipped')).toMatchObject([{ host: 'node1' }]);

  for (const host of [member(2), member(3), spares[0]]) {
    const files = (await host.run(sh`ls /etc/ssl/etcd/ssl`)).split('\n');
    expect(files).toEqual(expect.arrayContaining(['member-node10.pem', 'node-node10-key.pem']));
    expect(files).toContain(`admin-${spares[0].name}-key.pem`);
    expect(files.filter((name) => /-node1(-key)?\.pem/.test(name))).toEqual([]);
    expect(await host.run(sh`grep INITIAL_CLUSTER= /etc/etcd.env`)).not.toContain(member(1).address);
  }
  // The newcomer comes back by itself after a reboot.
  await spares[0].powerOff();
  await spares[0].powerOn();
  await etcd.gateway.caughtUp([member(2), spares[0]]);
  await expectHealthy(etcd, [member(2), member(3), spares[0]]);
});

for (const [name, options] of [
  ['etcd 3.5', {}],
  ['etcd 3.4 with its own WAL directory @long', { version: '3.4', walDirectory: '/var/lib/etcd-wal' }],
  ['a database that joiners get as a snapshot', { databaseMiB: 5 }],
] as const) {
  test(`two of three are replaced: ${name}`, async ({ startDrill }) => {
    const { etcd, member, spares, requorum } = await startDrill('quorum-lost', options);
    const choices = ['--replace', 'n2=n4', '--replace', 'n3=n5'];
    const unconfirmed = await requorum(['plan', ...choices, '--json']);
    expect([unconfirmed.code, unconfirmed.json().choicesNeeded]).toMatchObject([3, [{ kind: 'confirm-off' }]]);

    const revision = async () =>
      JSON.parse(await etcd.etcdctl(member(1), ['endpoint', 'status', '-w', 'json']))[0].Status.header.revision;
    const before = await revision();
    await expectOutcome(requorum(['recover', ...choices, '--confirm-off', ...YES]));
    await expectHealthy(etcd, [member(1), ...spares]);
    expect(await revision()).toBeGreaterThan(before);
    const settings = await member(1).run(sh`tr '\\0' '\\n' </proc/$(pidof etcd)/environ; systemctl cat etcd`);
    expect(settings).toContain('ETCD_ELECTION_TIMEOUT=5000');
    expect(settings).not.toMatch(/STRICT|FORCE|requorum/i);
  });
}

test('stopped members whose disks make a quorum are only started', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('all-stopped', { settings: { ETCD_ELECTION_TIMEOUT: '1500' } });
  const report = await expectOutcome(requorum(['recover', ...YES]));
  expect(report.steps.map(({ id }) => id).filter((id) => /force|swap|remove/.test(id))).toEqual([]);
  await expectHealthy(etcd, etcd.members);
  expect(await membersOf(etcd, member(1))).toHaveLength(3);
});

test('three of five alive is a quorum, and is never rebuilt @long', async ({ startDrill, startWriter }) => {
  const { etcd, member, spares, requorum } = await startDrill('healthy', { members: 5, spares: 1 });
  await Promise.all([member(4).powerOff(), member(5).powerOff()]);
  const writer = startWriter(etcd, [member(1), member(2), member(3)]);
  const report = await expectOutcome(requorum(['recover', '--replace', 'n4=n6', '--remove', 'n5', ...YES]));
  expect((await writer.stop()).failed).toBe(0);
  expect(report.steps.map(({ id }) => id).filter((id) => /force|swap|stop/.test(id))).toEqual([]);
  await expectHealthy(etcd, [member(1), member(2), member(3), spares[0]]);
});

test('the freshest survivor wins though it is stopped and second @long', async ({ startDrill }) => {
  const { etcd, member, spares, requorum } = await startDrill('lagging-survivor', { spares: 1 });
  await etcd.stop(member(2));
  const choices = ['--replace', 'n3=n6', '--remove', 'n4', '--remove', 'n5', '--confirm-off'];
  const behind = (await requorum(['plan', ...choices, '--keep', 'n1', '--json'])).json();
  expect(behind.choicesNeeded).toMatchObject([{ kind: 'accept-data-loss' }]);
  await expectOutcome(requorum(['recover', ...choices, ...YES]));
  await expectHealthy(etcd, [member(1), member(2), spares[0]]);
});

test('a reinstalled host joins again under its own name @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy');
  await reinstall(member(3));
  const diagnosis = (await requorum(['diagnose', '--json'])).json();
  expect(diagnosis.findings[0].id).toBe('member-wiped');
  await expectOutcome(requorum(['recover', '--replace', 'n3=n3', ...YES]));
  await expectHealthy(etcd, etcd.members);
});

test('a single member is started again @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy', { members: 1 });
  await etcd.stop(member(1));
  await expectOutcome(requorum(['recover', ...YES]));
  await expectHealthy(etcd, [member(1)]);
});

test('the events cluster is rebuilt with the main one @long', async ({ startDrill }) => {
  const { etcd, events, member, spares, requorum } = await startDrill('quorum-lost', { events: true });
  await expectOutcome(requorum(['recover', '--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off', ...YES]));
  await expectHealthy(etcd, [member(1), ...spares]);
  await expectHealthy(events!, [member(1), ...spares]);
});

test('damage in an older segment of the log is refused, and the data stays as it is @long', async ({
  lab,
  requorum,
}) => {
  const { connect, member } = await startScenario(quorumLostWithLog(70), lab, { databaseMiB: 5 });
  const oldest = sh`"$(ls /var/lib/etcd/member/wal/*.wal | head -n 1)"`;
  await member(1).run(sh`printf damage | dd of=${oldest} bs=1 seek=30000001 conv=notrunc`);
  const data = () => member(1).run(sh`cksum /var/lib/etcd/member/wal/*.wal`);
  const before = await data();
  const result = await requorum([
    'recover',
    ...connectFlags(connect),
    '--remove',
    'n2',
    '--remove',
    'n3',
    '--confirm-off',
    ...YES,
  ]);
  expect(result.stderr).toMatch(/log is damaged at byte 29\d{6} .*--snapshot n1:/s);
  expect([statusOf(result.json(), 'etcd/force-copy'), statusOf(result.json(), 'etcd/swap')]).toEqual([
    'failed',
    'not-started',
  ]);
  expect(await data()).toBe(before);
});

test('refusals change nothing', async ({ startDrill }) => {
  const { lab, etcd, member, spares, requorum } = await startDrill('ssh-blocked');
  const before = await fingerprint(lab.hosts);
  const alive = await requorum(['recover', '--replace', 'n3=n4', ...YES]);
  expect([alive.code, alive.json().outcome]).toEqual([3, 'refused']);
  expect(alive.stderr).toContain('still answers its peers');
  expect(await fingerprint(lab.hosts)).toEqual(before);

  await member(3).powerOff();
  const running = [member(1), member(2), spares[0]];
  const whileOff = await fingerprint(running);
  const unapproved = await requorum(['recover', '--replace', 'n3=n4']);
  expect([unapproved.code, unapproved.stdout]).toEqual([3, expect.stringContaining('Add n4 as a learner')]);
  const stale = await requorum(['recover', '--replace', 'n3=n4', '--plan', '0123456789ab', ...YES]);
  expect([stale.code, stale.json().outcome]).toEqual([3, 'refused']);
  expect((await requorum(['resume', ...YES])).stderr).toContain('never began');
  expect(await fingerprint(running)).toEqual(whileOff);

  await spares[0].run(sh`mkdir -p /var/lib/etcd/member`);
  const foreign = await requorum(['recover', '--replace', 'n3=n4', ...YES]);
  expect([foreign.code, foreign.stderr]).toEqual([3, expect.stringContaining("another cluster's etcd data")]);
  expect(await membersOf(etcd, member(1))).toHaveLength(3);
});
