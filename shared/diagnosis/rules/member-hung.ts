import { etcdOn, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';

export const memberHung: Rule<'member-hung'> = {
  id: 'member-hung',
  find: perMember((observation, cluster, member) => {
    if (member.state !== 'stopped' || etcdOn(observation, cluster.key, member.host)?.process !== 'hung') return [];
    const text = 'Its process exists, but answers on neither its client nor its peer port, even from its own host.';
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} is hung, and its data is still there.`,
      evidence: [{ host: member.host, text }],
      repair: 'Restart it.',
    };
  }),
  takesHostsDown: true,
};
