import { assess } from '../diagnosis/assess';
import { parseConfiguration } from '../kubeadm';
import { clusterWideFacts } from '../kubeadm/cluster-wide';
import {
  ADMIN_KUBECONFIG,
  COMPONENTS,
  CONFIG_MAPS,
  KUBELET_KUBECONFIG,
  MANIFESTS,
  type Assessment,
  type ConfigurationFacts,
  type HostFacts,
  type KubernetesFacts,
  type Role,
} from '../model';
import { toHolder } from '../queries/kubernetes/addresses';
import { addressOf, anInventoryHost } from './scenario';
import { aSurvey, type Condition } from './survey';

// Adds the Kubernetes side to the facts of `aSurvey`. The first control-plane host is the endpoint.

interface ClusterShape {
  /** etcd's members and the spares, as for `aSurvey`. */
  etcd: Record<string, Condition>;
  stacked?: boolean;
  /** Control-plane hosts that run no etcd. If there are any, the members run no control plane. */
  apart?: Record<string, 'up' | 'unreachable'>;
  workers?: Record<string, 'up' | 'unreachable'>;
}

export function aConfiguration(fields = ''): ConfigurationFacts {
  const configuration = parseConfiguration(
    `apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n${fields}`,
    'test',
  );
  return { certSans: configuration.certSans, fields: clusterWideFacts(configuration) };
}

/** `adjust` may change the facts before they are assessed. */
export function aKubernetesCluster(
  { etcd, stacked, apart = {}, workers = {} }: ClusterShape,
  adjust?: (hosts: HostFacts[]) => void,
): Assessment {
  const members = Object.keys(etcd).filter((name) => etcd[name] !== 'spare');
  const planes = Object.keys(apart).length > 0 ? Object.keys(apart) : members;
  const others = Object.entries({ ...apart, ...workers }).flatMap(([name, state]) =>
    aSurvey({ [name]: state === 'up' ? 'spare' : state }),
  );
  const hosts = [...aSurvey(etcd), ...others];
  const serves = hosts.some((host) => host.etcd[0]?.quorumProved);
  const endpoint = addressOf(planes[0] ?? '');
  const server = `    server: https://${endpoint}:6443`;
  const etcdServers = (stacked ? ['127.0.0.1'] : members.map(addressOf)).map((address) => `https://${address}:2379`);
  const nodes = [...planes, ...Object.keys(workers)].map((name) => ({
    name,
    address: addressOf(name),
    isControlPlane: planes.includes(name),
  }));
  const stored = {
    holders: [toHolder(CONFIG_MAPS.clusterInfo, server)],
    configuration: aConfiguration(),
    anonymousAccess: true,
    nodes,
  };
  const answers = hosts.some(({ name, failure }) => name === planes[0] && !failure);

  const nodeFor = (name: string): KubernetesFacts => {
    const node = { nodeName: name, kubeletRuns: true, joinFiles: [], usableDiscoveryFiles: [] };
    if (!planes.includes(name)) {
      const proxy = toHolder(
        '/etc/nginx/nginx.conf',
        planes.map((plane) => `server ${addressOf(plane)}:6443;`).join('\n'),
      );
      const holders = [stacked ? toHolder(KUBELET_KUBECONFIG, server) : proxy];
      return { ...node, holders, isControlPlane: false, apiServerReady: null, controlPlane: null };
    }
    const manifest = toHolder(`${MANIFESTS}/kube-apiserver.yaml`, `    - --etcd-servers=${etcdServers.join()}`);
    const controlPlane = {
      ...{ url: `https://${addressOf(name)}:6443`, version: 'v1.34.3', certificatesDir: '/etc/kubernetes/pki' },
      ...{ servedNames: [name, addressOf(name), endpoint, 'api.example'], running: [...COMPONENTS], held: false },
      endpoint: { address: endpoint, port: '6443', resolvesTo: [], answers },
      ...{ etcdClientFiles: [], configuration: stacked ? null : aConfiguration() },
      ...(serves
        ? { complaint: null, stored: structuredClone(stored) }
        : { complaint: 'etcd has no leader.', stored: null }),
    };
    return {
      ...node,
      holders: [toHolder(ADMIN_KUBECONFIG, server), manifest],
      isControlPlane: true,
      apiServerReady: serves,
      controlPlane,
    };
  };

  for (const host of hosts.filter(({ failure }) => !failure)) {
    host.nodeSoftware = { kubeadm: 'v1.34.3', missing: [], hostsLine: null };
    if (host.system) host.system.tools = [...host.system.tools, 'ctr'];
    if (nodes.some(({ name }) => name === host.name) && etcd[host.name] !== 'blank')
      host.kubernetes = nodeFor(host.name);
    for (const member of stacked ? host.etcd : []) {
      member.install = {
        supervisor: 'static-pod',
        distribution: 'kubeadm',
        configFile: `${MANIFESTS}/etcd.yaml`,
        image: 'etcd:3.5.30',
      };
      member.settings.name = host.name;
    }
  }
  adjust?.(hosts);
  const groups: [Role, string[]][] = [
    ['etcd', members],
    ['control-plane', planes],
    ['worker', Object.keys(workers)],
  ];
  const entries = hosts.map(({ name }) =>
    anInventoryHost(name, { roles: groups.flatMap(([role, names]) => (names.includes(name) ? role : [])) }),
  );
  return assess({ path: '/srv/my inventory/hosts.yaml', name: 'prod', hosts: entries, certificateNames: [] }, hosts);
}
