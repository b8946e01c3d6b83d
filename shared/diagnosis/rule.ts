import type { Evidence, Finding, Observation } from '../model/assessment';
import { factsOf, membersIn, votersAmong } from '../queries/etcd';

export type Found = Pick<Finding, 'severity' | 'hosts' | 'summary' | 'evidence' | 'repair'> &
  Partial<Pick<Finding, 'cluster' | 'commands'>>;

export interface Rule {
  id: string;
  find(observation: Observation): Found[];
  /** Whether `symptom`, a finding of a later rule, follows from `cause` and should fold under it. */
  explains?(symptom: Finding, cause: Finding, observation: Observation): boolean;
}

export function evidence(observation: Observation, host: string | null, text: string): Evidence {
  return { host, text, observedAt: factsOf(observation, host)?.observedAt ?? null };
}

/** An `explains` for a cause that takes members down. Lost quorum stays a finding of its own where hosts are gone. */
export function followsFrom(symptom: Finding, cause: Finding, { clusters }: Observation): boolean {
  if (cause.severity === 'warning') return false;
  if (cause.cluster && symptom.cluster && cause.cluster !== symptom.cluster) return false;
  const sharesHost = symptom.hosts.some((host) => cause.hosts.includes(host));
  if (symptom.id === 'member-down' || symptom.id === 'control-plane-down') return sharesHost;
  const cluster = clusters.find(({ key }) => key === symptom.cluster);
  if (symptom.id !== 'quorum-lost' || !cluster) return false;
  const isExplained = cluster.members.some(({ host }) => host !== null && cause.hosts.includes(host));
  return isExplained && votersAmong(membersIn(cluster, 'unreachable')).length === 0;
}
