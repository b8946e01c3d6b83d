import { etcdOn, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';

export const memberDown: Rule<'member-down'> = {
  id: 'member-down',
  find: perMember((observation, cluster, member) => {
    const etcd = etcdOn(observation, cluster.key, member.host);
    if (member.state !== 'stopped' || etcd?.process === 'hung') return [];
    const how = etcd?.process === 'crashing' ? 'keeps crashing' : 'is stopped';
    const seen = [
      etcd?.held ? 'An unfinished Requorum run keeps it from starting.' : `The process ${how}.`,
      ...(etcd?.log.slice(-2) ?? []),
    ];
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} ${how}, and its data is still there.`,
      evidence: seen.map((text) => ({ host: member.host, text })),
      repair: 'Start it.',
    };
  }),
};
