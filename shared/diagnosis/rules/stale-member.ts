import { etcdsIn, labelOf, membersIn, nameOfCluster } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';

export const staleMember: Rule = {
  id: 'stale-member',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      membersIn(cluster, 'unreachable').flatMap((member) => {
        const probes = etcdsIn(observation, cluster.key).flatMap(({ host, peers }) =>
          peers
            .filter((probe) => member.peerUrls.includes(probe.url))
            .map(({ url, answer }) =>
              evidence(observation, host, `${url} ${answer === 'refused' ? 'refuses connections' : 'is silent'}.`),
            ),
        );
        if (probes.length === 0) return [];
        return {
          severity: 'problem',
          cluster: cluster.key,
          hosts: [labelOf(member)],
          summary: `${labelOf(member)} is still a member of ${nameOfCluster(cluster)}, but none of its peers reaches it.`,
          evidence: probes,
          repair: 'Bring the host back. If it is gone for good, replace or remove it.',
        };
      }),
    ),
};
