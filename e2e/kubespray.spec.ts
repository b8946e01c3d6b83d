import { writeFileSync } from 'node:fs';
import { sh } from '../electron/ssh/script';
import { expect, expectOutcome, statusOf, test, YES } from './support/fixtures';
import { configurationOf, expectControlPlane, expectForgotten, KUBERNETES_TIMEOUT } from './support/kubernetes';

const DISCOVERY = '/etc/kubernetes/cluster-info-discovery-kubeconfig.yaml';
const findingsOf = async (requorum, id) =>
  (await requorum(['diagnose', '--json'])).json().findings.filter((one) => one.id === id);
const evidenceOf = (findings) => findings.flatMap(({ evidence }) => evidence.map(({ text }) => text)).join('\n');
test.setTimeout(KUBERNETES_TIMEOUT);

test('the endpoint and a second node are replaced, with encryption at rest @long', async ({ startDrill }) => {
  const drill = await startDrill('kubespray-quorum-lost');
  const { lab, etcd, worker, requorum } = drill;
  const report = await expectOutcome(
    requorum(['recover', '--replace', 'n1=n4', '--replace', 'n2=n5', '--confirm-off', ...YES]),
  );
  expect(['etcd/retire/n1', 'etcd/retire/n2'].map((id) => statusOf(report, id))).toEqual(['skipped', 'skipped']);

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

test('a node joins with anonymous access removed, and the worker gets its discovery file @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('no-anonymous-access');
  const { lab, worker, requorum } = drill;
  const validate = sh`kubeadm config validate --config /etc/kubernetes/kubeadm-client.conf`;
  await expect(worker.run(validate)).rejects.toThrow('not a valid HTTPS URL or a file on disk');
  // An empty file passes that validation, and would fail the join.
  await worker.write(DISCOVERY, '');
  await expect
    .poll(async () => evidenceOf(await findingsOf(requorum, 'discovery-file-missing')))
    .toContain('cluster-info is off');

  await expectOutcome(requorum(['recover', '--replace', 'n3=n4', ...YES]));
  for (const host of [worker, lab.host('n4')])
    expect(await host.read(DISCOVERY)).toContain('server: https://10.77.0.11:6443');
  expect(await worker.run(validate)).toBe('ok\n');
  expect(await drill.kubectl(sh`-n kube-public get rolebindings -o name`)).not.toContain(
    'bootstrap-signer-clusterinfo',
  );
  await expectControlPlane(drill, ['n1', 'n2', 'n4']);
});

test('bad certificate names are traced, and stop the plan before any change @long', async ({ startDrill }) => {
  const drill = await startDrill('bad-cert-san');
  const { lab, requorum } = drill;
  const validate = sh`kubeadm config validate --config /etc/kubernetes/kubeadm-config.yaml`;
  await expect(lab.host('n1').run(validate)).rejects.toThrow('altname is not a valid');
  const evidence = evidenceOf(await findingsOf(requorum, 'invalid-cert-san'));
  expect(evidence).toMatch(/supplementary_addresses_in_ssl_keys, in .*all\.yml, line \d+/);
  expect(evidence).toContain('the FQDN, on line 2 of n2:/etc/hosts');

  const before = await configurationOf(lab.hosts);
  const refused = await requorum(['recover', '--replace', 'n3=n4', ...YES]);
  expect([refused.code, refused.json().outcome]).toEqual([3, 'refused']);
  expect(await configurationOf(lab.hosts)).toEqual(before);

  const [{ recommended, flag }] = (await requorum(['plan', '--replace', 'n3=n4', '--json'])).json().choicesNeeded;
  expect(recommended).toEqual(expect.arrayContaining(['node1', 'kube-master.k8s-cluster']));
  await expectOutcome(requorum(['recover', '--replace', 'n3=n4', ...flag.split(' '), ...YES]));
  expect(await lab.host('n1').run(validate)).toBe('ok\n');
  expect(
    await lab.host('n4').run(sh`openssl x509 -in /etc/kubernetes/ssl/apiserver.crt -noout -ext subjectAltName`),
  ).toContain('DNS:node1,');
  await expectControlPlane(drill, ['n1', 'n2', 'n4']);
});

test('drift is told from defaults, a kubeconfig is read where it is, and a repair is undone @long', async ({
  startDrill,
}, info) => {
  const drill = await startDrill('stale-address');
  const { lab, worker, requorum } = drill;
  expect((await requorum(['diagnose'])).code).toBe(0);
  const file = '/etc/kubernetes/kubeadm-config.yaml';
  await lab
    .host('n2')
    .run(sh`sed -i ${'s/^clusterName: .*/&\\nimageRepository: registry.k8s.io\\ncontrollerManager: {}/'} ${file}`);
  await lab.host('n3').run(sh`sed -i ${'s/^clusterName: .*/&\\nnetworking: {dnsDomain: other.local}/'} ${file}`);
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
