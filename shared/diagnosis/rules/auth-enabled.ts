import type { EtcdFacts } from '../../model';
import { hostsOf, memberEtcds, nameOfCluster } from '../../queries/etcd';
import { perCluster, type Rule } from '../rule';

export const authEnabled: Rule<'auth-enabled'> = {
  id: 'auth-enabled',
  isBlindSpot: true,
  barsPlan: () => true,
  find: perCluster((observation, cluster) => {
    const seen = memberEtcds(observation, cluster);
    // A member that was read without a login shows that it has been turned off since an older disk was written.
    const offAt = Math.max(0, ...seen.map(({ quorumProved, status }) => (quorumProved && status?.raftIndex) || 0));
    const isOutdated = ({ disk, process }: EtcdFacts): boolean =>
      process !== 'running' && disk.lastEntry !== null && disk.lastEntry.index < offAt;
    const hosts = hostsOf(seen.filter((etcd) => etcd.authEnabled && !isOutdated(etcd)));
    if (hosts.length === 0) return [];
    return {
      severity: 'problem',
      hosts: [],
      summary: `User authentication is on in ${nameOfCluster(cluster)}, and Requorum cannot log in to it.`,
      evidence: hosts.map((host) => ({ host, text: 'Authentication is enabled.' })),
      repair: 'Check and recover it with etcdctl, as a user with the root role. Requorum will change nothing here.',
    };
  }),
};
