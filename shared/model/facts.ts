import type { ReachFailure } from './connection';
import type { EtcdFacts } from './etcd';
import type { KubernetesFacts, NodeSoftware } from './kubernetes';
import type { RunRecord } from './record';
import type { BackupFacts } from './snapshot';

/** What one host showed. Facts enter the renderer and the journal, so they hold no secret. Times are ISO 8601. */
export interface HostFacts {
  name: string;
  observedAt: string;
  failure: ReachFailure | null;
  system: SystemFacts | null;
  /** One entry for each etcd that is installed here. */
  etcd: EtcdFacts[];
  kubernetes: KubernetesFacts | null;
  nodeSoftware?: NodeSoftware;
  certificates: CertificateFacts[];
  backups: BackupFacts[];
  /** What the last run that changed the members left here. */
  record?: RunRecord;
  /** What could not be seen. */
  unknown: { what: string; why: string }[];
  /** The host whose machine answered to this name. */
  aliasOf?: string;
  /** What it has of another cluster, which is left out of these facts. `machine` is set if that is all of it. */
  foreign?: { evidence: string[]; machine: Machine | null };
}

/** What tells one machine from another. Journals of earlier releases have only the name and the addresses. */
export interface Machine {
  hostname: string;
  addresses: string[];
  /** Differs between any two machines, clones and containers too, and changes at a reboot. */
  boot?: string;
  /** A digest that outlasts a reboot, and not a reinstall. Clones may share it. */
  installation?: string;
}

export interface SystemFacts extends Machine {
  architecture: string;
  /** The host's clock minus the operator's. */
  clockOffsetMs: number;
  /** Which of the programs that Requorum may need are installed. */
  tools: string[];
  /** Free space where a blank host would keep its data. */
  freeBytes: number;
  /** An installation that Requorum cannot drive, by name: "k3s", "etcd in Docker". */
  unsupportedLayout: string | null;
  /** etcd data, and fingerprints of CAs, at the usual paths. A replacement must have none foreign. */
  leftovers: { dataDirs: string[]; cas: string[] };
  /** The files that the kubelet takes static pods from. */
  manifests?: ManifestFacts[];
}

export interface ManifestFacts {
  path: string;
  pod: string;
  checksum: string;
}

export interface CertificateFacts {
  path: string;
  subject: string;
  issuer: string;
  notBefore: string;
  notAfter: string;
  /** DNS names and IP addresses. */
  names: string[];
  isCa: boolean;
  fingerprint: string;
  /** A CA's public key, as a digest. */
  keyDigest?: string;
  /** Where a CA's private key is, if this host has it. */
  keyFile?: string;
  /** The `keyDigest` of the CA on this host that signed it. */
  signedBy?: string;
}
