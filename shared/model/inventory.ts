export type Role = 'etcd' | 'control-plane' | 'worker' | 'bastion';

export interface Source {
  file: string;
  line: number;
}

/** An inventory variable's value, and where it was set. `source` is null for `-e`. */
export interface Sourced {
  variable: string;
  value: string;
  source: Source | null;
}

/** A lead to follow. It holds no secret, so it may enter the renderer and the journal. */
export interface InventoryHost {
  name: string;
  /** Where SSH connects. */
  address: string;
  port: number | null;
  user: string | null;
  roles: Role[];
  /** `etcd_member_name`. */
  memberName: string | null;
  /** `ip` or `ip6`: where services listen. */
  bindAddress: string | null;
  /** `access_ip` or `access_ip6`: what peers dial. */
  accessAddress: string | null;
  /** Listed in one of Kubespray's `broken_*` groups, which only preselects it. */
  markedBroken: boolean;
  /** The operator connected to this one, and the others were discovered from it. */
  isGiven?: boolean;
  /** Where the host and its values were written. */
  sources: Partial<Record<'name' | HostValue, Source>>;
  /** Values that are set but could not be worked out, each with the reason. */
  unresolved: Partial<Record<HostValue, string>>;
}

export type HostValue = 'address' | 'port' | 'user' | 'memberName' | 'bindAddress' | 'accessAddress';

export interface Inventory {
  /** Null when the hosts were discovered from one node. */
  path: string | null;
  /** What the operator calls the cluster, and types to confirm a loss of data. */
  name: string;
  hosts: InventoryHost[];
  /** Values that Kubespray puts into the API server's certificate names, such as `cluster_name`. */
  certificateNames: Sourced[];
}
