import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LabHost } from '../../electron/drill/host';
import { WITNESS } from '../../electron/drill/kubeadm/install';
import { sh } from '../../electron/host';
import { expect, expectHealthy, expectOutcome, statusOf, test, YES } from '../support/fixtures';
import { KUBERNETES_TIMEOUT } from '../support/kubernetes';

test.setTimeout(KUBERNETES_TIMEOUT);

/** Every command line that shows on these hosts, sampled as fast as a shell can, until `stop`. */
function watchProcesses(hosts: LabHost[]) {
  const script = `until [ -e /enough ]; do ps -eww -o args; sleep 0.03; done | awk '!seen[$0]++'`;
  const watching = hosts.map((host) => host.exec(script, { timeoutMs: KUBERNETES_TIMEOUT }));
  return async () => {
    await Promise.all(hosts.map((host) => host.write('/enough', '')));
    return (await Promise.all(watching)).map(({ stdout }) => stdout.toString()).join('');
  };
}

/** Recovers, and then looks for each secret in all that was printed, stored, exported, logged or run. */
async function recoverAndSearch(drill, home: string, flags: string[], secrets: (string | RegExp)[]) {
  const hosts = drill.lab.hosts.filter((host) => host.isOn);
  const stopWatching = watchProcesses(hosts);
  const command = drill.requorum(['recover', ...flags, ...YES]);
  const report = await expectOutcome(command);
  const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const places = {
    processes: await stopWatching(),
    output: (await command).stdout + (await command).stderr,
    stored: stored.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')).join(),
    html: (await drill.requorum(['report', '--format', 'html'])).stdout,
    markdown: (await drill.requorum(['report', '--format', 'md'])).stdout,
    hostLogs: (await Promise.all(hosts.map((host) => host.run(sh`journalctl -q -o cat`)))).join('\n'),
  };
  // What etcd itself logs is not Requorum's doing.
  places.hostLogs = places.hostLogs.replace(/^\{"level":.*$/gm, '');
  expect(places.processes).toContain('requorum');
  const forms = secrets.flatMap((secret) =>
    typeof secret === 'string' ? [secret, btoa(secret).slice(0, -4)] : secret,
  );
  for (const [place, text] of Object.entries(places)) {
    const leaks = forms.filter((form) => (typeof form === 'string' ? text.includes(form) : form.test(text)));
    expect(leaks, place).toEqual([]);
  }
  return report;
}

const lineOfKey = async (host: LabHost, path: string) => (await host.read(path)).split('\n')[5];

async function expectNoWriteOn(etcd, old: LabHost[]) {
  for (let attempt = 0; attempt < 6; attempt++) {
    const writes = old.map((host) => etcd.gateway.put(host, [['/stray', 'write']], 2000));
    expect((await Promise.allSettled(writes)).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}

test('under systemd no secret leaks, old members that return take no write, and resume fences them', async ({
  startDrill,
  home,
}) => {
  const drill = await startDrill('healthy', {
    spares: 2,
    // etcd logs each variable that it knows, each other one with its prefix, and at this level each request.
    settings: {
      ETCD_INITIAL_CLUSTER_TOKEN: 'canary-that-etcd-knows',
      ETCD_ROOT_LOGIN: 'canary-in-the-environment',
      ETCD_LOG_LEVEL: 'debug',
    },
  });
  const { lab, etcd, member, spares, requorum } = drill;
  await etcd.gateway.put(member(1), [['/registry/secrets/default/one', 'canary-in-a-secret']]);
  for (const host of lab.hosts) {
    await host.run(sh`echo ops:canary-for-sudo | chpasswd; sed -i s/NOPASSWD:// /etc/sudoers.d/*`);
  }
  const variables = join(dirname(drill.connect.inventory), 'group_vars', 'all', 'secrets.yml');
  writeFileSync(variables, 'ansible_become_password: canary-for-sudo\n');
  const old = [member(2), member(3)];
  await Promise.all(old.map((host) => host.powerOff()));

  const logged = ['canary-that-etcd-knows', 'canary-in-the-environment', 'canary-in-a-secret'];
  const etcdLog = await member(1).run(sh`journalctl -q -o cat -u etcd`);
  expect(logged.filter((canary) => !etcdLog.includes(canary))).toEqual([]);
  // A diagnosis keeps only the end of the log. A start that fails leaves the variables there.
  await member(1).run(sh`
    systemctl kill -s KILL etcd; systemctl stop etcd
    echo ETCD_MAX_WALS=many >>/etc/etcd.env; systemctl start etcd || systemctl stop etcd; sed -i '$d' /etc/etcd.env`);
  const keys = await Promise.all(
    ['ca', 'member-n1'].map((name) => lineOfKey(member(1), `/etc/ssl/etcd/ssl/${name}-key.pem`)),
  );
  const canaries = [...logged, 'canary-for-sudo', 'PRIVATE KEY', ...keys];
  const report = await recoverAndSearch(
    drill,
    home,
    ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'],
    canaries,
  );
  expect(report.followUps.slice(0, 2)).toMatchObject([
    { host: 'n2', urgent: true },
    { host: 'n3', urgent: true },
  ]);

  await Promise.all(old.map((host) => host.powerOn()));
  for (const host of old) {
    await expect.poll(() => host.run(sh`journalctl -b -u etcd`)).toContain('permanently removed from the cluster');
  }
  await expectNoWriteOn(etcd, old);
  const resumed = await expectOutcome(requorum(['resume', ...YES]));
  expect(old.map(({ name }) => statusOf(resumed, `etcd/retire/${name}`))).toEqual(['done', 'done']);
  expect(resumed.followUps.filter(({ urgent }) => urgent)).toEqual([]);

  await member(2).powerOff();
  await member(2).powerOn();
  const state = sh`systemctl start etcd; systemctl is-active etcd || true; ls /var/lib/etcd /var/lib/requorum/*/etcd-main/original`;
  expect(await member(2).run(state)).toMatch(/^inactive\n\/var\/lib\/etcd:\n\n.*original:\nmember\n$/);
  await expectHealthy(etcd, [member(1), ...spares]);
});

test('under kubeadm no secret leaks, and old members that return take no write @chaos', async ({
  startDrill,
  home,
}) => {
  const drill = await startDrill('kubeadm-quorum-lost');
  const { lab, etcd, requorum } = drill;
  const survivor = lab.host('n3');
  const keys = await Promise.all(
    ['ca', 'sa', 'etcd/ca'].map((name) => lineOfKey(survivor, `/etc/kubernetes/pki/${name}.key`)),
  );
  const adminKey = /client-key-data: .{100}(.{40})/.exec(await survivor.read('/etc/kubernetes/admin.conf'))![1];
  const token = /\b[a-z0-9]{6}\.(?=[a-z]*\d)[a-z0-9]{16}\b/;
  const flags = ['--replace', 'n1=n4', '--remove', 'n2', '--confirm-off'];
  await recoverAndSearch(drill, home, flags, [WITNESS.value, 'PRIVATE KEY', adminKey, token, ...keys]);

  const old = [lab.host('n1'), lab.host('n2')];
  await Promise.all(old.map((host) => host.powerOn()));
  for (const host of old) {
    const log = sh`cat /var/log/pods/*_etcd-*/etcd/*.log || true`;
    await expect.poll(() => host.run(log), { timeout: 180_000 }).toContain('permanently removed from the cluster');
  }
  await expectNoWriteOn(etcd, old);
  const resumed = await expectOutcome(requorum(['resume', ...YES]));
  expect(old.map(({ name }) => statusOf(resumed, `etcd/retire/${name}`))).toEqual(['done', 'done']);
  await expectHealthy(etcd, [survivor, lab.host('n4')]);
});
