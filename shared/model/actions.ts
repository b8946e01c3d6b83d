import type { CertificateAction } from './certificates';
import type { Alarm, LogPosition } from './etcd';
import type { Instance } from './instance';
import type { KubernetesAction } from './kubernetes';
import type { Intent } from './record';
import type { RestoreSource, SnapshotFile } from './snapshot';

/** Settings to write. Null removes one. */
export type SettingChanges = Record<string, string | null>;

/** `member` is the etcd that is acted on. `via` is a serving member through which the cluster is asked. */
type EtcdAction =
  | { kind: 'check' }
  /** `needed` are those of `hosts` that must have the record before anything is changed. */
  | { kind: 'open-record'; hosts: string[]; needed: string[]; intent: Intent }
  | { kind: 'close-record'; hosts: string[]; intent: Intent }
  | { kind: 'snapshot'; member: Instance }
  /** Copies deleted files out of the process that still has them open. */
  | { kind: 'rescue'; member: Instance; files: string[] }
  | { kind: 'remove-force-flag'; member: Instance; paths: string[] }
  | { kind: 'stop'; member: Instance }
  /** `data` says whose data it starts on: its own, or what this run gave it. */
  | { kind: 'start'; member: Instance; data: 'own' | 'new' }
  | { kind: 'restart'; member: Instance }
  | { kind: 'await-serving'; member: Instance }
  | { kind: 'rank'; member: Instance; lastEntry: LogPosition | null; notFresher: Instance[] }
  /** `isBehind`: a newer copy is known, so clients may have seen a higher revision. */
  | { kind: 'force-copy'; member: Instance; clusterId: string; memberId: string; isBehind: boolean }
  | { kind: 'fetch-snapshot'; member: Instance; file: SnapshotFile }
  | { kind: 'stage-restore'; member: Instance; source: RestoreSource }
  /** Puts the staged data in place of the member's own. */
  | { kind: 'swap'; member: Instance }
  | { kind: 'set-aside-data'; member: Instance }
  /** Returns the data that an earlier run set aside in `from`. */
  | { kind: 'put-back-data'; member: Instance; from: string }
  | { kind: 'remove-member'; via: Instance; memberId: string }
  | { kind: 'add-learner'; via: Instance; member: Instance }
  | { kind: 'catch-up'; member: Instance }
  | { kind: 'promote'; via: Instance; member: Instance }
  /** Makes another member the leader, if this one leads. */
  | { kind: 'hand-over'; member: Instance; heirId: string }
  | { kind: 'compact'; via: Instance }
  | { kind: 'defragment'; members: Instance[] }
  | { kind: 'disarm'; via: Instance; alarm: Alarm; members: Instance[] }
  | { kind: 'configure'; member: Instance; changes: SettingChanges }
  | { kind: 'install-service'; donor: Instance; member: Instance }
  | { kind: 'copy-files'; from: string; to: string; paths: string[] }
  | { kind: 'set-aside-files'; host: string; paths: string[] }
  /** Fences a host that is no longer a member. What it runs is found out when it answers. */
  | { kind: 'retire'; host: string; via: Instance; oldClusterId: string | null }
  | { kind: 'prove-write'; member: Instance; restoresService: boolean }
  | { kind: 'prove-cluster'; members: Instance[]; voters: number };

/** What a step does. Each kind has one executor in electron/steps. */
export type Action = EtcdAction | KubernetesAction | CertificateAction;

export type MembershipChange =
  | { kind: 'remove'; peerUrls: string[] }
  | { kind: 'promote'; peerUrls: string[] }
  | { kind: 'pause'; peerUrls: string[] };

/** What must hold just before a step makes its change. `text` says it to the operator. */
export type Guard = { text: string } & (
  | { kind: 'quorum-after'; via: Instance; change: MembershipChange }
  | { kind: 'peers-silent'; witnesses: Instance[]; peerUrls: string[] }
  | { kind: 'clocks-agree'; hosts: string[] }
  | { kind: 'log-unchanged'; member: Instance; lastEntry: LogPosition | null }
);
