import { X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { powerOff } from '../electron/drill/incidents';
import { addBadCertificateNames, removeAnonymousAccess } from '../electron/drill/kubeadm/faults';
import { CLIENT_FILE } from '../electron/drill/kubeadm/kubespray';
import { sh } from '../electron/host';
import { DISCOVERY_FILE, KUBEADM_FILE, KUBELET_KUBECONFIG } from '../shared/model';
import { expect, expectOutcome, statusOf, test, YES } from './support/fixtures';
import { configurationOf, expectControlPlane, expectForgotten, KUBERNETES_TIMEOUT } from './support/kubernetes';

const findingsOf = async (requorum, ...ids) =>
  (await requorum(['diagnose', '--json'])).json().findings.filter(({ id }) => ids.includes(id));
const evidenceOf = (findings) => findings.flatMap(({ evidence }) => evidence.map(({ text }) => text)).join('\n');
test.setTimeout(KUBERNETES_TIMEOUT);

test('a node is replaced with anonymous access removed, once its bad certificate names are corrected', async ({
  startDrill,
}) => {
  const drill = await startDrill('kubespray-healthy');
  const { lab, worker, requorum } = drill;
  const [n1, n4] = [lab.host('n1'), lab.host('n4')];
  for (const fault of [removeAnonymousAccess, addBadCertificateNames, powerOff(3)]) await fault(drill);
  const validate = (file: string) => sh`kubeadm config validate --config ${file}`;
  await expect(n1.run(validate(KUBEADM_FILE))).rejects.toThrow('altname is not a valid');
  await expect(worker.run(validate(CLIENT_FILE))).rejects.toThrow('not a valid HTTPS URL or a file on disk');
  // An empty file passes that validation, and would fail the join.
  await worker.write(DISCOVERY_FILE, '');
  // kubeadm copies such variables from its own environment into the manifests.
  await n4.write('/etc/environment', 'http_proxy=http://127.0.0.1:9\n');
  await n4.write('/etc/sudoers.d/proxy', 'Defaults env_file=/etc/environment\n', { mode: 0o440 });

  await expect(async () => {
    const seen = evidenceOf(await findingsOf(requorum, 'discovery-file-missing', 'invalid-cert-san'));
    expect(seen).toContain('cluster-info is off');
    expect(seen).toMatch(/supplementary_addresses_in_ssl_keys, in .*all\.yml, line \d+/);
    expect(seen).toContain('the FQDN, on line 2 of n2:/etc/hosts');
  }).toPass({ timeout: 60_000 });

  const before = await configurationOf(lab.hosts);
  const refused = await requorum(['recover', '--replace', 'n3=n4', ...YES]);
  expect([refused.code, refused.json().outcome]).toEqual([3, 'refused']);
  expect(await configurationOf(lab.hosts)).toEqual(before);

  const [{ recommended, flag }] = (await requorum(['plan', '--replace', 'n3=n4', '--json'])).json().choicesNeeded;
  expect(recommended).toEqual(expect.arrayContaining(['node1', 'kube-master.k8s-cluster']));
  await expectOutcome(requorum(['recover', '--replace', 'n3=n4', ...flag.split(' '), ...YES]));
  await expectControlPlane(drill, ['n1', 'n2', 'n4']);
  await expectForgotten(drill, ['n3'], ['n1', 'n2', 'n4', 'w1']);

  expect([await n1.run(validate(KUBEADM_FILE)), await worker.run(validate(CLIENT_FILE))]).toEqual(['ok\n', 'ok\n']);
  expect(new X509Certificate(await n4.read('/etc/kubernetes/ssl/apiserver.crt')).checkHost('node1')).toBe('node1');
  for (const host of [worker, n4]) expect(await host.read(DISCOVERY_FILE)).toContain('server: https://10.77.0.11:6443');
  expect(await drill.kubectl(sh`-n kube-public get rolebindings -o name`)).not.toContain(
    'bootstrap-signer-clusterinfo',
  );
  expect((await n4.read('/etc/kubernetes/manifests/kube-apiserver.yaml')).match(/\w+_proxy/g)).toBeNull();
});

test('the endpoint and a second node are replaced, with encryption at rest, and a worker catches up @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('kubespray-quorum-lost');
  const { lab, etcd, worker, requorum } = drill;
  await worker.block({ ports: [22] });
  const report = await expectOutcome(
    requorum(['recover', '--replace', 'n1=n4', '--replace', 'n2=n5', '--confirm-off', ...YES]),
  );
  expect(['etcd/retire/n1', 'etcd/retire/n2'].map((id) => statusOf(report, id))).toEqual(['skipped', 'skipped']);
  await worker.unblock();
  const resumed = await expectOutcome(requorum(['resume', ...YES]));
  expect([report, resumed].map((one) => statusOf(one, 'kubernetes/restart/w1'))).toEqual(['skipped', 'done']);

  const stored = await etcd.etcdctl(lab.host('n4'), ['get', '/registry/secrets/default/witness']);
  expect(stored).toContain('k8s:enc:secretbox');
  await expectControlPlane(drill, ['n3', 'n4', 'n5']);
  await expectForgotten(drill, ['n1', 'n2'], ['n3', 'n4', 'n5', 'w1']);
  expect((await worker.read('/etc/nginx/nginx.conf')).match(/10\.77\.0\.\d+/g)?.sort()).toEqual([
    '10.77.0.13',
    '10.77.0.14',
    '10.77.0.15',
  ]);
  expect(await findingsOf(requorum, 'config-drift')).toEqual([]);
});

test('hosts that have gone to another cluster are left alone at resume @long', async ({ startDrill }) => {
  const { lab, worker, requorum } = await startDrill('no-anonymous-access');
  const [n3, n4] = [lab.host('n3'), lab.host('n4')];
  await worker.block({ ports: [22] });
  const neverJoins = '#!/bin/sh\n[ "$1" != join ] && exec /usr/local/bin/kubeadm "$@"';
  await n4.write('/usr/local/sbin/kubeadm', neverJoins, { mode: 0o755 });
  const steps = ['kubernetes/retire/n3', 'kubernetes/restart/w1', 'kubernetes/join/n4'];
  const first = (await requorum(['recover', '--replace', 'n3=n4', ...YES])).json();
  expect(steps.map((id) => statusOf(first, id))).toEqual(['skipped', 'skipped', 'failed']);

  await Promise.all([n3.powerOn(), worker.unblock()]);
  const hosts = [n3, worker, n4];
  const pem = await n4.run(sh`openssl req -x509 -newkey ed25519 -noenc -keyout /dev/null -subj /CN=kubernetes`);
  const kubeconfig = `clusters:\n- cluster:\n    certificate-authority-data: ${btoa(pem)}\n`;
  for (const host of hosts) await host.write(KUBELET_KUBECONFIG, kubeconfig);
  const state = sh`systemctl is-enabled kubelet; find /etc/kubernetes /etc/nginx -type f -exec sha256sum {} + 2>&1 | sort`;
  const statesOf = () => Promise.all(hosts.map((host) => host.run(state)));
  const before = await statesOf();

  const resumed = await requorum(['resume', ...YES]);
  expect(await statesOf()).toEqual(before);
  expect(steps.map((id) => statusOf(resumed.json(), id))).toEqual(['unchanged', 'unchanged', 'failed']);
  expect(resumed.stdout).toContain('n4 belongs to another Kubernetes cluster');
});

test('drift is told from defaults, a kubeconfig is read where it is, and a repair is undone @long', async ({
  startDrill,
}, info) => {
  const drill = await startDrill('stale-address');
  const { lab, worker, requorum } = drill;
  expect((await requorum(['diagnose'])).code).toBe(0);
  await lab
    .host('n2')
    .run(
      sh`sed -i ${'s/^clusterName: .*/&\\nimageRepository: registry.k8s.io\\ncontrollerManager: {}/'} ${KUBEADM_FILE}`,
    );
  await lab
    .host('n3')
    .run(sh`sed -i ${'s/^clusterName: .*/&\\nnetworking: {dnsDomain: other.local}/'} ${KUBEADM_FILE}`);
  const drift = await findingsOf(requorum, 'config-drift');
  expect(drift.map(({ hosts, evidence }) => [hosts, evidence.length])).toEqual([[['n3'], 1]]);
  expect(evidenceOf(drift)).toMatch(/networking\.dnsDomain.*other\.local/);

  const onHost = '/etc/kubernetes/admin.conf';
  const misplaced = await requorum(['plan', '--kubeconfig', `local:${onHost}`]);
  expect([misplaced.code, misplaced.stderr]).toEqual([
    2,
    expect.stringContaining(`There is no ${onHost} on this machine.`),
  ]);
  const local = info.outputPath('kubeconfig');
  writeFileSync(
    local,
    (await lab.host('n1').read(onHost)).replace(/^current-context: .*/m, 'current-context: elsewhere'),
  );
  expect((await requorum(['plan', '--kubeconfig', `local:${local}`])).stderr).toContain(
    'has no context named "elsewhere"',
  );

  const stale = await worker.read('/etc/nginx/nginx.conf');
  expect(evidenceOf(await findingsOf(requorum, 'stale-address'))).toBe(
    '/etc/nginx/nginx.conf: server 10.77.0.99:6443;',
  );
  const chosen = ['--kubeconfig', `local:${local}`, '--context', 'kubernetes-admin@cluster.local'];
  await expectOutcome(requorum(['recover', ...chosen, ...YES]));
  expect(await worker.read('/etc/nginx/nginx.conf')).not.toContain('10.77.0.99');
  expect((await requorum(['undo', ...YES])).code).toBe(0);
  expect(await worker.read('/etc/nginx/nginx.conf')).toBe(stale);
});
