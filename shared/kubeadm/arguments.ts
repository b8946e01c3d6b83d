/** The flags that kubeadm passes by itself. An extra argument that repeats one changes nothing. */
import { withBrackets } from '../addresses';
import type { Fields } from './fields';

type Flags = Record<string, string | undefined>;

/** What the flags are made from. Empty text is a value that is not set, or not known. */
interface Inputs {
  cluster: (path: string) => string;
  node: (path: string) => string;
  pki: string;
  loopback: string;
}

export function textIn(fields: Fields | undefined, path: string): string {
  return String(fields?.get(path)?.value ?? '');
}

export function certificatesDirOf(cluster: Fields): string {
  return textIn(cluster, 'certificatesDir').replace(/\/+$/, '');
}

/** kubeadm goes by the node's address, whose family the first service subnet shares. */
export function isIpv6(cluster: Fields, init?: Fields): boolean {
  return /^[^,]*:/.test(
    textIn(init, 'localAPIEndpoint.advertiseAddress') || textIn(cluster, 'networking.serviceSubnet'),
  );
}

function etcdClient({ cluster, pki, loopback }: Inputs, isExternal: boolean): Flags {
  if (!isExternal) {
    return {
      'etcd-servers': cluster('etcd.local.extraArgs.advertise-client-urls') || `https://${loopback}:2379`,
      'etcd-cafile': `${pki}/etcd/ca.crt`,
      'etcd-certfile': `${pki}/apiserver-etcd-client.crt`,
      'etcd-keyfile': `${pki}/apiserver-etcd-client.key`,
    };
  }
  const [certFile, keyFile] = [cluster('etcd.external.certFile'), cluster('etcd.external.keyFile')];
  return {
    'etcd-servers': cluster('etcd.external.endpoints'),
    'etcd-cafile': cluster('etcd.external.caFile'),
    'etcd-certfile': keyFile && certFile,
    'etcd-keyfile': certFile && keyFile,
  };
}

function apiServer({ cluster, node, pki }: Inputs): Flags {
  return {
    'advertise-address': node('localAPIEndpoint.advertiseAddress'),
    'allow-privileged': 'true',
    'authorization-mode': cluster('apiServer.extraArgs.authorization-config') ? undefined : 'Node,RBAC',
    'client-ca-file': `${pki}/ca.crt`,
    'enable-admission-plugins': 'NodeRestriction',
    'enable-bootstrap-token-auth': 'true',
    'kubelet-client-certificate': `${pki}/apiserver-kubelet-client.crt`,
    'kubelet-client-key': `${pki}/apiserver-kubelet-client.key`,
    'kubelet-preferred-address-types': 'InternalIP,ExternalIP,Hostname',
    'proxy-client-cert-file': `${pki}/front-proxy-client.crt`,
    'proxy-client-key-file': `${pki}/front-proxy-client.key`,
    'requestheader-allowed-names': 'front-proxy-client',
    'requestheader-client-ca-file': `${pki}/front-proxy-ca.crt`,
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-username-headers': 'X-Remote-User',
    'secure-port': node('localAPIEndpoint.bindPort'),
    'service-account-issuer': `https://kubernetes.default.svc.${cluster('networking.dnsDomain')}`,
    'service-account-key-file': `${pki}/sa.pub`,
    'service-account-signing-key-file': `${pki}/sa.key`,
    'service-cluster-ip-range': cluster('networking.serviceSubnet'),
    'tls-cert-file': `${pki}/apiserver.crt`,
    'tls-private-key-file': `${pki}/apiserver.key`,
  };
}

function leaderElected(kubeconfig: string): Flags {
  return {
    'authentication-kubeconfig': kubeconfig,
    'authorization-kubeconfig': kubeconfig,
    'bind-address': '127.0.0.1',
    kubeconfig,
    'leader-elect': 'true',
  };
}

function controllerManager({ cluster, pki }: Inputs): Flags {
  const podSubnet = cluster('networking.podSubnet');
  return {
    ...leaderElected('/etc/kubernetes/controller-manager.conf'),
    'allocate-node-cidrs': podSubnet && 'true',
    'client-ca-file': `${pki}/ca.crt`,
    'cluster-cidr': podSubnet,
    'cluster-name': cluster('clusterName'),
    'cluster-signing-cert-file': `${pki}/ca.crt`,
    'cluster-signing-key-file': `${pki}/ca.key`,
    controllers: '*,bootstrapsigner,tokencleaner',
    'requestheader-client-ca-file': `${pki}/front-proxy-ca.crt`,
    'root-ca-file': `${pki}/ca.crt`,
    'service-account-private-key-file': `${pki}/sa.key`,
    'service-cluster-ip-range': podSubnet && cluster('networking.serviceSubnet'),
    'use-service-account-credentials': 'true',
  };
}

/** etcd 3.6, which came with Kubernetes 1.34, renamed two flags. */
function etcdChecks({ cluster }: Inputs): Flags {
  const minor = Number(/^v1\.(\d+)\./.exec(cluster('kubernetesVersion'))?.[1]);
  const tag = cluster('etcd.local.imageTag');
  if (tag ? /^v?3\.6\./.test(tag) : minor >= 34) {
    return { 'feature-gates': 'InitialCorruptCheck=true', 'watch-progress-notify-interval': '5s' };
  }
  if (tag ? !/^v?3\.5\./.test(tag) : !(minor >= 26)) return {};
  return { 'experimental-initial-corrupt-check': 'true', 'experimental-watch-progress-notify-interval': '5s' };
}

function etcd(inputs: Inputs): Flags {
  const { cluster, node, pki, loopback } = inputs;
  const [name, address] = [node('nodeRegistration.name'), node('localAPIEndpoint.advertiseAddress')];
  const host = withBrackets(address);
  const [clientUrl, peerUrl] = [host && `https://${host}:2379`, host && `https://${host}:2380`];
  return {
    ...etcdChecks(inputs),
    'advertise-client-urls': clientUrl,
    'cert-file': `${pki}/etcd/server.crt`,
    'client-cert-auth': 'true',
    'data-dir': cluster('etcd.local.dataDir'),
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': name && peerUrl && `${name}=${peerUrl}`,
    'key-file': `${pki}/etcd/server.key`,
    'listen-client-urls': clientUrl && `https://${loopback}:2379,${clientUrl}`,
    'listen-metrics-urls': `http://${loopback}:2381`,
    'listen-peer-urls': peerUrl,
    name,
    'peer-cert-file': `${pki}/etcd/peer.crt`,
    'peer-client-cert-auth': 'true',
    'peer-key-file': `${pki}/etcd/peer.key`,
    'peer-trusted-ca-file': `${pki}/etcd/ca.crt`,
    'snapshot-count': '10000',
    'trusted-ca-file': `${pki}/etcd/ca.crt`,
  };
}

/** By path in the ClusterConfiguration. Both arguments have their defaults. Without `init`, no node is known. */
export function defaultArguments(cluster: Fields, isExternal: boolean, init?: Fields): Record<string, string> {
  const inputs: Inputs = {
    cluster: (path) => textIn(cluster, path),
    node: (path) => textIn(init, path),
    pki: certificatesDirOf(cluster),
    loopback: isIpv6(cluster, init) ? '[::1]' : '127.0.0.1',
  };
  const components = {
    apiServer: { ...apiServer(inputs), ...etcdClient(inputs, isExternal) },
    controllerManager: controllerManager(inputs),
    scheduler: leaderElected('/etc/kubernetes/scheduler.conf'),
    'etcd.local': isExternal ? {} : etcd(inputs),
  };
  return Object.fromEntries(
    Object.entries<Flags>(components).flatMap(([component, flags]) =>
      Object.entries(flags).flatMap(([name, value]) => (value ? [[`${component}.extraArgs.${name}`, value]] : [])),
    ),
  );
}
