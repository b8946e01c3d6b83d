import type { Choices, Place } from './choices';
import type { Instance } from './instance';
import type { ClusterWideFacts } from './kubeadm';

export const KUBERNETES_FOLDER = '/etc/kubernetes';
export const ADMIN_KUBECONFIG = `${KUBERNETES_FOLDER}/admin.conf`;
export const KUBELET_KUBECONFIG = `${KUBERNETES_FOLDER}/kubelet.conf`;
export const ROOT_KUBECONFIG = '/root/.kube/config';
/** The kubeconfigs that can hold a client certificate. */
export const KUBECONFIGS = [
  ...[ADMIN_KUBECONFIG, KUBELET_KUBECONFIG, ROOT_KUBECONFIG],
  ...['super-admin', 'controller-manager', 'scheduler'].map((name) => `${KUBERNETES_FOLDER}/${name}.conf`),
];
/** A link to the kubelet's newest client certificate, with its key. */
export const KUBELET_CERTIFICATE = '/var/lib/kubelet/pki/kubelet-client-current.pem';
/** Kubespray's copy of the kubeadm configuration, on each control-plane host. */
export const KUBEADM_FILE = `${KUBERNETES_FOLDER}/kubeadm-config.yaml`;
export const DISCOVERY_FILE = `${KUBERNETES_FOLDER}/cluster-info-discovery-kubeconfig.yaml`;
export const MANIFESTS = `${KUBERNETES_FOLDER}/manifests`;

/** The static pods that a control-plane host runs beside etcd. Each is named as its manifest and its program are. */
export const COMPONENTS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
export type Component = (typeof COMPONENTS)[number];

/** The ConfigMaps that hold the endpoint, as "namespace/name". */
export const CONFIG_MAPS = {
  clusterInfo: 'kube-public/cluster-info',
  kubeadm: 'kube-system/kubeadm-config',
  kubeProxy: 'kube-system/kube-proxy',
} as const;

/** A file or ConfigMap, cut down to its lines that hold the address of an API server or of etcd. */
export interface AddressHolder {
  path: string;
  lines: string[];
}

/** The Kubernetes side of a host that has joined a cluster, or has begun to. */
export interface KubernetesFacts {
  /** A kube-apiserver manifest is installed here. */
  isControlPlane: boolean;
  /** Null on a worker. */
  apiServerReady: boolean | null;
  /** Null until the kubelet has its credentials. */
  nodeName: string | null;
  kubeletRuns: boolean;
  holders: AddressHolder[];
  /** The JoinConfigurations that Kubespray left here. */
  joinFiles: { path: string; discoveryFile: string | null }[];
  /** Those of the discovery files in use that name a cluster. An empty one passes validation, and fails the join. */
  usableDiscoveryFiles: string[];
  controlPlane: ControlPlaneFacts | null;
}

export interface ControlPlaneFacts {
  /** Where this host's own API server is reached. */
  url: string;
  version: string | null;
  certificatesDir: string;
  /** The names in the API server's certificate. */
  servedNames: string[];
  running: Component[];
  /** Kept from starting by a run that did not finish. */
  held: boolean;
  /** What the readiness check said, where it failed. */
  complaint: string | null;
  /**
   * The control-plane endpoint, what its name resolves to on this host, and whether anything listens there.
   * That is null in an outage, when it is not waited for.
   */
  endpoint: { address: string; port: string; resolvesTo: string[]; answers: boolean | null } | null;
  /** admin.conf is missing, or is no kubeconfig. */
  lacksAdmin?: boolean;
  /** The files by which the API server proves itself to etcd. Under Kubespray they are often the first node's. */
  etcdClientFiles: string[];
  /** Short digests of the keys that every API server must share. Null where a file could not be read. */
  keys?: { serviceAccount: string | null; encryption: { path: string | null; digests: string[] } | null };
  /** From Kubespray's file. */
  configuration: ConfigurationFacts | null;
  /** Null when this API server could not be read. */
  stored: StoredFacts | null;
}

/** A ClusterConfiguration without its secrets. */
export interface ConfigurationFacts {
  certSans: string[];
  fields: ClusterWideFacts;
}

/** What the cluster holds about itself. */
export interface StoredFacts {
  holders: AddressHolder[];
  /** From the kubeadm-config ConfigMap. */
  configuration: ConfigurationFacts | null;
  /** Whether cluster-info can be read without credentials, which joining by token needs. */
  anonymousAccess: boolean;
  nodes: ClusterNode[];
}

export interface ClusterNode {
  name: string;
  /** Its InternalIP. */
  address: string;
  isControlPlane: boolean;
}

/** What a host has of what it needs to become a node. */
export interface NodeSoftware {
  /** Its version. Not read on a node whose control plane or kubelet is in use. */
  kubeadm: string | null;
  missing: ('a running container runtime' | 'the kubelet' | 'kubeadm')[];
  /** The line of /etc/hosts that gives its FQDN, which Kubespray puts into the API server's certificate. */
  hostsLine: { number: number; text: string } | null;
}

/** Entries with one of the addresses in `from` get `to`, or are dropped. */
export interface Move {
  from: string[];
  to: { name: string; address: string } | null;
  /** For a host that takes nobody's place: it is added to each list that has one of these addresses. */
  beside?: string[];
}

/** How addresses are to be rewritten, by the kind of place that holds them. */
export interface Moves {
  /** `to` is "address:port". */
  endpoint: { from: string[]; to: string } | null;
  etcd: Move[];
  apiServers: Move[];
}

/** One API server, as asked from its own host. */
export interface ApiServer {
  host: string;
  url: string;
  certificatesDir: string;
  kubeconfig: Place;
  context: string | null;
}

export interface Joiner {
  host: string;
  nodeName: string;
  address: string;
  /** It is a worker too, so it gets no taint. */
  runsWorkloads: boolean;
  /** The member that kubeadm will add, where etcd is stacked, and the one through which that can be taken back. */
  etcd: { member: Instance; via: Instance } | null;
}

export type KubernetesAction =
  | { kind: 'stop-control-plane'; host: string }
  /** Ends the stop. `kubelet` is false where starting etcd has just restarted it. */
  | { kind: 'start-control-plane'; api: ApiServer; kubelet: boolean }
  /** With no `components`, all are restarted, but only if they are not well. */
  | { kind: 'restart-control-plane'; api: ApiServer; components: Component[] }
  /** `returned` says that the host was away, and so may have been given another part since. */
  | { kind: 'retire-control-plane'; api: ApiServer; host: string; addresses: string[]; returned: boolean }
  | { kind: 'restart-kubelet'; host: string; proxy: boolean }
  /** For a node that could not be surveyed: what it holds and runs is found out when it answers. */
  | { kind: 'catch-up-node'; host: string; moves: Moves }
  | { kind: 'readdress-files'; host: string; moves: Moves }
  | { kind: 'readdress-config-maps'; api: ApiServer; moves: Moves }
  | { kind: 'find-addresses'; host: string; addresses: string[] }
  | { kind: 'find-stored-addresses'; api: ApiServer; addresses: string[] }
  | { kind: 'set-file-sans'; host: string; names: string[] }
  | { kind: 'set-stored-sans'; api: ApiServer; names: string[] }
  | { kind: 'delete-node'; api: ApiServer; name: string; addresses: string[] }
  | { kind: 'write-discovery'; api: ApiServer; host: string; path: string; validate: string[] }
  | { kind: 'join-control-plane'; api: ApiServer; joiner: Joiner }
  /** Each of `added` joins the groups of the host that it is `like`. */
  | {
      kind: 'export-inventory';
      gone: Choices['gone'];
      added?: { host: string; like: string }[];
      variables: Record<string, string[]>;
    }
  | { kind: 'prove-kubernetes'; servers: ApiServer[] }
  | { kind: 'await-nodes'; api: ApiServer; nodes: string[] };
