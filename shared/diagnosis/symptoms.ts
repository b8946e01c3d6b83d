import type { Observation } from '../model';
import { membersIn, votersAmong } from '../queries/etcd';
import type { Match } from './rule';
import { controlPlaneDown } from './rules/control-plane-down';
import { memberDown } from './rules/member-down';
import { quorumLost } from './rules/quorum-lost';

/** Whether a cause that takes hosts down explains this. Lost quorum stays a finding of its own where hosts are gone. */
export function followsFrom(symptom: Match, cause: Match, { clusters }: Observation): boolean {
  if (cause.severity === 'warning') return false;
  if (cause.cluster && symptom.cluster && cause.cluster !== symptom.cluster) return false;
  const sharesHost = symptom.hosts.some((host) => cause.hosts.includes(host));
  if (symptom.rule === memberDown || symptom.rule === controlPlaneDown) return sharesHost;
  const cluster = clusters.find(({ key }) => key === symptom.cluster);
  if (symptom.rule !== quorumLost || !cluster) return false;
  const isExplained = cluster.members.some(({ host }) => host !== null && cause.hosts.includes(host));
  return isExplained && votersAmong(membersIn(cluster, 'unreachable')).length === 0;
}

export function isSameMember(one: Match, other: Match): boolean {
  return one.cluster === other.cluster && one.hosts[0] === other.hosts[0];
}

export function explains(symptom: Match, cause: Match, observation: Observation): boolean {
  if (cause.rule.takesHostsDown && followsFrom(symptom, cause, observation)) return true;
  return cause.rule.explains?.(symptom, cause, observation) ?? false;
}
