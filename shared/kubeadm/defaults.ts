import ipaddr from 'ipaddr.js';
import { withoutLeadingZeros } from '../addresses';
import type { Leaf } from '../model';
import { certificatesDirOf, defaultArguments, isIpv6, textIn } from './arguments';
import { EMPTY } from './empty';
import type { Fields } from './fields';

type Defaults = Record<string, Leaf | undefined>;

/** The sections beside one, from which some of its defaults follow. */
export interface Context {
  cluster?: Fields;
  init?: Fields;
}

const IMAGE_REPOSITORY = 'registry.k8s.io';
const CERTIFICATES_DIR = '/etc/kubernetes/pki';
/** kubeadm falls back on this one unless it detects another runtime on the host. */
const CRI_SOCKET = 'unix:///var/run/containerd/containerd.sock';

const TIMEOUTS = under('timeouts', {
  controlPlaneComponentHealthCheck: '4m0s',
  discovery: '5m0s',
  etcdAPICall: '2m0s',
  kubeletHealthCheck: '4m0s',
  kubernetesAPICall: '1m0s',
  tlsBootstrap: '5m0s',
  upgradeManifests: '5m0s',
});
const IMAGE_PULLS = { imagePullPolicy: 'IfNotPresent', imagePullSerial: true };
const UPGRADES = { ...IMAGE_PULLS, certificateRenewal: true, etcdUpgrade: true };
const TOKEN = {
  ttl: '24h0m0s',
  usages: ['authentication', 'signing'],
  groups: ['system:bootstrappers:kubeadm:default-node-token'],
};

function under(path: string, defaults: Defaults): Defaults {
  return Object.fromEntries(Object.entries(defaults).map(([key, value]) => [`${path}.${key}`, value]));
}

function holds(fields: Fields, path: string): boolean {
  return [...fields.keys()].some((key) => key === path || key.startsWith(`${path}.`));
}

function nodeRegistration(fields: Fields, controlPlane: boolean): Defaults {
  const taints = controlPlane ? ['node-role.kubernetes.io/control-plane:NoSchedule'] : [];
  return under('nodeRegistration', {
    ...IMAGE_PULLS,
    criSocket: CRI_SOCKET,
    taints,
    'kubeletExtraArgs.hostname-override': fields.get('nodeRegistration.name')?.value,
  });
}

function bootstrapTokens(fields: Fields): Defaults {
  const tokens = [...fields.keys()].flatMap((path) => /^bootstrapTokens\[\d+\]/.exec(path) ?? []);
  const all = new Set(['bootstrapTokens[0]', ...tokens]);
  return Object.fromEntries([...all].flatMap((token) => Object.entries(under(token, TOKEN))));
}

/** The tenth address of the first subnet. */
function dnsAddress(subnets: string): string | undefined {
  const subnet = withoutLeadingZeros(subnets.replace(/\s*,.*/s, '').trimEnd());
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(subnet)) return /^[\da-f:]+::(?=\/)/.exec(subnets)?.[0].concat('a');
  const { octets } = ipaddr.IPv4.networkAddressFromCIDR(subnet);
  // kubeadm takes the tenth address, and refuses a subnet that is too small for it.
  if (ipaddr.IPv4.parseCIDR(subnet)[1] > 28) return undefined;
  return octets.map((octet, at) => (at === 3 ? octet + 10 : octet)).join('.');
}

function kubelet(fields: Fields, cluster: Fields): Defaults {
  return {
    'authentication.anonymous.enabled': false,
    'authentication.webhook.enabled': true,
    'authentication.x509.clientCAFile': `${certificatesDirOf(cluster)}/ca.crt`,
    'authorization.mode': 'Webhook',
    cgroupDriver: 'systemd',
    'clusterDNS[0]': fields.has('clusterDNS') ? undefined : dnsAddress(textIn(cluster, 'networking.serviceSubnet')),
    clusterDomain: cluster.get('networking.dnsDomain')?.value,
    healthzBindAddress: '127.0.0.1',
    healthzPort: 10248,
    rotateCertificates: true,
    // kubeadm writes neither if it is empty.
    evictionHard: EMPTY,
    enforceNodeAllocatable: [],
    staticPodPath: '/etc/kubernetes/manifests',
  };
}

function kubeProxy(cluster: Fields, init?: Fields): Defaults {
  return {
    bindAddress: isIpv6(cluster, init) ? '::' : '0.0.0.0',
    'clientConnection.kubeconfig': '/var/lib/kube-proxy/kubeconfig.conf',
    clusterCIDR: cluster.get('networking.podSubnet')?.value,
  };
}

/** What kubeadm and Cluster API fill in without checking a host, for each section of a configuration. */
const DEFAULTS = {
  ClusterConfiguration: (fields: Fields) => ({
    kubernetesVersion: 'stable-1',
    clusterName: 'kubernetes',
    certificatesDir: CERTIFICATES_DIR,
    imageRepository: IMAGE_REPOSITORY,
    'dns.imageRepository': textIn(fields, 'imageRepository') || IMAGE_REPOSITORY,
    'etcd.local.imageRepository': textIn(fields, 'imageRepository') || IMAGE_REPOSITORY,
    encryptionAlgorithm: 'RSA-2048',
    certificateValidityPeriod: '8760h0m0s',
    caCertificateValidityPeriod: '87600h0m0s',
    'networking.dnsDomain': 'cluster.local',
    'networking.serviceSubnet': '10.96.0.0/12',
    'etcd.local.dataDir': holds(fields, 'etcd.external') ? undefined : '/var/lib/etcd',
  }),
  InitConfiguration: (fields: Fields) => ({
    ...TIMEOUTS,
    ...nodeRegistration(fields, true),
    ...bootstrapTokens(fields),
    'localAPIEndpoint.bindPort': 6443,
  }),
  JoinConfiguration: (fields: Fields) => ({
    ...TIMEOUTS,
    ...nodeRegistration(fields, fields.has('controlPlane')),
    caCertPath: `${CERTIFICATES_DIR}/ca.crt`,
    'controlPlane.localAPIEndpoint.bindPort': fields.has('controlPlane') ? 6443 : undefined,
    'discovery.tlsBootstrapToken': fields.get('discovery.bootstrapToken.token')?.value,
    'discovery.file.kubeConfig.user.exec.apiVersion': holds(fields, 'discovery.file.kubeConfig.user.exec')
      ? 'client.authentication.k8s.io/v1'
      : undefined,
  }),
  ResetConfiguration: () => ({ ...TIMEOUTS, certificatesDir: CERTIFICATES_DIR, criSocket: CRI_SOCKET }),
  UpgradeConfiguration: () => ({
    ...TIMEOUTS,
    ...under('apply', UPGRADES),
    ...under('node', UPGRADES),
    'plan.etcdUpgrade': true,
  }),
  // kubeadm refuses a file with these two alone, so there they are what the component itself reads.
  KubeletConfiguration: (fields: Fields, { cluster }: Context) =>
    cluster ? kubelet(fields, cluster) : { clusterDNS: [] },
  KubeProxyConfiguration: (_: Fields, { cluster, init }: Context) => (cluster ? kubeProxy(cluster, init) : {}),
  KubeadmConfig: () => ({ format: 'cloud-config' }),
  KubeadmControlPlane: () => ({
    replicas: 1,
    'rollout.strategy.type': 'RollingUpdate',
    'rollout.strategy.rollingUpdate.maxSurge': 1,
  }),
} satisfies Record<string, (fields: Fields, context: Context) => Defaults>;

export type SectionKind = keyof typeof DEFAULTS;

/** `context` is as written. */
export function withDefaults(kind: SectionKind, written: Fields, context: Context = {}): Fields {
  const cluster = context.cluster && withDefaults('ClusterConfiguration', context.cluster);
  const init = context.init && withDefaults('InitConfiguration', context.init);
  const fields = filled(written, DEFAULTS[kind](written, { cluster, init }));
  if (kind !== 'ClusterConfiguration') return fields;
  return filled(fields, defaultArguments(fields, holds(fields, 'etcd.external'), init));
}

function filled(written: Fields, defaults: Defaults): Fields {
  const fields = new Map(written);
  for (const [path, value] of Object.entries(defaults)) {
    if (value !== undefined && !fields.has(path)) fields.set(path, { value, written: null });
  }
  return fields;
}
