import { X509Certificate } from 'node:crypto';
import { kubeadmCa } from '../electron/drill/kubeadm/faults';
import { ENCRYPTION_FILE } from '../electron/drill/kubeadm/kubespray';
import { redate } from '../electron/drill/redate';
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, membersOf, test, YES } from './support/fixtures';
import { expectControlPlane, KUBERNETES_TIMEOUT } from './support/kubernetes';

const SSL = '/etc/ssl/etcd/ssl';

async function diagnose(requorum) {
  const diagnosis = (await requorum(['diagnose', '--json'])).json();
  const problems = diagnosis.findings.filter(({ severity }) => severity !== 'warning');
  const all = diagnosis.findings.map(({ id }) => id);
  return { hosts: diagnosis.hosts, problems, ids: problems.map(({ id }) => id), all };
}

async function expectNothingLeft(requorum) {
  const { problems, all } = await diagnose(requorum);
  expect(problems).toEqual([]);
  expect(all.filter((id) => id.startsWith('cert-'))).toEqual([]);
}

const sums = (host, files = '*.pem') => host.run(sh`cd ${SSL}; find . -name ${files} | sort | xargs sha256sum`);
const memberIds = async (etcd, host) => (await membersOf(etcd, host)).map(({ id }) => id).sort();

test('expired certificates after a reboot are renewed, with no rebuild', async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('cert-expired');
  const { ids, problems, hosts } = await diagnose(requorum);
  expect(ids).toEqual(['cert-expired']);
  expect(problems[0]).toMatchObject({ severity: 'critical', hosts: ['n1', 'n2', 'n3'] });
  expect(hosts.map(({ certificates }) => certificates.length)).toEqual([10, 10, 10]);
  const [keys, ca] = [await sums(member(2), '*-key.pem'), await sums(member(2), 'ca.pem')];

  const report = await expectOutcome(requorum(['recover', ...YES]));
  expect(report.steps.map(({ id }) => id).filter((id) => /swap|remove|join/.test(id))).toEqual([]);
  await expectHealthy(etcd, etcd.members);
  expect([await sums(member(2), '*-key.pem'), await sums(member(2), 'ca.pem')]).toEqual([keys, ca]);
  for (const host of [member(2), member(3)]) expect(await sums(host)).toBe(await sums(member(1)));
  expect(await member(2).run(sh`stat -c '%U %a' ${SSL}/member-n2.pem`)).toBe('etcd 640\n');
  await expectNothingLeft(requorum);
});

test.describe('@long', () => {
  test('certificates that expire soon are renewed while writes go on, and undo puts them back', async ({
    startDrill,
    startWriter,
  }) => {
    const { etcd, requorum } = await startDrill('cert-expiring');
    const { ids, all } = await diagnose(requorum);
    expect([ids, all[0]]).toEqual([[], 'cert-expiring']);
    const before = await Promise.all(etcd.members.map((host) => sums(host)));
    const writer = startWriter(etcd, etcd.members);
    await expectOutcome(requorum(['recover', ...YES]));
    expect((await writer.stop()).failed).toBe(0);
    await expectHealthy(etcd, etcd.members);
    await expectNothingLeft(requorum);

    expect((await requorum(['undo', ...YES])).code).toBe(0);
    expect(await Promise.all(etcd.members.map((host) => sums(host)))).toEqual(before);
  });

  test('expired certificates and a lost member', async ({ startDrill }) => {
    const { etcd, member, spares, requorum } = await startDrill('expired-and-lost');
    const { ids } = await diagnose(requorum);
    expect(ids.slice(0, 2)).toEqual(['cert-expired', 'host-unreachable']);
    const report = await expectOutcome(requorum(['recover', '--replace', 'n3=n4', ...YES]));
    expect(report.steps.map(({ id }) => id)).not.toContain('etcd/swap');
    await expectHealthy(etcd, [member(1), member(2), spares[0]]);
  });

  test('expired certificates and a wiped member, at first with no key to sign with', async ({ startDrill }) => {
    const { etcd, member, requorum } = await startDrill('expired-and-wiped');
    expect((await diagnose(requorum)).ids).toEqual(['cert-expired', 'member-wiped']);
    for (const host of etcd.members) await host.run(sh`mv ${SSL}/ca-key.pem /root/`);
    const refused = await requorum(['recover', '--yes']);
    expect([refused.code, refused.stdout + refused.stderr]).toEqual([3, expect.stringContaining('external')]);

    await member(2).run(sh`mv /root/ca-key.pem ${SSL}/`);
    await expectOutcome(requorum(['recover', ...YES]));
    await expectHealthy(etcd, etcd.members);
    expect(await member(1).run(sh`ls ${SSL}`)).not.toContain('ca-key.pem');
    await expectNothingLeft(requorum);
  });

  for (const scenario of ['address-mismatch', 'name-missing'] as const) {
    test(`${scenario} is repaired in place while writes go on`, async ({ startDrill, startWriter }) => {
      const { etcd, member, requorum } = await startDrill(scenario);
      expect((await diagnose(requorum)).problems).toMatchObject([{ id: 'address-mismatch', hosts: ['n3'] }]);
      const before = await memberIds(etcd, member(1));
      const writer = startWriter(etcd, [member(1), member(2)]);
      await expectOutcome(requorum(['recover', ...YES]));
      expect((await writer.stop()).failed).toBe(0);
      await expectHealthy(etcd, etcd.members);
      expect(await memberIds(etcd, member(1))).toEqual(before);
      expect(await member(1).read('/etc/etcd.env')).toContain(`etcd3=https://${member(3).address}:2380`);
      await expectNothingLeft(requorum);
    });
  }

  test('a host with another authority is named, and left alone', async ({ startDrill }) => {
    const { etcd, member, requorum } = await startDrill('ca-mismatch');
    expect((await diagnose(requorum)).problems).toMatchObject([{ id: 'ca-mismatch', hosts: ['n3'] }]);
    const before = await sums(member(3));
    expect((await requorum(['recover', ...YES])).code).toBe(3);
    expect(await sums(member(3))).toBe(before);

    for (const path of [`${SSL}/ca.pem`, `${SSL}/ca-key.pem`]) {
      await member(3).run(sh`cat >${path}`, { stdin: await member(1).read(path) });
    }
    await member(3).run(sh`systemctl kill -s KILL etcd; systemctl restart etcd`, { timeoutMs: 100_000 });
    await expectHealthy(etcd, etcd.members);
    await expectNothingLeft(requorum);
  });

  test("kubeadm's and the kubelets' certificates are renewed with no API server", async ({ startDrill }) => {
    test.setTimeout(KUBERNETES_TIMEOUT);
    const drill = await startDrill('kubeadm-cert-expired');
    const { requorum, controlPlanes, worker } = drill;
    const { problems, hosts } = await diagnose(requorum);
    expect(problems).toMatchObject([{ id: 'cert-expired', hosts: ['n1', 'n2', 'n3', 'w1'] }]);
    const pathsOn = (host) => hosts.find(({ name }) => name === host).certificates.map(({ path }) => path);
    expect(pathsOn('n2')).toContain('/etc/kubernetes/scheduler.conf');
    expect(pathsOn('w1')).toContain('/var/lib/kubelet/pki/kubelet-client-current.pem');

    const report = await expectOutcome(requorum(['recover', ...YES]));
    expect(JSON.stringify(report)).not.toContain('PRIVATE KEY');
    await expectControlPlane(drill, ['n1', 'n2', 'n3']);
    for (const host of controlPlanes) {
      const table = await host.run(sh`kubeadm certs check-expiration`, { timeoutMs: 120_000 });
      expect(table).toContain('apiserver-etcd-client');
      expect(table).not.toContain('<invalid>');
    }
    await worker.run(sh`test -L /var/lib/kubelet/pki/kubelet-client-current.pem`);
    await expectNothingLeft(requorum);
  });

  test('under Kubespray, another encryption key is named, and a serving API server gets its name back', async ({
    startDrill,
  }) => {
    test.setTimeout(KUBERNETES_TIMEOUT);
    const drill = await startDrill('encryption-key-mismatch');
    const { requorum, lab } = drill;
    const [first, third] = [lab.host('n1'), lab.host('n3')];
    const shared = await first.read(ENCRYPTION_FILE);
    const seen = await diagnose(requorum);
    expect(seen.problems).toMatchObject([{ id: 'encryption-key-mismatch', hosts: ['n3'] }]);
    expect(JSON.stringify(seen)).not.toContain(/secret: (\S+)/.exec(shared)[1]);
    await third.run(sh`cat >${ENCRYPTION_FILE}`, { stdin: shared });

    const path = '/etc/kubernetes/ssl/apiserver.crt';
    await redate([third], path, kubeadmCa(third), 300, 'DNS:kubernetes,DNS:localhost,IP:127.0.0.1');
    expect((await diagnose(requorum)).problems).toMatchObject([{ id: 'address-mismatch', hosts: ['n3'] }]);
    await expectOutcome(requorum(['recover', ...YES]));
    expect(new X509Certificate(await third.read(path)).checkIP(third.address)).toBe(third.address);
    await expectControlPlane(drill, ['n1', 'n2', 'n3']);
    await expectNothingLeft(requorum);
  });
});
