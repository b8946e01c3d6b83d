import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { RequorumError } from '../errors';
import { compareConfigurations, parseConfiguration } from '.';
import { clusterWideFacts, compareClusterWide } from './cluster-wide';

const kubeadm = (kind, body = '', version = 'v1beta4') =>
  `apiVersion: kubeadm.k8s.io/${version}\nkind: ${kind}\n${body}\n`;
const cluster = (body = '', version?) => kubeadm('ClusterConfiguration', body, version);
const init = (body = '', version?) => kubeadm('InitConfiguration', body, version);
const join = (body = '', version?) => kubeadm('JoinConfiguration', body, version);
const file = (...documents) => documents.join('---\n');
const configMap = (text) =>
  stringify({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'kubeadm-config' },
    data: { ClusterConfiguration: text },
  });
const clusterApi = (kind, spec, version = 'v1beta1', name = 'cp') =>
  stringify({
    apiVersion: `${kind.includes('ControlPlane') ? 'controlplane' : 'bootstrap'}.cluster.x-k8s.io/${version}`,
    kind,
    metadata: { name },
    spec: kind.endsWith('Template') ? { template: { spec } } : spec,
  });
const controlPlane = (kubeadmConfigSpec, rest = {}, version?) =>
  clusterApi('KubeadmControlPlane', { version: 'v1.34.3', kubeadmConfigSpec, ...rest }, version);

const kubelet = (body = '') => `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n${body}\n`;
const proxy = (body = '') => `apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n${body}\n`;

const parse = (text) => parseConfiguration(text, 'local:k.yaml');
const compare = (left, right, options?) => compareConfigurations(parse(left), parse(right), options);
const paths = (left, right, options?) => compare(left, right, options).differences.map(({ path }) => path);

describe('equal', () => {
  test.each([
    [
      'filled-in defaults',
      cluster(),
      cluster('dns: {}\nproxy: {}\nclusterName: kubernetes\netcd: {local: {dataDir: /var/lib/etcd}}'),
    ],
    [
      'zero values',
      cluster(),
      cluster('clusterName: ""\nscheduler: null\napiServer: {certSANs: [], extraArgs: []}\ndns: {disabled: false}'),
    ],
    ['an implied document', cluster(), file(init('nodeRegistration: {imagePullPolicy: IfNotPresent}'), cluster())],
    ['document order', file(init(), cluster(), join()), file('', join(), cluster(), '# nothing\n', init())],
    ['durations', init('timeouts: {discovery: 90s}'), init('timeouts: {discovery: 1m30s, etcdAPICall: 120000ms}')],
    ['a version without its v', cluster('kubernetesVersion: 1.34.3'), cluster('kubernetesVersion: v1.34.3')],
    [
      'SANs in any order and case',
      cluster('apiServer: {certSANs: [a, B]}'),
      cluster('apiServer: {certSANs: [b, a, a]}'),
    ],
    ['lone carriage returns', cluster('clusterName: a'), cluster('clusterName: a').replaceAll('\n', '\r')],
    ['old booleans', cluster('featureGates: {A: yes}'), cluster('featureGates: {A: true}')],
    [
      'an address that looks like base 60',
      cluster('apiServer: {certSANs: [1:2:3:4:5:6:7:8, e1]}'),
      cluster('apiServer: {certSANs: ["1:2:3:4:5:6:7:8", "e1"]}'),
    ],
    [
      'anchors and merge keys',
      cluster(
        'scheduler: &s {extraArgs: {v: "2"}, extraEnvs: [{name: A}]}\ncontrollerManager: {<<: *s, extraArgs: {v: "3"}}',
        'v1beta3',
      ),
      cluster(
        'scheduler: {extraArgs: {v: "2"}, extraEnvs: [{name: A}]}\ncontrollerManager: {extraArgs: {v: "3"}, extraEnvs: [{name: A}]}',
        'v1beta3',
      ),
    ],
    [
      'v1beta3 and v1beta4',
      file(cluster('apiServer: {timeoutForControlPlane: 5m, extraArgs: {b: "", a: x}}', 'v1beta3')),
      file(
        cluster('apiServer: {extraArgs: [{name: a, value: x}, {name: b}]}'),
        init('timeouts: {controlPlaneComponentHealthCheck: 300s}'),
      ),
    ],
    ['the discovery timeout', join('discovery: {timeout: 1m}', 'v1beta3'), join('timeouts: {discovery: 60s}')],
    [
      'a file and the ConfigMap',
      file(init('nodeRegistration: {name: n1}'), cluster('clusterName: a')),
      configMap(cluster('clusterName: a\ndns: {}')),
    ],
    [
      'JSON in a list',
      cluster(),
      JSON.stringify(
        { kind: 'List', items: [{ apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' }] },
        null,
        '\t',
      ),
    ],
    [
      'a file saved on Windows',
      cluster('clusterName: a'),
      `\ufeff${cluster('clusterName: a  ').replaceAll('\n', '\r\n')}`,
    ],
    [
      "Cluster API's defaults",
      controlPlane({}),
      controlPlane(
        {
          format: 'cloud-config',
          clusterConfiguration: { dns: {} },
          joinConfiguration: { nodeRegistration: { imagePullPolicy: 'IfNotPresent' } },
        },
        { replicas: 1, rolloutStrategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } } },
      ),
    ],
    [
      "Cluster API's v1beta1 and v1beta2",
      controlPlane(
        { initConfiguration: { bootstrapTokens: [{ ttl: '1h' }], nodeRegistration: { kubeletExtraArgs: { v: '2' } } } },
        {
          remediationStrategy: { retryPeriod: '1m' },
          machineTemplate: {
            nodeDrainTimeout: '10s',
            infrastructureRef: { apiVersion: 'infra.io/v1', namespace: 'a' },
          },
        },
      ),
      controlPlane(
        {
          initConfiguration: {
            bootstrapTokens: [{ ttlSeconds: 3600 }],
            nodeRegistration: { kubeletExtraArgs: [{ name: 'v', value: '2' }] },
          },
        },
        {
          remediation: { retryPeriodSeconds: 60 },
          machineTemplate: {
            spec: { deletion: { nodeDrainTimeoutSeconds: 10 }, infrastructureRef: { apiGroup: 'infra.io' } },
          },
        },
        'v1beta2',
      ),
    ],
    [
      'a control plane and its template',
      controlPlane({ format: 'cloud-config' }, { replicas: 3 }),
      clusterApi('KubeadmControlPlaneTemplate', { kubeadmConfigSpec: {} }),
    ],
    [
      "a control plane and one machine's configuration",
      controlPlane({ initConfiguration: { skipPhases: ['addon'] } }),
      clusterApi('KubeadmConfig', {
        joinConfiguration: { controlPlane: {}, discovery: { bootstrapToken: { token: 't' } } },
      }),
    ],
    [
      'a control plane and its ConfigMap',
      controlPlane({}),
      configMap(cluster('kubernetesVersion: v1.34.3\nclusterName: c\nnetworking: {podSubnet: 10.0.0.0/8}')),
    ],
  ])('%s', (_, left, right) => {
    expect(paths(left, right)).toEqual([]);
    expect(paths(right, left)).toEqual([]);
  });
});

describe('different', () => {
  test.each([
    [cluster(), cluster('networking: {podSubnet: 10.0.0.0/8}'), ['ClusterConfiguration.networking.podSubnet']],
    [init(), init('nodeRegistration: {taints: []}'), ['InitConfiguration.nodeRegistration.taints']],
    [
      init(),
      init('nodeRegistration: {imagePullSerial: false}'),
      ['InitConfiguration.nodeRegistration.imagePullSerial'],
    ],
    [cluster(), cluster('featureGates: {A: false}'), ['ClusterConfiguration.featureGates.A']],
    [
      cluster(),
      cluster('scheduler: {extraArgs: [{name: a, value: ""}]}'),
      ['ClusterConfiguration.scheduler.extraArgs.a'],
    ],
    [cluster(), cluster('networking.dnsDomain: cluster.local'), ['ClusterConfiguration.["networking.dnsDomain"]']],
    [cluster(), cluster('__proto__: {a: 1}'), ['ClusterConfiguration.__proto__.a']],
    [cluster(), file(cluster(), join()), ['JoinConfiguration']],
    [
      cluster('etcd: {local: {peerCertSANs: [a]}}'),
      cluster('etcd: {local: {peerCertSANs: [A]}}'),
      ['ClusterConfiguration.etcd.local.peerCertSANs'],
    ],
    [
      cluster('scheduler: {extraArgs: [{name: a, value: "1"}, {name: a, value: "2"}]}'),
      cluster('scheduler: {extraArgs: [{name: a, value: "3"}, {name: a, value: "2"}]}'),
      ['ClusterConfiguration.scheduler.extraArgs.a[0]'],
    ],
    [
      cluster('apiServer: {extraVolumes: [{name: a}, {name: b, readOnly: true}]}'),
      cluster('apiServer: {extraVolumes: [{name: b}, {name: a, readOnly: false}]}'),
      ['ClusterConfiguration.apiServer.extraVolumes["b"].readOnly'],
    ],
    [
      configMap(cluster('', 'v1beta3')),
      configMap(cluster('apiServer: {timeoutForControlPlane: 5m}', 'v1beta3')),
      ['ClusterConfiguration.apiServer.timeoutForControlPlane'],
    ],
    [controlPlane({}), controlPlane({ format: 'ignition' }), ['KubeadmControlPlane.spec.kubeadmConfigSpec.format']],
    [controlPlane({}), controlPlane({}, { version: 'v1.33.0' }), ['KubeadmControlPlane.spec.version']],
    [controlPlane({}), configMap(cluster('kubernetesVersion: v1.33.0')), ['KubeadmControlPlane.spec.version']],
    [
      controlPlane({ preKubeadmCommands: ['a', 'b'] }),
      controlPlane({ preKubeadmCommands: ['b', 'a'] }),
      [0, 1].map((index) => `KubeadmControlPlane.spec.kubeadmConfigSpec.preKubeadmCommands[${index}]`),
    ],
    [
      file(...['a', 'b'].map((name) => clusterApi('KubeadmConfigTemplate', { verbosity: 1 }, 'v1beta1', name))),
      file(
        ...['b', 'a'].map((name) =>
          clusterApi('KubeadmConfigTemplate', { verbosity: name === 'a' ? 1 : 2 }, 'v1beta1', name),
        ),
      ),
      ['b: KubeadmConfigTemplate.spec.template.spec.verbosity'],
    ],
  ])('%#', (left, right, expected) => {
    expect(paths(left, right)).toEqual(expected);
    expect(paths(right, left)).toHaveLength(expected.length);
  });

  test("kubeadm's defaults for the kubelet apply only in a kubeadm file", () => {
    const [bare, filled] = [kubelet(''), kubelet('cgroupDriver: systemd\nsyncFrequency: 0s')];
    expect(paths(file(cluster(), bare), file(cluster(), filled))).toEqual([]);
    expect(paths(bare, filled)).toEqual(['KubeletConfiguration.cgroupDriver']);
  });

  test('an empty controlPlane is no worker', () => {
    expect(paths(join(), join('controlPlane: {}'))).toContain('JoinConfiguration.controlPlane');
  });

  test('each side is described', () => {
    expect(
      compare(cluster('apiServer: {certSANs: [a, b]}'), cluster('apiServer: {certSANs: [a]}\nclusterName: c'))
        .differences,
    ).toEqual([
      { path: 'ClusterConfiguration.apiServer.certSANs', left: 'also has ["b"]', right: 'has no others' },
      { path: 'ClusterConfiguration.clusterName', left: '"kubernetes" (default)', right: '"c"' },
    ]);
  });

  test('parts that only one kind can hold are named', () => {
    expect(compare(file(cluster(), join('caCertPath: /a')), configMap(cluster())).notCompared).toEqual([
      'JoinConfiguration',
    ]);
  });
});

describe('nothing is passed over in silence', () => {
  const clusterWide = { clusterWide: true };
  const timeout = (value) => cluster(`apiServer: {timeoutForControlPlane: ${value}}`, 'v1beta3');
  const TIMEOUT = 'ClusterConfiguration.apiServer.timeoutForControlPlane';

  test.each([
    ['resolvConf', '""'],
    ['tracing', '{}'],
    ['userNamespaces', '{}'],
    ['evictionHard', '{}'],
    ['enforceNodeAllocatable', '[]'],
    ['containerLogMonitorInterval', '0s'],
  ])("the kubelet's %s: %s is not an absent field", (name, value) => {
    expect(paths(kubelet(), kubelet(`${name}: ${value}`))).toEqual([`KubeletConfiguration.${name}`]);
  });

  test.each([
    [file(cluster(), kubelet()), file(cluster(), kubelet('clusterDNS: []'))],
    [init('bootstrapTokens: [{}]'), init('bootstrapTokens: [{}, {}]')],
    [cluster(), cluster('etcd: {external: {}}')],
    [controlPlane({ users: [{ name: 'u' }] }), controlPlane({ users: [{ name: 'u', sudo: '' }] })],
    [cluster('certificateValidityPeriod: 1h', 'v1beta3'), cluster('certificateValidityPeriod: 1h')],
    [join('discovery: {timeout: 1m}'), join('timeouts: {discovery: 1m}')],
  ])('what only looks empty or moved is a difference: %#', (left, right) => {
    expect(paths(left, right)).toHaveLength(1);
  });

  test('the control-plane timeout counts cluster-wide, and as drift', () => {
    expect(paths(timeout('5m'), timeout('6m'), clusterWide)).toEqual([TIMEOUT]);
    expect(paths(timeout('5m'), cluster('', 'v1beta3'), clusterWide)).toEqual([TIMEOUT]);
    expect(compare(timeout('5m'), cluster(), clusterWide)).toEqual({ differences: [], notCompared: [TIMEOUT] });
    const [five, six, newer] = [timeout('5m'), timeout('6m'), cluster()].map((text) => clusterWideFacts(parse(text)));
    expect(compareClusterWide(five, six, [])).toHaveLength(1);
    expect(compareClusterWide(five, newer, [])).toEqual([]);
  });

  test.each([
    [cluster(), file(cluster(), '{apiVersion: v1, kind: Secret, metadata: {name: s}}'), {}, 'Secret/s'],
    [cluster(), file(cluster(), join()), clusterWide, 'JoinConfiguration'],
    [cluster(), file(cluster(), clusterApi('KubeadmConfigTemplate', {})), clusterWide, 'KubeadmConfigTemplate/cp'],
    [configMap(cluster()), configMap(file(cluster(), join())), {}, 'JoinConfiguration'],
    [configMap(cluster()), `${configMap(cluster())}  ClusterStatus: x`, {}, 'ConfigMap.data.ClusterStatus'],
    [controlPlane({}), `${controlPlane({})}status: {ready: true}`, {}, 'KubeadmControlPlane.status'],
    [cluster(), cluster('apiServer: {timeoutForControlPlane: 5m}'), {}, TIMEOUT],
    [
      controlPlane({}),
      configMap(cluster('kubernetesVersion: v1.34.3\nclusterName: c')),
      {},
      'ClusterConfiguration.clusterName',
    ],
    [
      cluster('controlPlaneEndpoint: n1'),
      cluster('controlPlaneEndpoint: n2'),
      { ...clusterWide, hostNames: ['n1', 'n2'] },
      'ClusterConfiguration.controlPlaneEndpoint',
    ],
  ])('what is left out is named: %#', (left, right, options, name) => {
    for (const found of [compare(left, right, options), compare(right, left, options)]) {
      expect(found).toEqual({ differences: [], notCompared: expect.arrayContaining([name]) });
    }
  });
});

describe('what kubeadm writes anyway', () => {
  const withArgument = (component, name, value, more = '') =>
    cluster(`${component}: {extraArgs: {${name}: "${value}"}}\n${more}`, 'v1beta3');

  test.each([
    kubelet('cgroupDriver: systemd'),
    kubelet('readOnlyPort: 0\nserverTLSBootstrap: false\nrotateCertificates: false\nevictionHard: {}'),
    proxy('bindAddress: 0.0.0.0'),
  ])('a component that only repeats it equals none: %#', (document) => {
    expect(compare(cluster(), file(cluster(), document))).toEqual({ differences: [], notCompared: [] });
  });

  test.each([
    ['apiServer', 'authorization-mode', 'Node,RBAC', ''],
    ['apiServer', 'enable-bootstrap-token-auth', 'true', ''],
    ['apiServer', 'client-ca-file', '/ssl/ca.crt', 'certificatesDir: /ssl/'],
    ['apiServer', 'etcd-servers', 'https://b,https://a', 'etcd: {external: {endpoints: [https://b, https://a]}}'],
    ['controllerManager', 'cluster-cidr', '10.0.0.0/8', 'networking: {podSubnet: 10.0.0.0/8}'],
    ['scheduler', 'bind-address', '127.0.0.1', ''],
  ])('%s --%s=%s is no difference and no drift', (component, name, value, more) => {
    const [bare, same] = [cluster(more, 'v1beta3'), withArgument(component, name, value, more)];
    const other = withArgument(component, name, 'other', more);
    expect(compare(bare, same)).toEqual({ differences: [], notCompared: [] });
    expect(paths(bare, other)).toEqual([`ClusterConfiguration.${component}.extraArgs.${name}`]);
    const drift = (text) => compareClusterWide(clusterWideFacts(parse(bare)), clusterWideFacts(parse(text)), []);
    expect([drift(same).length, drift(other).length]).toEqual([0, 1]);
  });

  test('a flag counts where kubeadm would not pass it, or not on every node', () => {
    const structured = (more) => cluster(`apiServer: {extraArgs: {authorization-config: /a${more}}}`, 'v1beta3');
    expect(paths(structured(''), structured(', authorization-mode: "Node,RBAC"'))).toHaveLength(1);
    const onNode = (text) => file(init('localAPIEndpoint: {advertiseAddress: 192.0.2.1}', 'v1beta3'), text);
    const [bare, pinned] = [cluster(), withArgument('apiServer', 'advertise-address', '192.0.2.1')].map(onNode);
    expect(paths(bare, pinned)).toEqual([]);
    expect(paths(bare, pinned, { clusterWide: true })).toHaveLength(1);
  });
});

describe('between hosts', () => {
  const onHost = (name, address, servers = 'https://192.0.2.1:2379') =>
    file(
      init(`nodeRegistration: {name: ${name}}`),
      cluster(
        `controlPlaneEndpoint: "${address}:6443"\napiServer: {certSANs: [lb, ${name}]}\netcd: {external: {endpoints: ["${servers}"]}}`,
      ),
    );
  const hostNames = ['n1', 'n2', '192.0.2.1', '192.0.2.2', '2001:db8::1'];
  const drift = (left, right) => {
    const [a, b] = [left, right].map((text) => JSON.parse(JSON.stringify(clusterWideFacts(parse(text)))));
    const found = compareClusterWide(a, b, hostNames).map(({ path }) => path);
    expect(found).toEqual(paths(left, right, { clusterWide: true, hostNames }));
    return found;
  };

  test("each host's own name is no drift", () => {
    expect(drift(onHost('n1', '192.0.2.1'), onHost('n2', '192.0.2.2'))).toEqual([]);
    expect(drift(onHost('n1', '[2001:db8::1]'), onHost('n2', '[2001:db8::1]'))).toEqual([]);
  });

  test('a stranger, or other etcd servers, are', () => {
    expect(drift(onHost('n1', '192.0.2.1'), onHost('n10', '192.0.2.10', 'https://192.0.2.2:2379'))).toEqual(
      ['apiServer.certSANs', 'controlPlaneEndpoint', 'etcd.external.endpoints'].map(
        (path) => `ClusterConfiguration.${path}`,
      ),
    );
  });

  test('secrets are compared, but stay out of the facts', () => {
    const withSecret = (value) => cluster(`apiServer: {extraEnvs: [{name: A, value: ${value}}]}`);
    expect(JSON.stringify(clusterWideFacts(parse(withSecret('canary'))))).not.toContain('canary');
    expect(drift(withSecret('canary'), withSecret('canary'))).toEqual([]);
    expect(drift(withSecret('canary'), withSecret('other'))).toHaveLength(1);
  });
});

test.each([
  (secret) => init(`bootstrapTokens: [{token: ${secret}}]\ncertificateKey: ${secret}`),
  (secret) => join(`discovery: {bootstrapToken: {token: ${secret}}}\ncontrolPlane: {certificateKey: ${secret}}`),
  (secret) =>
    cluster(`apiServer: {extraArgs: {oidc-client-secret: ${secret}}, extraEnvs: [{name: A, value: ${secret}}]}`),
  (secret) => cluster(`etcd: {external: {endpoints: ["https://root:${secret}@e:2379"]}}\nunheardOf: ${secret}`),
  (secret) =>
    controlPlane({
      files: [{ path: '/a', content: secret }],
      users: [{ name: 'u', passwd: secret }],
      postKubeadmCommands: [secret],
    }),
])('secret %# is compared but not shown', (withSecret) => {
  for (const [left, right] of [
    ['canary1', 'canary2'],
    ['7770001', '7770002'],
  ]) {
    const { differences } = compare(withSecret(left), withSecret(right));
    expect(differences).not.toEqual([]);
    expect(JSON.stringify(differences)).not.toMatch(/canary|777/);
  }
});

describe('bad input', () => {
  const doubling = Array.from({ length: 40 }, (_, index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}]`);
  const chain = Array.from({ length: 100 }, (_, index) => `a${index + 1}: &a${index + 1} [*a${index}]`);
  test.each([
    ['', 'holds no kubeadm configuration'],
    ['canary', 'lacks a kind or an apiVersion'],
    [file(cluster(), 'clusterName: canary'), 'document 2: it lacks a kind'],
    [cluster('', 'v1beta2'), 'has the apiVersion kubeadm.k8s.io/v1beta2'],
    [kubeadm('ClusterConfig'), 'kubeadm has no kind ClusterConfig'],
    [kubeadm('clusterconfiguration'), 'wrong letter case'],
    [file(cluster(), cluster()), 'holds ClusterConfiguration twice'],
    [cluster('a: canary\na: b'), 'line 4: this key is already set'],
    [cluster('a:\n\tb: canary'), 'line 4: YAML cannot be indented with tabs'],
    [cluster('a: "canary\nb: c'), 'not valid YAML'],
    [cluster('a:\u00a0canary\nb: c'), 'line 3: it has a no-break space'],
    [cluster(`a: ${']'.repeat(1_000_000)}`), 'more than 200,000 YAML tokens'],
    [cluster('a: *canary'), 'line 3: an alias names no complete anchor'],
    [cluster('a: &a [*a]'), 'line 3: an alias names no complete anchor'],
    [cluster('a: &a 1\nb: &a [*a, *canary]'), 'line 4: an alias names no complete anchor'],
    [cluster('a: {{ canary }}'), 'line 3: a key is not plain text'],
    [configMap(cluster('a: [')), 'The ClusterConfiguration in local:k.yaml, line'],
    [cluster(['a0: &a0 x', ...doubling].join('\n')), 'expands too far'],
    [cluster(['a0: &a0 x', ...chain].join('\n')), 'nests more than 64 levels'],
    [cluster(`a: ${'['.repeat(5000)}${']'.repeat(5000)}`), 'nests more than 64 levels'],
    [cluster(`# ${'x'.repeat(3_000_000)}`), 'larger than 2 MiB'],
  ])('%# is refused without quoting a value', (text, message) => {
    expect(() => parse(text)).toThrow(message);
    expect(() => parse(text)).not.toThrow('canary');
  });

  test('things with nothing in common are not called equal', () => {
    expect(() => compare(join(), configMap(cluster()))).toThrow('no part in common');
    expect(() => compare(join(), cluster(), { clusterWide: true })).toThrow('holds no ClusterConfiguration');
  });
});

test('any content equals itself, compares symmetrically, or is refused', () => {
  const key = fc.constantFrom(
    'apiServer',
    'extraArgs',
    'certSANs',
    'name',
    'value',
    'nodeRegistration',
    'taints',
    'files',
    'path',
    'timeouts',
    'a.b',
    'constructor',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, '', 'a', '1m', 0, 1, true, false),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const text = fc.dictionary(key, value, { minKeys: 1 }).map((body) => cluster(stringify(body)));
  fc.assert(
    fc.property(text, text, (left, right) => {
      expect(paths(left, left)).toEqual([]);
      expect(paths(left, right).length).toBe(paths(right, left).length);
    }),
    { seed: 1 },
  );
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a:-[]{}&*!|>#"\' \n\t,?%', '<<', '---') }), (body) => {
      try {
        parse(cluster(body));
      } catch (error) {
        expect(error).toBeInstanceOf(RequorumError);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
}, 60_000);
