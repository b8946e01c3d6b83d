import * as incidents from '../electron/drill/incidents';
import { FILLER, SMALL_QUOTA, stopAll, ZERO_HEADER } from '../electron/drill/kubespray/faults';
import { until } from '../electron/drill/machine';
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, fingerprint, keysOn, membersOf, test, YES } from './support/fixtures';
import { expectControlPlane, KUBERNETES_TIMEOUT, whilePodStopped } from './support/kubernetes';

const RECOVER = ['recover', ...YES];
const outline = ({ id, hosts }) => `${id} ${hosts}`;
const textOf = ({ summary, evidence }) => [summary, ...evidence.map(({ text }) => text)].join('\n');

/** The diagnosis must find these problems, in this order, and no other. */
async function expectProblems(requorum, ...expected: string[]) {
  const result = await requorum(['diagnose', '--json']);
  const problems = result.json().findings.filter(({ severity }) => severity !== 'warning');
  expect(problems.map(outline), problems.map(textOf).join('\n')).toEqual(expected);
  expect(result.code).toBe(expected.length > 0 ? 1 : 0);
  return problems;
}

async function expectRefused(command, reason: string) {
  const result = await command;
  expect([result.code, result.stderr]).toEqual([3, expect.stringContaining(reason)]);
}

const rebuilt = (report) => report.steps.some(({ id }) => id.endsWith('/swap'));

for (const [scenario, problems, { tag = '@long', flags = [], rebuilds = false, options = {}, shows = '' } = {}] of [
  ['stuck-learner', ['stuck-learner n4'], { shows: 'never started' }],
  ['unpromoted-learner', ['stuck-learner n3'], { shows: 'never promoted' }],
  ['split-cluster', ['split-cluster n1'], { tag: '', flags: ['--keep', 'n2'], shows: 'with no keys' }],
  ['empty-majority', ['split-cluster n2,n3'], { flags: ['--keep', 'n1'], rebuilds: true }],
  ['quota-exceeded', ['quota-exceeded n1,n2,n3'], { options: { version: '3.4' }, shows: 'The quota is 4 MiB' }],
  ['data-damaged', ['data-damaged n3'], { shows: '/var/lib/etcd/member/snap/db is damaged' }],
  ['log-cut', ['data-damaged n3'], { shows: 'is out of range' }],
  ['majority-damaged', ['data-damaged n2', 'data-damaged n3'], { rebuilds: true }],
  ['data-diverged', ['data-diverged n1'], { tag: '', shows: 'Its hash at revision' }],
  ['data-diverged', ['data-diverged n1'], { options: { version: '3.4' } }],
  ['corrupt-alarm', ['data-diverged n1,n2,n3'], { flags: ['--keep', 'n2', '--accept-data-loss'], shows: 'CORRUPT' }],
  ['quota-and-down', ['quota-exceeded n1,n2', 'member-down n3'], { tag: '' }],
  ['learner-and-damaged', ['data-damaged n3', 'stuck-learner n4'], { tag: '' }],
] as const) {
  const version = 'version' in options ? ` on etcd ${options.version}` : '';
  test(`${scenario}${version} is found and repaired ${tag}`, async ({ startDrill }) => {
    const { etcd, requorum } = await startDrill(scenario, options);
    const [first] = await expectProblems(requorum, ...problems);
    expect(textOf(first)).toContain(shows);
    if (flags.length > 0) await expectRefused(requorum(RECOVER), '--keep HOST');
    expect(rebuilt(await expectOutcome(requorum([...RECOVER, ...flags])))).toBe(rebuilds);
    await expectHealthy(etcd, etcd.members);
  });
}

test('split-brain under one ID keeps the chosen side, and sets the other aside @long', async ({ startDrill }) => {
  const { lab, etcd, member, requorum } = await startDrill('split-brain');
  const [split] = await expectProblems(requorum, expect.stringMatching(/^split-cluster /));
  expect(textOf(split).match(/It accepts writes/g)).toHaveLength(2);
  await expectRefused(requorum([...RECOVER, '--keep', 'n2']), '--accept-data-loss');
  await etcd.stop(member(1));
  await lab.heal();
  await expectOutcome(requorum([...RECOVER, '--keep', 'n2', '--accept-data-loss']));
  await expectHealthy(etcd, etcd.members);
  expect((await keysOn(etcd, member(1), '/other-side')).size).toBe(0);
  await member(1).run(sh`grep -qa 'only on the first host' /var/lib/requorum/*/etcd-main/original/member/snap/db`);
});

test('live data that exceeds the quota is named, and the alarm stays @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('healthy', { settings: SMALL_QUOTA });
  const batch = (name) => [0, 1, 2].map((number): [string, string] => [`/${name}/${number}`, 'x'.repeat(450_000)]);
  // Each write is checked against the size before it, so writes that are sent together overshoot.
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  await until('the quota to be passed', async () => {
    await Promise.allSettled(names.map((name) => etcd.gateway.put(member(1), batch(name))));
    return (await etcd.etcdctl(member(1), ['alarm', 'list'])).includes('NOSPACE');
  });
  const result = await requorum(RECOVER);
  expect([result.code, result.stderr]).toEqual([1, expect.stringContaining('The live data alone exceeds the quota')]);
  await expectProblems(requorum, 'quota-exceeded n1,n2,n3');
});

for (const [alarm, problem, version, tag] of [
  ['NOSPACE', 'quota-exceeded n', '3.5', ''],
  ['CORRUPT', 'data-diverged ', '3.4', '@long'],
] as const) {
  test(`one run starts every member and lifts a stored ${alarm} alarm ${tag}`, async ({ startDrill }) => {
    const drill = await startDrill('healthy', { version, settings: SMALL_QUOTA });
    const { etcd, requorum } = drill;
    await (alarm === 'NOSPACE' ? incidents.fillQuota : incidents.raiseAlarm(alarm))(drill);
    await stopAll(drill);
    expect(outline((await requorum(['diagnose', '--json'])).json().findings[0])).toContain(problem);
    expect(rebuilt(await expectOutcome(requorum(RECOVER)))).toBe(false);
    await expectHealthy(etcd, etcd.members);
  });
}

for (const [what, path, tag] of [
  ['data directory', 'member', ''],
  ['log', 'member/wal', '@long'],
]) {
  test(`the last member's ${what}, deleted while it runs, is rescued ${tag}`, async ({ startDrill }) => {
    const { etcd, member, requorum } = await startDrill('quorum-lost', { spares: 0 });
    await member(1).run(sh`rm -r /var/lib/etcd/${path}`);
    expect(outline((await requorum(['diagnose', '--json'])).json().findings[0])).toBe('data-deleted n1');
    const recover = [...RECOVER, '--remove', 'n2', '--remove', 'n3', '--confirm-off'];
    await expectRefused(requorum(recover), '--accept-data-loss');
    await expectOutcome(requorum([...recover, '--accept-data-loss']));
    await expectHealthy(etcd, [member(1)]);
    await member(1).run(sh`grep -qa 'value 42' /var/lib/requorum/*/etcd-main/rescued/*.wal`);
  });
}

test('deleted files are advice while the member serves, and it joins again once it does not @long', async ({
  startDrill,
}) => {
  const { etcd, member, requorum } = await startDrill('healthy');
  await member(1).run(sh`rm -r /var/lib/etcd/member`);
  await expectProblems(requorum, 'data-deleted n1');
  await expectRefused(requorum(RECOVER), 'Save a snapshot');
  await etcd.stop(member(2));
  await etcd.stop(member(3));
  expect(rebuilt(await expectOutcome(requorum(RECOVER)))).toBe(false);
  await expectHealthy(etcd, etcd.members);
  const backups = (await requorum(['plan', '--snapshot', 'n1:/absent'])).stdout;
  expect(backups).toMatch(/backup +n1:\S+\/rescued\/db +revision \d/);
});

test('a rebuild lifts the alarm on a stopped survivor @long', async ({ startDrill }) => {
  const drill = await startDrill('quota-exceeded');
  const { etcd, member, requorum } = drill;
  await stopAll(drill);
  await Promise.all([member(2).powerOff(), member(3).powerOff()]);
  const gone = ['--remove', 'n2', '--remove', 'n3', '--confirm-off'];
  expect(rebuilt(await expectOutcome(requorum([...RECOVER, ...gone])))).toBe(true);
  await expectHealthy(etcd, [member(1)]);
});

test('disk-full shows what fills the disk, and touches nothing @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('disk-full');
  const [full] = await expectProblems(requorum, 'disk-full n3');
  expect(textOf(full)).toContain(`${FILLER} takes`);
  await expectRefused(requorum(RECOVER), 'Make room in /var/lib/etcd on n3');
  await etcd.stop(member(3));
  await member(3).run(sh`rm ${FILLER}`);
  await expectOutcome(requorum(RECOVER));
  await expectHealthy(etcd, etcd.members);
});

test('full-and-down gets its quorum back, and ends partial @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('full-and-down');
  await expectProblems(requorum, 'disk-full n3', 'member-down n2');
  const report = await expectOutcome(requorum(RECOVER), 'partial');
  expect([rebuilt(report), report.followUps]).toMatchObject([false, [{ host: 'n3' }]]);
  expect(await keysOn(etcd, member(2))).toEqual(etcd.keys);
  expect(await membersOf(etcd, member(2))).toHaveLength(3);
});

test('disk-slow is advice, and no reason to change anything @long', async ({ startDrill }) => {
  const { etcd, requorum } = await startDrill('disk-slow');
  await expectProblems(requorum, 'disk-slow n3');
  await expectRefused(requorum(RECOVER), 'too slow');
  await expectHealthy(etcd, etcd.members);
});

test('peer-blocked names the direction and the port @long', async ({ startDrill }) => {
  const { lab, etcd, requorum } = await startDrill('peer-blocked');
  const [blocked] = await expectProblems(requorum, 'peer-blocked n3');
  expect(blocked.summary).toContain('TCP port 2380 is blocked from n1 and n2 to n3');
  await expectRefused(requorum(RECOVER), 'Open that port');
  await lab.heal();
  await etcd.gateway.caughtUp(etcd.members);
  await expectHealthy(etcd, etcd.members);
});

test('lost hosts are told from a lost connection, and from former members @long', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('ssh-blocked', { spares: 0 });
  await expectProblems(requorum, 'host-unreachable n3');
  await member(3).powerOff();
  await expectProblems(requorum, 'host-unreachable n3', 'stale-member n3');
  const { id } = (await membersOf(etcd, member(1))).find(({ address }) => address === member(3).address);
  await member(2).powerOff();
  const gone = ['host-unreachable n2', 'host-unreachable n3', 'stale-member n2', 'stale-member n3'];
  await expectProblems(requorum, 'quorum-lost n2,n3', ...gone);

  await member(2).powerOn();
  await until('n3 to be removed', () => etcd.etcdctl(member(1), ['member', 'remove', id]));
  await member(3).unblock();
  await member(3).powerOn();
  const diagnosis = await requorum(['diagnose', '--json']);
  expect([diagnosis.code, diagnosis.json().findings.map(outline)]).toEqual([
    0,
    ['leftover-data n3', 'even-members ', 'etcd-version-bug n1,n2,n3', 'no-recent-backup '],
  ]);
  expect((await requorum(['plan', '--json'])).json().steps).toEqual([]);
  await expectHealthy(etcd, [member(1), member(2)]);
});

test('diagnosis gives what it can past a hang, a denied sudo and a missing tool', async ({ startDrill }) => {
  const { lab, member, requorum } = await startDrill('healthy', { members: 4 });
  await member(2).write('/usr/local/sbin/stat', '#!/bin/sh\nexec sleep 600\n', { mode: 0o755 });
  await member(3).run(sh`rm /etc/sudoers.d/operator`);
  await member(4).run(sh`mv /usr/bin/curl /root/`);
  const before = await fingerprint(lab.hosts);

  const result = await requorum(['diagnose', '--json']);
  const { hosts, findings, clusters } = result.json();
  expect(hosts.map(({ state }) => state)).toEqual(['healthy', 'unknown', 'unreachable', 'unknown']);
  expect(hosts.map(({ unknown }) => unknown.length > 0)).toEqual([false, true, false, true]);
  expect(findings.filter(({ severity }) => severity !== 'warning').map(outline)).toEqual(['host-unreachable n3']);
  expect(textOf(findings[0])).toMatch(/sudo/);
  expect(findings.map(outline)).toContain('tool-missing n4');
  expect([result.code, clusters[0].quorum]).toEqual([1, 'held']);
  expect(await fingerprint(lab.hosts)).toEqual(before);
});

test('the same faults are repaired in static pods, one after another @long', async ({ startDrill }) => {
  test.setTimeout(2 * KUBERNETES_TIMEOUT);
  const drill = await startDrill('duplicate-manifest');
  const { lab, etcd, requorum } = drill;
  const repair = (problem: string, fault: (drill) => Promise<unknown> = async () => null, flags: string[] = []) =>
    test.step(problem, async () => {
      await fault(drill);
      const first = async () => outline((await requorum(['diagnose', '--json'])).json().findings[0]);
      // The kubelet takes a moment to act on a fault.
      await expect.poll(first, { timeout: 180_000 }).toBe(problem);
      expect(rebuilt(await expectOutcome(requorum([...RECOVER, ...flags])))).toBe(false);
      await expectHealthy(etcd, etcd.members);
    });

  await repair('duplicate-manifest n2');
  expect(await lab.host('n2').run(sh`ls /etc/kubernetes/manifests; pgrep -ax etcd`)).not.toMatch(/\.bak|log-level/);
  await repair('stuck-learner n4', incidents.abandonLearner('n4'));
  await repair('quota-exceeded n1,n2,n3', incidents.raiseAlarm('NOSPACE'));
  await repair('data-diverged n2', incidents.alterValue(2));
  await repair('data-damaged n3', () => whilePodStopped(lab.host('n3'), ZERO_HEADER));
  // kubeadm's first manifest founds a cluster of one, with the very IDs that it had then.
  // Had n1 led, the next leader would know nothing of its log, and would simply refill it.
  const wipeFirst = async () => {
    await etcd.lead(lab.host('n2'));
    await whilePodStopped(lab.host('n1'), sh`rm -r /var/lib/etcd/member`);
  };
  await repair('split-cluster n1', wipeFirst, ['--keep', 'n2', '--accept-data-loss']);
  await expectControlPlane(drill, ['n1', 'n2', 'n3']);

  await incidents.blockPort(3, 2380)(drill);
  expect(outline((await requorum(['diagnose', '--json'])).json().findings[0])).toBe('peer-blocked n3');
});
