import { dataWithoutService, labelOf, nameOfCluster } from '../../queries/etcd';
import { evidence, followsFrom, type Rule } from '../rule';

export const serviceMissing: Rule = {
  id: 'service-missing',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      cluster.members.flatMap((member) => {
        const folder = dataWithoutService(observation, cluster, member);
        if (!folder) return [];
        return {
          severity: 'problem',
          cluster: cluster.key,
          hosts: [labelOf(member)],
          summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} still has its data, but no unit or manifest to start it.`,
          evidence: [evidence(observation, member.host, `${folder} holds data.`)],
          repair: 'Put the unit or the manifest back, with no force-new-cluster in it, then look again.',
          commands: ["find /etc /root /home /tmp -xdev -name 'etcd*.yaml*' -o -name 'etcd*.service*'"],
        };
      }),
    ),
  explains: followsFrom,
};
