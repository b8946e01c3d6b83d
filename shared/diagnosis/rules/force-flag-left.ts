import { etcdsIn } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';

export const forceFlagLeft: Rule = {
  id: 'force-flag-left',
  find: (observation) =>
    etcdsIn(observation)
      .filter((etcd) => etcd.forceFlagIn.length > 0)
      .map(({ host, cluster, forceFlagIn }) => ({
        severity: 'critical',
        cluster,
        hosts: [host],
        summary: `${host} is set to force a new cluster, so its next start would evict every other member.`,
        evidence: forceFlagIn.map((path) => evidence(observation, host, `${path} sets force-new-cluster.`)),
        repair: 'Remove the setting before anything is restarted.',
      })),
};
