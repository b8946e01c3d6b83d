import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LabHost } from '../electron/drill/host';
import { Script, sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, fingerprint, test, YES } from './support/fixtures';
import { KUBERNETES_TIMEOUT } from './support/kubernetes';

const RECOVER = ['recover', ...YES];
const WITHOUT_TWO = [...RECOVER, '--remove', 'n2', '--remove', 'n3', '--confirm-off'];
const VERSIONS = [
  ['3.5', ''],
  ['3.4', '@long'],
] as const;

const diagnose = async (requorum) => (await requorum(['diagnose', '--json'])).json();
const found = ({ findings }, id: string) => findings.filter((finding) => finding.id === id);

async function expectRefused(command, reason: string) {
  const result = await command;
  expect([result.code, result.stderr]).toEqual([3, expect.stringContaining(reason)]);
}

/** As if in /etc/environment, and kept by sudo. */
async function setEnvironment(hosts: LabHost[], variables: string[]) {
  for (const host of hosts) {
    await host.write('/etc/environment', `${variables.join('\n')}\n`);
    await host.write('/etc/sudoers.d/environment', 'Defaults env_file=/etc/environment\n', { mode: 0o440 });
  }
}

/** Runs the command that the finding gives for this host. */
async function followAdvice(requorum, host: LabHost) {
  const finding = found(await diagnose(requorum), 'data-deleted').find(({ hosts }) => hosts[0] === host.name);
  expect(finding.commands).toHaveLength(1);
  await host.run(new Script(finding.commands[0]), { timeoutMs: 120_000 });
}

for (const [version, tag] of VERSIONS) {
  test(`what etcd ${version} logs of its variables and requests is not kept ${tag}`, async ({ startDrill, home }) => {
    const settings = { ETCD_LOG_LEVEL: 'debug', ETCD_INITIAL_CLUSTER_TOKEN: 'canary-1', ETCD_VAULT_LOGIN: 'canary-2' };
    const { etcd, member, requorum } = await startDrill('member-down', { version, settings });
    await member(3).run(sh`
      echo ETCD_MAX_WALS=canary-3 >>/etc/etcd.env
      systemctl start etcd || systemctl stop etcd
      sed -i '$d' /etc/etcd.env`);
    const logged = () => member(3).run(sh`journalctl -q -u etcd -n 40 -o cat`);
    await expect.poll(logged).toMatch(/canary-2[^]*canary-3/);
    // The write is the last thing that n2 logs.
    await etcd.gateway.put(member(2), [['/registry/secrets/default/one', 'canary-4']]);
    await member(2).run(sh`systemctl kill -s KILL etcd; systemctl stop etcd`);

    const diagnosis = await diagnose(requorum);
    const report = await expectOutcome(requorum(RECOVER));
    const journal = readFileSync(
      join(
        home,
        'runs',
        readdirSync(join(home, 'runs')).find((name) => name.endsWith('.jsonl'))!,
      ),
      'utf8',
    );
    expect([JSON.stringify(diagnosis), JSON.stringify(report), journal].join().match(/canary-\d/g)).toBeNull();
    expect(journal).toContain('invalid value [secret] for ETCD_MAX_WALS');
  });

  test(`user authentication on etcd ${version} is named before any change ${tag}`, async ({ startDrill }) => {
    const { etcd, member, requorum } = await startDrill('healthy', { version });
    const asRoot = (...args: string[]) => etcd.etcdctl(member(1), ['--user', 'root:word', ...args]);
    await etcd.etcdctl(member(1), ['user', 'add', 'root:word']);
    await etcd.etcdctl(member(1), ['auth', 'enable']);
    await asRoot('snapshot', 'save', '/root/with-auth.db');

    await asRoot('auth', 'disable');
    const restore = [...RECOVER, '--snapshot', 'n1:/root/with-auth.db', '--accept-data-loss'];
    await expectRefused(requorum(restore), 'User authentication is on in n1:/root/with-auth.db');

    await etcd.etcdctl(member(1), ['auth', 'enable']);
    for (const host of [member(2), member(3)]) {
      await expect
        .poll(() => etcd.gateway.put(host, [['/a', 'b']], 2000).then(() => 'written', String))
        .toContain('CommonName');
    }
    await Promise.all([etcd.stop(member(2)), etcd.stop(member(3))]);
    const [{ evidence }] = found(await diagnose(requorum), 'auth-enabled');
    expect(evidence.map(({ host }) => host)).toEqual(['n1', 'n2', 'n3']);

    await Promise.all([member(2).powerOff(), member(3).powerOff()]);
    const before = await fingerprint([member(1)]);
    await expectRefused(requorum(WITHOUT_TWO), 'authentication');
    expect(await fingerprint([member(1)])).toEqual(before);
  });
}

test("a rebuild and a join work whatever the hosts' environment holds", async ({ startDrill }) => {
  const { etcd, member, spares, requorum } = await startDrill('quorum-lost', { spares: 1 });
  await setEnvironment(
    [member(1), ...spares],
    [
      ...['ETCD_NAME=other', 'ETCD_DATA_DIR=/nowhere', 'ETCDCTL_ENDPOINTS=https://127.0.0.1:9', 'ETCDCTL_CACERT=/none'],
      ...['https_proxy=http://127.0.0.1:9', 'TAR_OPTIONS=--no-such-option', 'GZIP=--bad', 'BLOCK_SIZE=1M'],
    ],
  );
  await expectOutcome(requorum([...RECOVER, '--replace', 'n2=n4', '--remove', 'n3', '--confirm-off']));
  await expectHealthy(etcd, [member(1), ...spares]);
});

test("root's proxy does not reach a joined API server @long", async ({ startDrill }) => {
  test.setTimeout(KUBERNETES_TIMEOUT);
  const { lab, requorum } = await startDrill('kubeadm-one-lost');
  await setEnvironment([lab.host('n4')], ['ftp_proxy=http://127.0.0.1:9']);
  await expectOutcome(requorum([...RECOVER, '--replace', 'n3=n4']));
  expect(await lab.host('n4').read('/etc/kubernetes/manifests/kube-apiserver.yaml')).not.toContain('ftp_proxy');
});

test('a diagnosis does not start Docker, and still finds an etcd in it', async ({ startDrill }) => {
  const { member, requorum } = await startDrill('healthy', { members: 1, keys: 1 });
  const host = member(1);
  await host.write('/usr/bin/docker', '#!/bin/sh\ncurl -sm 1 --unix-socket /run/docker.sock localhost\n', {
    mode: 0o755,
  });
  await host.write('/etc/systemd/system/docker.socket', '[Socket]\nListenStream=/run/docker.sock\n');
  await host.write('/etc/systemd/system/docker.service', '[Service]\nExecStart=/bin/sleep 600\n');
  await host.write('/etc/docker/daemon.json', '{ "data-root": "/srv/docker" }');
  await host.write('/srv/docker/containers/1f/hostconfig.json', '{"Binds":null,"NetworkMode":"host"}');
  await host.write('/srv/docker/containers/1f/config.v2.json', '{"ID":"1f","Name":"/etcd1","Driver":"overlay2"}');
  await host.run(sh`systemctl daemon-reload; systemctl start docker.socket`);

  const seen = await diagnose(requorum);
  expect(await host.run(sh`systemctl is-active docker.service || true`)).toBe('inactive\n');
  expect(found(seen, 'unsupported-layout')[0].summary).toContain('etcd in Docker');
});

test('data that cannot be read is unknown, and only data that is not there is absent', async ({ startDrill }) => {
  const { member, requorum } = await startDrill('all-stopped', { keys: 1 });
  const look = async () => {
    const seen = await diagnose(requorum);
    const why = seen.hosts.map(({ unknown }) => unknown.find(({ what }) => what === "etcd's data")?.why);
    return { wiped: found(seen, 'member-wiped').flatMap(({ hosts }) => hosts), why: why.slice(1) };
  };
  await member(2).run(sh`mv /var/lib/etcd /srv/etcd; ln -s /mnt/disk/etcd /var/lib/etcd`);
  await member(3).run(sh`mv /var/lib/etcd/member /srv/; echo 'LABEL=etcd /var/lib/etcd/ ext4 nofail' >>/etc/fstab`);
  expect(await look()).toEqual({
    wiped: [],
    why: [
      expect.stringContaining('/var/lib/etcd is a link to /mnt/disk/etcd'),
      expect.stringContaining('/var/lib/etcd is not mounted'),
    ],
  });

  await member(2).run(sh`rm /var/lib/etcd`);
  await member(3).run(sh`mv /srv/member /var/lib/etcd/`);
  await member(3).write('/usr/local/bin/ls', '#!/bin/sh\necho "ls: Input/output error" >&2; exit 2\n', { mode: 0o755 });
  expect(await look()).toEqual({ wiped: ['n2'], why: [undefined, 'ls: Input/output error'] });
});

test('a database, a log or a data directory that goes under a serving member is found, and the advice works', async ({
  startDrill,
}) => {
  const { etcd, member, requorum } = await startDrill('healthy');
  await member(1).run(sh`rm /var/lib/etcd/member/snap/db`);
  await member(2).run(sh`rm /var/lib/etcd/member/wal/*.wal`);
  await member(3).run(sh`mv /var/lib/etcd /var/lib/etcd.old`);
  const findings = found(await diagnose(requorum), 'data-deleted');
  expect(findings.map(({ hosts, evidence }) => `${hosts} ${evidence[0].text}`)).toEqual([
    expect.stringMatching(/^n1 db is gone/),
    expect.stringMatching(/^n2 \S+\.wal is gone/),
    expect.stringMatching(/^n3 \S+\.wal and db are gone/),
  ]);

  await member(3).run(sh`mv /var/lib/etcd.old /var/lib/etcd`);
  await followAdvice(requorum, member(1));
  await followAdvice(requorum, member(2));
  await expectOutcome(requorum(RECOVER));
  await expectHealthy(etcd, etcd.members);
});

for (const path of ['member/snap/db', 'member/wal', 'member']) {
  test(`the advice saves every key when the only member loses ${path} @long`, async ({ startDrill }) => {
    // A raft snapshot keeps etcd from rebuilding its database from the log.
    // With the whole folder gone, though, etcd would die of writing the next one.
    const settings = path === 'member' ? undefined : { ETCD_SNAPSHOT_COUNT: '1' };
    const { etcd, member, requorum } = await startDrill('healthy', { members: 1, settings });
    await member(1).run(sh`rm -r /var/lib/etcd/${path}`);
    await etcd.write(5);
    await followAdvice(requorum, member(1));
    const copy = path === 'member/wal' ? '/var/lib/etcd/member/snap/db' : '/var/backups/etcd-rescued.db';
    await expectOutcome(requorum([...RECOVER, '--snapshot', `n1:${copy}`, '--accept-data-loss']));
    await expectHealthy(etcd, etcd.members);
  });
}

test('the advice works for a static pod that loses its database, and for one that loses its log @long', async ({
  startDrill,
}) => {
  test.setTimeout(KUBERNETES_TIMEOUT);
  const { lab, etcd, requorum } = await startDrill('kubeadm-healthy');
  expect((await diagnose(requorum)).hosts.flatMap(({ unknown }) => unknown)).toEqual([]);
  for (const [name, path] of Object.entries({ n2: 'snap/db', n1: 'wal' })) {
    await lab.host(name).run(sh`rm -r /var/lib/etcd/member/${path}`);
    await followAdvice(requorum, lab.host(name));
    await expectOutcome(requorum(RECOVER));
    await expectHealthy(etcd, etcd.members);
    expect(await lab.host(name).run(sh`systemctl is-active kubelet`)).toBe('active\n');
  }
});

test("the last member's data directory, moved while it runs, is rescued @long", async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('quorum-lost', { spares: 0 });
  await member(1).run(sh`mv /var/lib/etcd /srv/`);
  await expectOutcome(requorum([...WITHOUT_TWO, '--accept-data-loss']));
  await expectHealthy(etcd, [member(1)]);
});
