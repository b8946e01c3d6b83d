import { dataPaths } from '../../model/instance';
import { dataWithoutService, etcdOn, labelOf, membersIn, nameOfCluster } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';

export const memberWiped: Rule = {
  id: 'member-wiped',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      membersIn(cluster, 'wiped').flatMap((member) => {
        if (dataWithoutService(observation, cluster, member)) return [];
        const etcd = etcdOn(observation, cluster.key, member.host);
        const seen = etcd ? `${dataPaths(etcd).dataDir} holds no data.` : 'etcd is not installed on it.';
        return {
          severity: 'problem',
          cluster: cluster.key,
          hosts: [labelOf(member)],
          summary: `${labelOf(member)} has lost its data, but is still a member of ${nameOfCluster(cluster)}.`,
          evidence: [evidence(observation, member.host, seen)],
          repair: 'Remove the member, then join the host again as a learner.',
        };
      }),
    ),
};
