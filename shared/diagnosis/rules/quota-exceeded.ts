import { alarmed, nameOfCluster } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';
import { describeSize } from '../../queries/space';

export const quotaExceeded: Rule = {
  id: 'quota-exceeded',
  find: (observation) =>
    observation.clusters.flatMap((cluster) => {
      const members = alarmed(observation, cluster, 'NOSPACE');
      const [first] = members;
      if (!first) return [];
      return {
        severity: 'critical',
        cluster: cluster.key,
        hosts: members.map(({ host }) => host),
        summary: `The database of ${nameOfCluster(cluster)} has reached its quota, so it refuses every write.`,
        evidence: [
          evidence(observation, first.host, 'The NOSPACE alarm is raised.'),
          ...members.flatMap((etcd) => (etcd.status ? evidence(observation, etcd.host, describeSize(etcd)) : [])),
        ],
        repair: 'Compact the history, defragment each member, and lift the alarm.',
      };
    }),
  explains: (symptom) => symptom.id === 'control-plane-down',
};
