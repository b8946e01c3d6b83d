import { dataPaths } from '../../model';
import { dataWithoutService, etcdOn, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';

export const memberWiped: Rule<'member-wiped'> = {
  id: 'member-wiped',
  find: perMember((observation, cluster, member) => {
    if (member.state !== 'wiped' || dataWithoutService(observation, cluster, member.host)) return [];
    const etcd = etcdOn(observation, cluster.key, member.host);
    const seen = etcd ? `${dataPaths(etcd).dataDir} holds no data.` : 'etcd is not installed on it.';
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `${labelOf(member)} has lost its data, but is still a member of ${nameOfCluster(cluster)}.`,
      evidence: [{ host: member.host, text: seen }],
      repair: 'Remove the member, then join the host again as a learner.',
    };
  }),
};
