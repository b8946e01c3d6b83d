import type { EtcdCluster, Evidence, Finding, MemberView, Observation } from '../model';

/** Evidence as a rule gives it. The time is that at which its host was read. */
export type Sign = Omit<Evidence, 'observedAt'>;

/** A finding as its rule gives it. */
export interface Detection
  extends Pick<Finding, 'severity' | 'hosts' | 'summary' | 'repair'>, Partial<Pick<Finding, 'cluster' | 'commands'>> {
  evidence: Sign[];
  /** What the repair works on. Subjects are never stored or exported. */
  subjects?: unknown[];
}

export type DetectionOf<Subject> = Detection & { subjects: Subject[] };

/** What rules know of each other's findings. It has the rule in place of an id, so that no id can be misspelt. */
export type Match = Pick<Finding, 'severity' | 'cluster' | 'hosts'> & { rule: Rule };

export interface Rule<Id extends string = string> {
  id: Id;
  find(observation: Observation): Detection | Detection[];
  /** Whether `symptom`, a finding of a later rule, follows from `cause` and should fold under it. */
  explains?(symptom: Match, cause: Match, observation: Observation): boolean;
  /** It also explains a member or control plane that is down on its hosts, and the quorum that this costs. */
  takesHostsDown?: true;
  /** It says what could not be seen, and not that the cluster is faulty. */
  isBlindSpot?: true;
  /** Whether no plan may be made, since it is in doubt what runs on the hosts, or whose they are. */
  barsPlan?(finding: Finding, isGone: (host: string) => boolean): boolean;
  /** Only the operator can repair it. It is the reason given where it would make a join fail half-way. */
  blocksJoin?: true;
}

/** A rule that hands its repair what it found. */
export interface RuleAbout<Id extends string, Subject> extends Rule<Id> {
  find(observation: Observation): DetectionOf<Subject> | DetectionOf<Subject>[];
}

/** A `find` that checks each etcd cluster, and marks what it finds with that cluster. */
export function perCluster<Found extends Detection>(
  find: (observation: Observation, cluster: EtcdCluster) => NoInfer<Found | Found[]>,
): (observation: Observation) => Found[] {
  return (observation) =>
    observation.clusters.flatMap((cluster) =>
      asList(find(observation, cluster)).map((found) => ({ ...found, cluster: cluster.key })),
    );
}

/** A `find` that checks each member of each etcd cluster. */
export function perMember<Found extends Detection>(
  find: (observation: Observation, cluster: EtcdCluster, member: MemberView) => NoInfer<Found | Found[]>,
): (observation: Observation) => Found[] {
  return perCluster((observation, cluster) => cluster.members.flatMap((member) => find(observation, cluster, member)));
}

export function asList<Found>(found: Found | Found[]): Found[] {
  return Array.isArray(found) ? found : [found];
}
