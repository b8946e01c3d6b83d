// Seeded differential tests: the real kubeadm decides what is valid and what is equal.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { kubernetesBinaries } from '../electron/drill/kubeadm/image';
import { compareConfigurations, correctedSans, isValidSan, parseConfiguration } from '../shared/kubeadm';
import { normalSan } from '../shared/kubeadm/san';

const seed = Number(process.env.SEED ?? 1);

function dryRunFolder() {
  const folder = test.info().outputPath('dry-run');
  mkdirSync(folder, { recursive: true });
  return folder;
}

async function kubeadm(command: string, text = '') {
  const program = join(await kubernetesBinaries(), 'kubeadm');
  const script = `cat | unshare --net "$0" ${command}`;
  const env = { ...process.env, KUBEADM_INIT_DRYRUN_DIR: dryRunFolder() };
  return spawnSync('sh', ['-c', script, program], { env, input: text, encoding: 'utf8', maxBuffer: 1e8 });
}

const differences = (left: string, right: string) =>
  compareConfigurations(parseConfiguration(left, 'left'), parseConfiguration(right, 'right')).differences;

type Setting = [path: string, ...values: unknown[]];
type Chosen = [path: string, value: unknown][];

/** Sets what kubeadm would otherwise take from the host, the internet or chance. */
const PINNED: Chosen = [
  ['Cluster.kubernetesVersion', 'v1.34.3'],
  ['Init.bootstrapTokens', [{ token: 'abcdef.0123456789abcdef' }]],
  ['Init.localAPIEndpoint.advertiseAddress', '192.0.2.1'],
  ['Init.nodeRegistration.name', 'n1'],
  ['Join.nodeRegistration.name', 'n2'],
  [
    'Join.discovery.bootstrapToken',
    { token: 'abcdef.0123456789abcdef', apiServerEndpoint: '192.0.2.1:6443', unsafeSkipCAVerification: true },
  ],
];

function fileWith(version: string, chosen: Chosen) {
  const documents = {};
  for (const [path, value] of [...PINNED, ...chosen].filter(([, value]) => value !== undefined)) {
    const keys = path.split('.');
    keys.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), documents)[keys.at(-1)] = structuredClone(value);
  }
  return Object.entries<object>(documents)
    .map(([kind, body]) =>
      stringify({ apiVersion: `kubeadm.k8s.io/${version}`, kind: `${kind}Configuration`, ...body }, { version: '1.1' }),
    )
    .join('---\n');
}

test('kubeadm rejects the same certificate names, and accepts the corrected list', async () => {
  const from = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const groups = fc.array(
    fc.constantFrom('', '0', '1', '00001', 'Ab', 'ffff', '10000', 'g', '1.2.3.4', '01.2.3.256', '001.2.3.4'),
    { maxLength: 9 },
  );
  const long = fc
    .tuple(fc.constantFrom('', '*.'), fc.integer({ min: 249, max: 255 }))
    .map(([start, length]) => start + 'a'.repeat(length));
  const name = fc.oneof(
    from(...'abZ09-..*'),
    from(...'a1._, /:%[]éİ\u212a\n', '*.'),
    groups.map((parts) => parts.join(':')),
    from('::', ':', '1', '1:2:3', ':1.2.3.4'),
    long,
  );
  const names = fc.sample(name, { seed, numRuns: 3000 });
  const validate = (certSans: string[]) =>
    kubeadm('config validate --config /dev/stdin', fileWith('v1beta4', [['Cluster.apiServer.certSANs', certSans]]));

  const { stderr } = await validate(names);
  const rejected = new Set(
    [...stderr.matchAll(/certSANs: Invalid value: (".*?"): altname/g)].map(([, quoted]) => JSON.parse(quoted)),
  );
  expect(names.filter((name) => isValidSan(name) === rejected.has(normalSan(name)))).toEqual([]);
  expect(rejected.size).toBeGreaterThan(500);
  expect(new Set(names.filter(isValidSan)).size).toBeGreaterThan(100);
  expect(await validate(correctedSans(names))).toMatchObject({ status: 0 });
});

test('all that kubeadm prints as its defaults equals a file that leaves them out', async () => {
  const { stdout } = await kubeadm(
    'config print init-defaults --component-configs KubeletConfiguration,KubeProxyConfiguration',
  );
  const bare = `{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration}
---
{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration}
---
{apiVersion: kubeproxy.config.k8s.io/v1alpha1, kind: KubeProxyConfiguration}`;
  // What is left are kubeadm's placeholders.
  expect(differences(bare, stdout).map(({ path }) => path)).toEqual([
    'ClusterConfiguration.kubernetesVersion',
    'InitConfiguration.bootstrapTokens[0].token',
    'InitConfiguration.localAPIEndpoint.advertiseAddress',
    'InitConfiguration.nodeRegistration.name',
  ]);
});

const node = (kind: string): Setting[] => [
  [`${kind}.nodeRegistration.imagePullPolicy`, 'IfNotPresent', '', 'Always'],
  [`${kind}.nodeRegistration.criSocket`, '/var/run/containerd/containerd.sock', 'unix:///run/crio.sock'],
  [
    `${kind}.nodeRegistration.taints`,
    null,
    [],
    [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }],
  ],
];

const COMMON: Setting[] = [
  ['Cluster.kubernetesVersion', '1.34.3', 'v1.34.1'],
  ['Cluster.clusterName', 'kubernetes', '', 'prod'],
  ['Cluster.certificatesDir', '/etc/kubernetes/pki', '/etc/kubernetes/ssl'],
  ['Cluster.imageRepository', 'registry.k8s.io', 'mirror.example'],
  [
    'Cluster.networking',
    {},
    { dnsDomain: 'cluster.local', serviceSubnet: '10.96.0.0/12' },
    { podSubnet: '10.244.0.0/16' },
  ],
  ['Cluster.dns', {}, null, { imageTag: 'v1' }],
  [
    'Cluster.etcd',
    { local: {} },
    { local: { dataDir: '/var/lib/etcd' } },
    { external: { endpoints: ['http://192.0.2.1:2379'] } },
  ],
  ['Cluster.apiServer.certSANs', [], ['Node1'], ['node1']],
  [
    'Cluster.apiServer.extraVolumes',
    ...[undefined, false, true].map((readOnly) => [{ name: 'a', hostPath: '/a', mountPath: '/a', readOnly }]),
  ],
  ['Init.localAPIEndpoint.bindPort', 6443, 0, 8443],
  ['Init.nodeRegistration.name', 'N1', 'n3'],
  ['Init.bootstrapTokens', ...['24h', '1440m', '1h'].map((ttl) => [{ token: 'abcdef.0123456789abcdef', ttl }])],
  ['Join.caCertPath', '/etc/kubernetes/pki/ca.crt', '/ca.crt'],
  ['Join.discovery.tlsBootstrapToken', 'abcdef.0123456789abcdef', 'fedcba.0123456789abcdef'],
  [
    'Join.controlPlane',
    ...[undefined, 6443].map((bindPort) => ({ localAPIEndpoint: { advertiseAddress: '192.0.2.2', bindPort } })),
  ],
  ...node('Init'),
  ...node('Join'),
];

const SETTINGS: Record<string, Setting[]> = {
  v1beta3: [
    ...COMMON,
    ['Cluster.apiServer.timeoutForControlPlane', '240s', '5m'],
    ['Cluster.scheduler.extraArgs', {}, { v: '2', profiling: '' }, { profiling: '', v: '2' }],
    ['Join.discovery.timeout', '5m', '1.5m'],
  ],
  v1beta4: [
    ...COMMON,
    ['Cluster.encryptionAlgorithm', 'RSA-2048', 'ECDSA-P256'],
    ['Cluster.certificateValidityPeriod', '8760h', '1h'],
    ['Cluster.caCertificateValidityPeriod', '87600h', '9000h'],
    ['Cluster.proxy.disabled', false, true],
    ['Cluster.scheduler.extraArgs', [], [{ name: 'v', value: '' }], [{ name: 'v', value: '2' }]],
    ['Init.nodeRegistration.imagePullSerial', true, false],
    ['Init.timeouts', {}, { etcdAPICall: '120s' }, { kubernetesAPICall: '61s' }],
    ['Reset.force', false, true],
  ],
};

for (const [version, settings] of Object.entries(SETTINGS)) {
  test(`${version} files are equal exactly where kubeadm makes the same of them${version === 'v1beta3' ? ' @long' : ''}`, async () => {
    const migrate = async (text: string) => {
      const { status, stdout, stderr } = await kubeadm('config migrate --old-config /dev/stdin', text);
      expect(status, stderr).toBe(0);
      // Migrating from v1beta4 wipes this timeout, even where the file sets it.
      const migrated = stdout.replace(/ +controlPlaneComponentHealthCheck: 0s\n/g, '');
      expect(differences(text, migrated), text).toEqual([]);
      return migrated;
    };
    const anyValue = ([path, ...values]: Setting) =>
      fc.constantFrom(undefined, ...values).map((value): Chosen[number] => [path, value]);
    const backgrounds = fc.sample(fc.tuple(...settings.map(anyValue)), { seed, numRuns: settings.length });

    // Each value of each setting against leaving it out, with the others drawn at random.
    for (const [index, [path, ...values]] of settings.entries()) {
      const others = backgrounds[index].filter(([other]) => other !== path);
      const without = fileWith(version, others);
      const migrated = await migrate(without);
      for (const value of values) {
        const text = fileWith(version, [...others, [path, value]]);
        const same = (await migrate(text)) === migrated;
        expect(differences(without, text).length === 0, `${path}: ${JSON.stringify(value)}`).toBe(same);
      }
    }
  });
}

/** Runs a phase of `kubeadm init` without changing this machine, and gives a reader of the files that it wrote. */
async function dryRun(phase: string, text: string) {
  const { status, stderr } = await kubeadm(`init phase ${phase} --dry-run --config /dev/stdin`, text);
  expect(status, stderr).toBe(0);
  return (name: string) => readFileSync(join(dryRunFolder(), name), 'utf8');
}

const MANIFESTS = {
  apiServer: 'kube-apiserver',
  controllerManager: 'kube-controller-manager',
  scheduler: 'kube-scheduler',
  'etcd.local': 'etcd',
};
const EXTERNAL = {
  endpoints: ['https://e2:2379', 'https://e1:2379'],
  caFile: '/ca',
  certFile: '/crt',
  keyFile: '/key',
};
const CLUSTERS: Record<string, Chosen> = {
  'a bare cluster': [],
  'an older cluster with its own settings': [
    ['Cluster.kubernetesVersion', 'v1.33.5'],
    ['Cluster.clusterName', 'prod'],
    ['Cluster.certificatesDir', '/etc/kubernetes/ssl/'],
    ['Cluster.networking', { dnsDomain: 'prod', podSubnet: '10.244.0.0/16', serviceSubnet: '10.233.0.128/25' }],
    ['Cluster.etcd.local.dataDir', '/data/etcd'],
    ['Init.localAPIEndpoint.bindPort', 8443],
  ],
  IPv6: [
    ['Init.localAPIEndpoint.advertiseAddress', '2001:db8::1'],
    ['Cluster.networking.serviceSubnet', 'fd00::/112'],
  ],
  'external etcd': [['Cluster.etcd.external', EXTERNAL]],
};

for (const [name, chosen] of Object.entries(CLUSTERS)) {
  test(`repeating what kubeadm writes for ${name} changes nothing`, async () => {
    const bare = fileWith('v1beta4', chosen);
    const isExternal = name === 'external etcd';
    await dryRun('control-plane all', bare);
    await dryRun('etcd local', bare);
    const read = await dryRun('kubelet-start', bare);
    for (const [component, manifest] of Object.entries(MANIFESTS).slice(0, isExternal ? -1 : undefined)) {
      const [, ...flags]: string[] = parse(read(`${manifest}.yaml`)).spec.containers[0].command;
      const withFlags = (suffix: string) => {
        const extraArgs = flags
          .map((flag) => /^--(.*?)=(.*)/.exec(flag))
          .map(([, name, value]) => ({ name, value: value + suffix }));
        return fileWith('v1beta4', [...chosen, [`Cluster.${component}.extraArgs`, extraArgs]]);
      };
      expect(differences(bare, withFlags(''))).toEqual([]);
      expect(differences(bare, withFlags('x'))).toHaveLength(flags.length);
    }
    // The node's own socket is patched in afterwards.
    const kubelet = read('config.yaml').replace(/^containerRuntimeEndpoint: .*/m, '');
    expect(differences(bare, `${bare}---\n${kubelet}`)).toEqual([]);
  });
}

test("an empty value equals an absent one exactly where kubeadm writes the same kubelet's file", async () => {
  const EMPTIES = `
    resolvConf:"" tracing:{} userNamespaces:{} evictionHard:{} evictionSoft:{} enforceNodeAllocatable:[] clusterDNS:[]
    memorySwap:{} cgroupDriver:"" staticPodPath:"" readOnlyPort:0 maxPods:0 port:0 healthzPort:0 eventRecordQPS:0
    eventBurst:0 podPidsLimit:0 podsPerCore:0 rotateCertificates:false serverTLSBootstrap:false failSwapOn:false
    protectKernelDefaults:false seccompDefault:false syncFrequency:0s cpuCFSQuotaPeriod:0s
    containerLogMonitorInterval:0s crashLoopBackOff:{"maxContainerRestartPeriod":"0s"} kubeReserved:{"cpu":""}`;
  const written = async (text: string) => (await dryRun('kubelet-start', text))('config.yaml');
  const bare = fileWith('v1beta4', []);
  const usual = await written(bare);
  for (const line of EMPTIES.trim().split(/\s+/)) {
    const text = `${bare}---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n${line.replace(':', ': ')}\n`;
    expect(differences(bare, text).length === 0, line).toBe((await written(text)) === usual);
  }
});
