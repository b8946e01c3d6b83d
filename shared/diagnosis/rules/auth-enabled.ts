import { hostsOf, nameOfCluster, ownSightings } from '../lookup';
import { evidence, type Rule } from '../rule';

export const authEnabled: Rule = {
  id: 'auth-enabled',
  find: (observation) =>
    observation.clusters.flatMap((cluster) => {
      const hosts = hostsOf(ownSightings(observation, cluster).filter((etcd) => etcd.authEnabled));
      if (hosts.length === 0) return [];
      return {
        severity: 'problem',
        cluster: cluster.key,
        hosts: [],
        summary: `User authentication is on in ${nameOfCluster(cluster)}, and Requorum cannot log in to it.`,
        evidence: hosts.map((host) => evidence(observation, host, 'Authentication is enabled.')),
        repair: 'Check and recover it with etcdctl, as a user with the root role. Requorum will change nothing here.',
      };
    }),
};
