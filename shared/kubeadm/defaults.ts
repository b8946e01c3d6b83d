import type { Fields, Leaf } from './fields';

type Defaults = Record<string, Leaf | undefined>;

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
  return [...fields.keys()].some((key) => key.startsWith(`${path}.`));
}

function nodeRegistration(controlPlane: boolean): Defaults {
  const taints = controlPlane ? ['node-role.kubernetes.io/control-plane:NoSchedule'] : [];
  return under('nodeRegistration', { ...IMAGE_PULLS, criSocket: CRI_SOCKET, taints });
}

function bootstrapTokens(fields: Fields): Defaults {
  const tokens = [...fields.keys()].flatMap((path) => /^bootstrapTokens\[\d+\]/.exec(path) ?? []);
  const all = new Set(['bootstrapTokens[0]', ...tokens]);
  return Object.fromEntries([...all].flatMap((token) => Object.entries(under(token, TOKEN))));
}

function kubelet(cluster: Fields): Defaults {
  const network = /^(\d+\.\d+\.\d+)\.0\//.exec(String(cluster.get('networking.serviceSubnet')?.value))?.[1];
  return {
    'authentication.anonymous.enabled': false,
    'authentication.webhook.enabled': true,
    'authentication.x509.clientCAFile': `${String(cluster.get('certificatesDir')?.value)}/ca.crt`,
    'authorization.mode': 'Webhook',
    cgroupDriver: 'systemd',
    'clusterDNS[0]': network && `${network}.10`,
    clusterDomain: cluster.get('networking.dnsDomain')?.value,
    healthzBindAddress: '127.0.0.1',
    healthzPort: 10248,
    rotateCertificates: true,
    staticPodPath: '/etc/kubernetes/manifests',
  };
}

function kubeProxy(cluster: Fields): Defaults {
  return {
    bindAddress: '0.0.0.0',
    'clientConnection.kubeconfig': '/var/lib/kube-proxy/kubeconfig.conf',
    clusterCIDR: cluster.get('networking.podSubnet')?.value,
  };
}

/** What kubeadm and Cluster API fill in without looking at a host, for each part of a configuration. */
const DEFAULTS = {
  ClusterConfiguration: (fields: Fields) => ({
    kubernetesVersion: 'stable-1',
    clusterName: 'kubernetes',
    certificatesDir: CERTIFICATES_DIR,
    imageRepository: 'registry.k8s.io',
    encryptionAlgorithm: 'RSA-2048',
    certificateValidityPeriod: '8760h0m0s',
    caCertificateValidityPeriod: '87600h0m0s',
    'networking.dnsDomain': 'cluster.local',
    'networking.serviceSubnet': '10.96.0.0/12',
    'etcd.local.dataDir': holds(fields, 'etcd.external') ? undefined : '/var/lib/etcd',
  }),
  InitConfiguration: (fields: Fields) => ({
    ...TIMEOUTS,
    ...nodeRegistration(true),
    ...bootstrapTokens(fields),
    'localAPIEndpoint.bindPort': 6443,
  }),
  JoinConfiguration: (fields: Fields) => ({
    ...TIMEOUTS,
    ...nodeRegistration(fields.has('controlPlane')),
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
  // Alone in a file, these two never pass through kubeadm.
  KubeletConfiguration: (_: Fields, cluster?: Fields) => (cluster ? kubelet(cluster) : {}),
  KubeProxyConfiguration: (_: Fields, cluster?: Fields) => (cluster ? kubeProxy(cluster) : {}),
  KubeadmConfig: () => ({ format: 'cloud-config' }),
  KubeadmControlPlane: () => ({
    replicas: 1,
    'rollout.strategy.type': 'RollingUpdate',
    'rollout.strategy.rollingUpdate.maxSurge': 1,
  }),
} satisfies Record<string, (fields: Fields, cluster?: Fields) => Defaults>;

export type PartKind = keyof typeof DEFAULTS;

/** `cluster` is the ClusterConfiguration beside it, as written. */
export function withDefaults(kind: PartKind, written: Fields, cluster?: Fields): Fields {
  const defaults = DEFAULTS[kind](written, cluster && withDefaults('ClusterConfiguration', cluster));
  const fields = new Map(written);
  for (const [path, value] of Object.entries<Leaf | undefined>(defaults)) {
    if (value !== undefined && !fields.has(path)) fields.set(path, { value, written: null });
  }
  return fields;
}
