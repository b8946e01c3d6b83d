import { alarmed, memberEtcds, nameOfCluster } from '../../queries/etcd';
import { describeSize, quotaOf } from '../../queries/space';
import { perCluster, type Rule } from '../rule';

const WARN_AT = 0.8;

export const quotaNear: Rule<'quota-near'> = {
  id: 'quota-near',
  find: perCluster((observation, cluster) => {
    const large = memberEtcds(observation, cluster).filter(
      (etcd) => (etcd.status?.dbBytes ?? 0) > WARN_AT * quotaOf(etcd),
    );
    if (large.length === 0 || alarmed(observation, cluster, 'NOSPACE').length > 0) return [];
    const share = Math.max(...large.map((etcd) => (etcd.status?.dbBytes ?? 0) / quotaOf(etcd)));
    return {
      severity: 'warning',
      hosts: large.map(({ host }) => host),
      summary: `The database of ${nameOfCluster(cluster)} is at ${Math.floor(share * 100)}% of its quota. At 100% it refuses writes.`,
      evidence: large.map((etcd) => ({ host: etcd.host, text: describeSize(etcd) })),
      repair: 'Defragment one member at a time. If most of it is in use, raise quota-backend-bytes.',
      commands: ['etcdctl endpoint status --cluster -w table', 'etcdctl defrag'],
    };
  }),
};
