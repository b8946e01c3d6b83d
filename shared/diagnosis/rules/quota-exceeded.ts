import { alarmed, nameOfCluster, type EtcdOnHost } from '../../queries/etcd';
import { describeSize } from '../../queries/space';
import { perCluster, type RuleAbout } from '../rule';
import { controlPlaneDown } from './control-plane-down';

export const quotaExceeded: RuleAbout<'quota-exceeded', EtcdOnHost> = {
  id: 'quota-exceeded',
  find: perCluster((observation, cluster) => {
    const members = alarmed(observation, cluster, 'NOSPACE');
    const [first] = members;
    if (!first) return [];
    return {
      subjects: members,
      severity: 'critical',
      hosts: members.map(({ host }) => host),
      summary: `The database of ${nameOfCluster(cluster)} has reached its quota, so it refuses every write.`,
      evidence: [
        { host: first.host, text: 'The NOSPACE alarm is raised.' },
        ...members.flatMap((etcd) => (etcd.status ? { host: etcd.host, text: describeSize(etcd) } : [])),
      ],
      repair: 'Compact the history, defragment each member, and lift the alarm.',
    };
  }),
  explains: (symptom) => symptom.rule === controlPlaneDown,
};
