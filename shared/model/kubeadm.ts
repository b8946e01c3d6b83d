/** A list here is a set: sorted, and without repeats. */
export type Leaf = string | number | boolean | string[];

export interface Field {
  value: Leaf;
  /** Its whole path as the file has it. Null for a default. */
  written: string | null;
  /** It belongs to another API version, so kubeadm passes over it. */
  isForeign?: boolean;
}

/** A ClusterConfiguration without its secrets, fit for a host's facts. Compare those of one survey only. */
export type ClusterWideFacts = [path: string, field: Field][];
