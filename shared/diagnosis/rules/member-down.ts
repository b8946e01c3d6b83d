import { etcdOn, labelOf, membersIn, nameOfCluster } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';

export const memberDown: Rule = {
  id: 'member-down',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      membersIn(cluster, 'stopped').map((member) => {
        const etcd = etcdOn(observation, cluster.key, member.host);
        const how = etcd?.process === 'crashing' ? 'keeps crashing' : 'is stopped';
        const seen = [
          etcd?.held ? 'An unfinished Requorum run keeps it from starting.' : `The process ${how}.`,
          ...(etcd?.log.slice(-2) ?? []),
        ];
        return {
          severity: 'problem',
          cluster: cluster.key,
          hosts: [labelOf(member)],
          summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} ${how}, and its data is still there.`,
          evidence: seen.map((text) => evidence(observation, member.host, text)),
          repair: 'Start it.',
        };
      }),
    ),
};
