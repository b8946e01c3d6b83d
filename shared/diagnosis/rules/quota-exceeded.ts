import type { Evidence, Observation } from '../../model/assessment';
import { formatBytes } from '../../words';
import { alarmed, nameOfCluster, type Sighting } from '../lookup';
import { evidence, type Rule } from '../rule';
import { quotaOf } from '../space';

export function sizeEvidence(observation: Observation, etcd: Sighting): Evidence {
  const { dbBytes = 0, dbBytesInUse = 0 } = etcd.status ?? {};
  const quota = Number.isFinite(quotaOf(etcd)) ? formatBytes(quotaOf(etcd)) : 'turned off';
  const sizes = `${formatBytes(dbBytes)}, of which ${formatBytes(dbBytesInUse)} are keys and their history`;
  return evidence(observation, etcd.host, `Its database takes ${sizes}. The quota is ${quota}.`);
}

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
          ...members.filter(({ status }) => status).map((etcd) => sizeEvidence(observation, etcd)),
        ],
        repair: 'Compact the history, defragment each member, and lift the alarm.',
      };
    }),
  explains: (symptom) => symptom.id === 'control-plane-down',
};
