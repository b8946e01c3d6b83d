import { agree, listOf } from '../../words';
import { copiesOf, describeCopy, majorityCopy } from '../../queries/copies';
import { alarmed, labelOf, nameOfCluster } from '../../queries/etcd';
import { evidence, type Found, type Rule } from '../rule';

export const dataDiverged: Rule = {
  id: 'data-diverged',
  find: (observation) =>
    observation.clusters.flatMap((cluster): Found[] => {
      const copies = copiesOf(observation, cluster);
      const [alarm] = alarmed(observation, cluster, 'CORRUPT');
      const seen = [
        ...(alarm ? [evidence(observation, alarm.host, 'The CORRUPT alarm is raised, so writes are refused.')] : []),
        ...copies.flatMap((copy) => copy.members.map(({ host }) => evidence(observation, host, describeCopy(copy)))),
      ];
      const common = { severity: 'critical' as const, cluster: cluster.key, evidence: seen };
      if (copies.length < 2) {
        const summary = `A CORRUPT alarm stops ${nameOfCluster(cluster)}, though no member is seen to differ from the others.`;
        const repair = 'Compare the hashes again, and lift the alarm if they are equal.';
        return alarm ? [{ ...common, hosts: [], summary, repair }] : [];
      }
      const majority = majorityCopy(copies, cluster);
      const hosts = copies.flatMap((copy) => (copy === majority ? [] : copy.members.map(labelOf)));
      const summary = majority
        ? `${listOf(hosts)} ${agree(hosts, 'serves', 'serve')} other data than the majority of ${nameOfCluster(cluster)}.`
        : `The members of ${nameOfCluster(cluster)} serve different data, and no copy has a majority.`;
      const repair = majority
        ? `Set the data on ${listOf(hosts)} aside, and join ${agree(hosts, 'it', 'them')} again.`
        : 'Choose whose data to keep. The others then join again.';
      return [{ ...common, hosts, summary, repair }];
    }),
  explains: (symptom, cause, observation) =>
    symptom.id === 'control-plane-down' &&
    observation.clusters.some((one) => one.key === cause.cluster && alarmed(observation, one, 'CORRUPT').length > 0),
};
