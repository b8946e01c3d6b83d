import { nameOfCluster } from '../../queries/etcd';
import { describeSide, hostsOn, isEmpty, splitOf, type Side } from '../../queries/sides';
import { listOf } from '../../words';
import { perCluster, type RuleAbout } from '../rule';
import { followsFrom } from '../symptoms';

export const splitCluster: RuleAbout<'split-cluster', Side> = {
  id: 'split-cluster',
  find: perCluster((observation, cluster) => {
    const sides = splitOf(observation, cluster.key);
    const [richest, ...others] = sides;
    if (!richest) return [];
    const hosts = others.flatMap(hostsOn);
    const theirs = others.every(isEmpty) ? 'an empty cluster' : 'another history';
    return {
      subjects: sides,
      severity: 'critical',
      hosts,
      summary: `The hosts of ${nameOfCluster(cluster)} have split: the most data is on ${listOf(hostsOn(richest))}, and ${theirs} is on ${listOf(hosts)}.`,
      evidence: sides.map((side) => ({ host: side.reference.host, text: describeSide(side) })),
      repair: `Choose by data, not by head count or health: keep ${richest.reference.host}. The other side's data is then set aside.`,
    };
  }),
  // Starting a stopped member of either side would mix the two histories.
  explains(symptom, cause, observation) {
    const hosts = splitOf(observation, cause.cluster ?? 'main').flatMap(hostsOn);
    return followsFrom(symptom, { ...cause, hosts }, observation);
  },
};
