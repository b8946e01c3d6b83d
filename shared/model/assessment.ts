import type { ClusterKey, LogPosition, Member } from './etcd';
import type { HostFacts } from './facts';
import type { Inventory } from './inventory';
import type { SnapshotReading } from './snapshot';

export type MemberState =
  /** Part of a working quorum. */
  | 'serving'
  /** Its process runs, but it is in no quorum. */
  | 'running'
  /** SSH does not reach it, but its peers do. */
  | 'alive-to-peers'
  | 'stopped'
  | 'wiped'
  | 'damaged'
  /** Its host runs a member of some other cluster in its place. */
  | 'stray'
  /** Neither SSH nor any peer reaches it. */
  | 'unreachable'
  /** Its host answers, but a check that would tell its state has failed. */
  | 'unknown';

export interface MemberView extends Member {
  /** Null when no known host has its address. */
  host: string | null;
  state: MemberState;
  isLeader: boolean;
  /** Log entries behind the freshest member. */
  lag: number | null;
  lastEntry: LogPosition | null;
  revision: number | null;
}

/** One etcd cluster, pieced together from what all its hosts showed. */
export interface EtcdCluster {
  key: ClusterKey;
  /** Null when no member's data could be seen. */
  id: string | null;
  members: MemberView[];
  /** `unknown` when too few voters can be seen to tell. A broken VPN must never look like lost quorum. */
  quorum: 'held' | 'lost' | 'unknown';
  voters: number;
  votersUp: number;
  votersNeeded: number;
  /** Hosts that cannot reach a running peer. */
  brokenLinks: { from: string; to: string }[];
}

export type HostState = 'healthy' | 'broken' | 'unreachable' | 'spare' | 'foreign' | 'unknown';

/** `unknown`: no fault was seen, but not every part was proved to work. */
export type Verdict = 'healthy' | 'unknown' | 'problem' | 'critical';

export interface Evidence {
  host: string | null;
  text: string;
  observedAt: string | null;
}

export interface Finding {
  id: string;
  /** A warning is about what is coming: the cluster still counts as healthy. */
  severity: 'critical' | 'problem' | 'warning';
  /** Null when it is not about one etcd cluster. */
  cluster: ClusterKey | null;
  hosts: string[];
  /** The cause, in one plain sentence. */
  summary: string;
  evidence: Evidence[];
  repair: string;
  /** Commands to investigate with, where Requorum only advises. */
  commands: string[];
  /** Findings that this one explains. */
  symptoms: Finding[];
}

/** What the survey saw, and the clusters that it adds up to. */
export interface Observation {
  inventory: Inventory;
  hosts: HostFacts[];
  clusters: EtcdCluster[];
}

export interface Assessment extends Observation {
  states: { name: string; state: HostState }[];
  /** Root cause first. */
  findings: Finding[];
  /** What is wrong, whether data is at risk, and what to do. */
  headline: string;
  /** The file that the operator chose to restore. It is read when a plan is made. */
  snapshot?: SnapshotReading;
}
