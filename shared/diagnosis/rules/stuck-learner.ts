import type { MemberView } from '../../model/assessment';
import { factsOf, isAbandoned, labelOf, nameOfCluster } from '../../queries/etcd';
import { evidence, followsFrom, type Rule } from '../rule';

function repairFor(learner: MemberView, abandoned: boolean): string {
  if (abandoned) return 'Remove it: it holds no data and has no vote.';
  if (learner.state === 'serving') return 'Promote it to a voter.';
  if (learner.state === 'running' || learner.state === 'stopped') return 'Let it catch up, then promote it.';
  if (learner.state === 'unreachable' || learner.state === 'alive-to-peers') return 'Reach its host, or remove it.';
  return 'Start its join again, with an empty data directory.';
}

export const stuckLearner: Rule = {
  id: 'stuck-learner',
  find: (observation) =>
    observation.clusters
      .filter(({ quorum }) => quorum === 'held')
      .flatMap((cluster) =>
        cluster.members
          .filter(({ isLearner }) => isLearner)
          .map((learner) => {
            const how = learner.name ? 'was never promoted' : 'never started';
            const seen = `Member ${learner.id} at ${learner.peerUrls.join(', ')} is listed as a learner${learner.name ? '' : ', and has no name yet'}.`;
            return {
              severity: 'problem',
              cluster: cluster.key,
              hosts: [labelOf(learner)],
              summary: `The join of ${labelOf(learner)} to ${nameOfCluster(cluster)} broke off: it ${how}, and it keeps other members from joining.`,
              evidence: [evidence(observation, learner.host, seen)],
              repair: repairFor(learner, isAbandoned(observation, cluster, learner)),
            };
          }),
      ),
  explains(symptom, cause, observation) {
    // A learner at an address that no host has is not a host that is gone.
    const ids = [
      'member-wiped',
      'leftover-data',
      ...(factsOf(observation, cause.hosts[0] ?? null) ? [] : ['stale-member']),
    ];
    const isOwn = ids.includes(symptom.id) && symptom.cluster === cause.cluster && symptom.hosts[0] === cause.hosts[0];
    return isOwn || followsFrom(symptom, cause, observation);
  },
};
