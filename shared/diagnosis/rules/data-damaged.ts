import type { EtcdCluster } from '../../model';
import { disksMakeQuorum, etcdOn, labelOf, membersIn, nameOfCluster, votersAmong } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';

function repairFor(cluster: EtcdCluster): string {
  if (disksMakeQuorum(cluster)) return 'Set its data aside, and join it again as a learner.';
  return votersAmong(membersIn(cluster, 'running', 'stopped')).length > 0
    ? 'Go on from the newest copy of the data, which the plan names, and join the others again.'
    : 'Restore a copy of a database that still opens, or a snapshot.';
}

export const dataDamaged: Rule<'data-damaged'> = {
  id: 'data-damaged',
  find: perMember((observation, cluster, member) => {
    if (member.state !== 'damaged') return [];
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} cannot start because its data is damaged.`,
      evidence: [{ host: member.host, text: etcdOn(observation, cluster.key, member.host)?.disk.damage ?? '' }],
      repair: repairFor(cluster),
    };
  }),
  takesHostsDown: true,
};
