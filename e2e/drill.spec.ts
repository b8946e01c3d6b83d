import { once } from 'node:events';
import { split } from 'shlex';
import { buildLabOf, Lab } from '../electron/drill/lab';
import { machine, until } from '../electron/drill/machine';
import { run, sh } from '../electron/host';
import { expect, expectHealthy, fingerprint, keysOn, membersOf, test } from './support/fixtures';

test.describe('drill scenarios @long', () => {
  test('healthy is laid out as Kubespray does it', async ({ startDrill, startWriter }) => {
    const { lab, etcd, member, spares } = await startDrill('healthy', { spares: 1 });
    const modes = sh`cd /etc; stat -c '%U %a' etcd.env ssl/etcd/ssl ssl/etcd/ssl/ca-key.pem /var/lib/etcd/member; ls ssl/etcd/ssl | wc -l`;
    expect(await member(1).run(modes)).toBe('root 640\netcd 700\nroot 600\nroot 700\n20\n');
    expect(await member(2).run(modes)).toBe('root 640\netcd 700\netcd 640\nroot 700\n20\n');
    const running = sh`systemctl is-enabled etcd; grep -z ELECTION /proc/$(pidof etcd)/environ`;
    expect(await member(3).run(running)).toBe('enabled\nETCD_ELECTION_TIMEOUT=5000\0');
    expect(await spares[0].run(sh`find /usr /etc -xdev -iname 'etcd*'`)).toBe('');

    const before = await fingerprint(lab.hosts);
    const writer = startWriter(etcd, etcd.members);
    await until('some writes', () => writer.tally.acknowledged >= 5);
    await writer.stop();
    await expectHealthy(etcd, etcd.members);
    expect(await fingerprint(lab.hosts)).toEqual(before);

    await member(3).run(sh`systemctl restart etcd`);
    await spares[0].write('/etc/note', '');
    const after = await fingerprint(lab.hosts);
    expect(Object.keys(after).filter((name) => String(after[name]) !== String(before[name]))).toEqual(['n3', 'n4']);
    await etcd.etcdctl(member(1), ['del', '/drill/7']);
    await expect(expectHealthy(etcd, etcd.members)).rejects.toThrow('/drill/7');
  });

  test('lagging-survivor leaves the second survivor ahead', async ({ startDrill }) => {
    const { etcd, member } = await startDrill('lagging-survivor', { spares: 0 });
    expect((await keysOn(etcd, member(1))).size).toBe(100);
    expect((await keysOn(etcd, member(2))).size).toBe(150);
    expect(etcd.members.map((host) => host.isOn)).toEqual([true, true, false, false, false]);
  });

  test('member-wiped fails as a wiped member does', async ({ startDrill }) => {
    const { member } = await startDrill('member-wiped');
    await expect.poll(() => member(3).run(sh`journalctl -u etcd`)).toContain('is out of range [lastIndex(0)]');
  });

  test('first-lost still takes writes', async ({ startDrill }) => {
    const { etcd, member } = await startDrill('first-lost', { spares: 0 });
    await etcd.write(1, [member(3), member(2)]);
    expect(member(1).isOn).toBe(false);
  });

  test('all-stopped comes back whole', async ({ startDrill }) => {
    const { etcd } = await startDrill('all-stopped');
    for (const host of etcd.members) expect((await host.exec('systemctl is-active etcd')).code).toBe(3);
    for (const host of etcd.members) await etcd.start(host);
    await etcd.gateway.caughtUp(etcd.members);
    await expectHealthy(etcd, etcd.members);
  });

  test('etcd 3.4, with chosen names, a WAL directory and an events cluster', async ({ startDrill }) => {
    const members = ['node1', 'node10', 'node2.example.test'];
    const options = { version: '3.4', members, walDirectory: '/var/lib/etcd-wal', events: true } as const;
    const { etcd, events, member } = await startDrill('healthy', options);
    expect(await etcd.etcdctl(member(2), ['endpoint', 'status'])).toContain(', 3.4.');
    expect(await member(2).run(sh`ls /var/lib/etcd-wal`)).toContain('.wal');
    expect((await membersOf(events!, member(1))).map(({ name }) => name)).toContain('etcd2-events');
    await expectHealthy(etcd, etcd.members);
    await expectHealthy(events!, etcd.members);
  });

  test('a single member with a large database', async ({ startDrill }) => {
    const { etcd, member } = await startDrill('healthy', { members: 1, databaseMiB: 20 });
    const status = JSON.parse(await etcd.etcdctl(member(1), ['endpoint', 'status', '-w', 'json']))[0].Status;
    expect(status.dbSize).toBeGreaterThanOrEqual(20 * 1024 ** 2);
    expect(status.raftIndex).toBeLessThan(20);
    await expectHealthy(etcd, etcd.members);
  });
});

test('the drill command brings a cluster up and leaves nothing behind @long', async ({ requorum }) => {
  const network = () => run(machine, sh`ip -brief link; ip route`);
  const before = await network();
  expect((await requorum(['drill', 'list'])).stdout).toMatch(/^quorum-lost +n2 and n3/m);

  const interrupted = requorum(['drill', 'up', 'healthy']);
  await once(interrupted.child.stderr, 'data');
  interrupted.child.kill('SIGINT');
  expect((await interrupted).stderr).toContain('The drill is not up');
  expect(await network()).toBe(before);

  const up = await requorum(['drill', 'up', 'ssh-blocked', '--subnet', '10.88.5']);
  expect((await requorum(['drill', 'up', 'healthy'])).stderr).toContain('already up');
  const next = split(/requorum (diagnose .*)/.exec(up.stdout)![1]);
  const { hosts } = (await requorum([...next, '--json'])).json();
  expect(hosts.map(({ state }) => state)).toEqual(['healthy', 'healthy', 'unreachable', 'spare']);

  expect((await requorum(['drill', 'down'])).stdout).toBe('The drill is down.\n');
  expect((await requorum(['drill', 'down'])).stdout).toBe('No drill is up.\n');
  expect(await network()).toBe(before);
});

test('drill down clears the lab of a first install that was killed', async ({ requorum }) => {
  const name = `${process.env.DRILL_PREFIX}-drill`;
  const ours = () => Lab.names().filter((one) => one.startsWith(name));
  for (const one of [name, buildLabOf(name)]) await Lab.start(one, {}, () => undefined);
  expect(ours()).toHaveLength(2);
  expect((await requorum(['drill', 'down'])).code).toBe(0);
  expect(ours()).toEqual([]);
});
