import { copiesOf, describeCopy, type Copy } from '../../queries/copies';
import { alarmed, labelOf, nameOfCluster } from '../../queries/etcd';
import { agree, listOf } from '../../words';
import { perCluster, type RuleAbout } from '../rule';
import { controlPlaneDown } from './control-plane-down';

interface Divergence {
  copies: Copy[];
  majority: Copy | undefined;
  hasAlarm: boolean;
}

export const dataDiverged: RuleAbout<'data-diverged', Divergence> = {
  id: 'data-diverged',
  find: perCluster((observation, cluster) => {
    const copies = copiesOf(observation, cluster);
    const [alarm] = alarmed(observation, cluster, 'CORRUPT');
    const seen = [
      ...(alarm ? [{ host: alarm.host, text: 'The CORRUPT alarm is raised, so writes are refused.' }] : []),
      ...copies.flatMap((copy) => copy.members.map(({ host }) => ({ host, text: describeCopy(copy) }))),
    ];
    const majority = copies.find(({ members }) => members.length >= cluster.votersNeeded);
    const subjects = [{ copies, majority, hasAlarm: alarm !== undefined }];
    const common = { subjects, severity: 'critical' as const, evidence: seen };
    if (copies.length < 2) {
      const summary = `A CORRUPT alarm stops ${nameOfCluster(cluster)}, though no member is seen to differ from the others.`;
      const repair = 'Compare the hashes again, and lift the alarm if they are equal.';
      return alarm ? [{ ...common, hosts: [], summary, repair }] : [];
    }
    const hosts = copies.flatMap((copy) => (copy === majority ? [] : copy.members.map(labelOf)));
    const summary = majority
      ? `${listOf(hosts)} ${agree(hosts, 'serves', 'serve')} other data than the majority of ${nameOfCluster(cluster)}.`
      : `The members of ${nameOfCluster(cluster)} serve different data, and no copy has a majority.`;
    const repair = majority
      ? `Set the data on ${listOf(hosts)} aside, and join ${agree(hosts, 'it', 'them')} again.`
      : 'Choose whose data to keep. The others then join again.';
    return { ...common, hosts, summary, repair };
  }),
  explains: (symptom, cause, observation) =>
    symptom.rule === controlPlaneDown &&
    observation.clusters.some((one) => one.key === cause.cluster && alarmed(observation, one, 'CORRUPT').length > 0),
};
