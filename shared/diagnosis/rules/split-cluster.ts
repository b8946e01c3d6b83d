import { listOf } from '../../words';
import { nameOfCluster } from '../../queries/etcd';
import { evidence, followsFrom, type Rule } from '../rule';
import { describeSide, hostsOn, isEmpty, splitOf } from '../../queries/sides';

export const splitCluster: Rule = {
  id: 'split-cluster',
  find: (observation) =>
    observation.clusters.flatMap((cluster) => {
      const sides = splitOf(observation, cluster.key);
      const [richest, ...others] = sides;
      if (!richest) return [];
      const hosts = others.flatMap(hostsOn);
      const theirs = others.every(isEmpty) ? 'an empty cluster' : 'another history';
      return {
        severity: 'critical',
        cluster: cluster.key,
        hosts,
        summary: `The hosts of ${nameOfCluster(cluster)} have split: the most data is on ${listOf(hostsOn(richest))}, and ${theirs} is on ${listOf(hosts)}.`,
        evidence: sides.map((side) => evidence(observation, side.reference.host, describeSide(side))),
        repair: `Choose by data, not by head count or health: keep ${richest.reference.host}. The other side's data is then set aside.`,
      };
    }),
  // Starting a stopped member of either side would mix the two histories.
  explains(symptom, cause, observation) {
    const hosts = splitOf(observation, cause.cluster ?? 'main').flatMap(hostsOn);
    return followsFrom(symptom, { ...cause, hosts }, observation);
  },
};
