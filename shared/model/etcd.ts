/** Kubespray can keep Kubernetes events in a second etcd cluster. */
export type ClusterKey = 'main' | 'events';

/** What runs the process. */
export type EtcdService =
  | { supervisor: 'systemd'; unit: string; unitFile: string; binary: string }
  | { supervisor: 'static-pod'; image: string };

/** `distribution` names who set it up, which decides the format of `configFile`. */
export type EtcdInstall = EtcdService & { distribution: string; configFile: string };

/** etcd's options by flag name, without the dashes, wherever they were set: `{ 'data-dir': '/var/lib/etcd' }`. */
export type EtcdSettings = Record<string, string>;

export interface EtcdFacts {
  cluster: ClusterKey;
  install: EtcdInstall;
  settings: EtcdSettings;
  version: string | null;
  /** `hung`: it exists, but answers on no port and does no work. */
  process: 'running' | 'stopped' | 'crashing' | 'hung';
  /** Kept from starting by a run that did not finish. */
  held: boolean;
  /** Only if it is held: a run has put new data in place of its own. */
  isSwapped?: boolean;
  /** Only if it is held: its data lies in this folder of a run, where `disk` and `membership` were read. */
  setAsideIn?: string;
  /** Files that would force a new cluster at the next start. */
  forceFlagIn: string[];
  /** Null when the client port gave no answer, as with a member that was restarted without quorum. */
  status: MemberStatus | null;
  /** A linearizable read succeeded here. A leader ID alone proves nothing. */
  quorumProved: boolean;
  /** etcd's own user authentication is on, by its client port or else by its disk. */
  authEnabled?: boolean;
  /** The membership as this member knows it: from its client port, or else from its disk. */
  membership: Membership | null;
  disk: DiskFacts;
  /** How each other member's peer port answers from this host. */
  peers: PeerProbe[];
  /** Names of the files beside its certificate. Optional extras, such as the CA's key, show here. */
  certificateFiles?: string[];
  /** etcd's own programs that a run would need, and that are not there. */
  missingTools?: string[];
  /** Certificates and keys that its settings name, and that are absent or empty. */
  missingFiles?: string[];
  /** The end of its log. */
  log: string[];
  /** Only where the members' data was compared. */
  copy?: CopyFacts;
  syncs?: SyncFacts;
}

export interface CopyFacts {
  /** The revision that every member was hashed at. */
  revision: number;
  hash: string | null;
  /** Even after a linearizable read, it lacked a revision that another member had. */
  isBehind: boolean;
}

/** How long the syncs of the write-ahead log have taken since etcd started. */
export interface SyncFacts {
  count: number;
  over128Ms: number;
  overOneSecond: number;
  leaderChanges: number;
}

export type Alarm = 'NOSPACE' | 'CORRUPT';

/** All IDs are 64-bit numbers in unpadded hexadecimal, as etcdctl prints them. */
export interface Member {
  id: string;
  /** Empty for a member that never started. */
  name: string;
  peerUrls: string[];
  clientUrls: string[];
  isLearner: boolean;
}

export interface Membership {
  clusterId: string;
  /** The member that gave this list. */
  memberId: string;
  members: Member[];
}

export interface MemberStatus {
  leaderId: string | null;
  raftIndex: number;
  revision: number;
  dbBytes: number;
  dbBytesInUse: number;
  /** Active alarms, and "no leader". */
  errors: string[];
}

export interface LogPosition {
  term: number;
  index: number;
}

export interface DiskFacts {
  /** `unread`: data is there, but was not read, because the member serves with quorum or the read failed. */
  state: 'empty' | 'intact' | 'damaged' | 'unread';
  damage: string | null;
  /** The last entry of the write-ahead log. It ranks the survivors' logs. */
  lastEntry: LogPosition | null;
  /** A lower bound, from the database file. */
  revision: number | null;
  /** At most this many writes are in the log and not yet in the database. */
  unappliedWrites?: number;
  /** The last entry that the member knew a quorum to have. */
  committedIndex?: number;
  /** The log could not be read to its end, so `lastEntry` is only as far as the damage. */
  isLogDamaged?: boolean;
  modifiedAt: string | null;
  usedBytes: number;
  freeBytes: number;
  /** That of the data, then that of the log if it is another. Missing where they could not be read. */
  fileSystems?: FileSystemFacts[];
  /** The data lies beneath this mount point of /etc/fstab, which is not mounted. */
  unmounted?: string;
  /** When the member began with an empty log. Only known until its first raft snapshot. */
  begunAt?: string;
  /** Those that the member would start with. Only where the data was read. */
  alarms?: Alarm[];
  deleted?: DeletedFacts;
}

/** Files of the database and the log that were deleted, and that the running process still has open. */
export interface DeletedFacts {
  files: string[];
  /** The database's, if it is among them and can be read. */
  revision: number | null;
}

export interface FileSystemFacts {
  mount: string;
  freeBytes: number;
  freeInodes: number | null;
  isReadOnly?: boolean;
  /** What takes the most room. Looked for only where room is short. */
  largest: { path: string; bytes: number }[];
}

export interface PeerProbe {
  url: string;
  /** `tls-error` also means that something runs there. */
  answer: 'answers' | 'tls-error' | 'refused' | 'silent';
  connectMs: number | null;
}
