import type { MemberView } from '../../model';
import { factsOf, isAbandoned, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';
import { isSameMember } from '../symptoms';
import { leftoverData } from './leftover-data';
import { memberWiped } from './member-wiped';
import { staleMember } from './stale-member';

function repairFor(learner: MemberView, abandoned: boolean): string {
  if (abandoned) return 'Remove it: it holds no data and has no vote.';
  if (learner.state === 'serving') return 'Promote it to a voter.';
  if (learner.state === 'running' || learner.state === 'stopped') return 'Let it catch up, then promote it.';
  if (learner.state === 'unreachable' || learner.state === 'alive-to-peers') return 'Reach its host, or remove it.';
  return 'Start its join again, with an empty data directory.';
}

export const stuckLearner: Rule<'stuck-learner'> = {
  id: 'stuck-learner',
  find: perMember((observation, cluster, learner) => {
    if (cluster.quorum !== 'held' || !learner.isLearner) return [];
    const how = learner.name ? 'was never promoted' : 'never started';
    const seen = `Member ${learner.id} at ${learner.peerUrls.join(', ')} is listed as a learner${learner.name ? '' : ', and has no name yet'}.`;
    return {
      severity: 'problem',
      hosts: [labelOf(learner)],
      summary: `The join of ${labelOf(learner)} to ${nameOfCluster(cluster)} broke off: it ${how}, and it keeps other members from joining.`,
      evidence: [{ host: learner.host, text: seen }],
      repair: repairFor(learner, isAbandoned(observation, cluster, learner)),
    };
  }),
  takesHostsDown: true,
  explains(symptom, cause, observation) {
    if (!isSameMember(symptom, cause)) return false;
    // A learner at an address that no host has is not a host that is gone.
    if (symptom.rule === staleMember) return !factsOf(observation, cause.hosts[0] ?? null);
    return symptom.rule === memberWiped || symptom.rule === leftoverData;
  },
};
