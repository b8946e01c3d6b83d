import { etcdsIn, type EtcdOnHost } from '../../queries/etcd';
import type { RuleAbout } from '../rule';

export const forceFlagLeft: RuleAbout<'force-flag-left', EtcdOnHost> = {
  id: 'force-flag-left',
  find: (observation) =>
    etcdsIn(observation)
      .filter((etcd) => etcd.forceFlagIn.length > 0)
      .map((etcd) => ({
        subjects: [etcd],
        severity: 'critical',
        cluster: etcd.cluster,
        hosts: [etcd.host],
        summary: `${etcd.host} is set to force a new cluster, so its next start would evict every other member.`,
        evidence: etcd.forceFlagIn.map((path) => ({ host: etcd.host, text: `${path} sets force-new-cluster.` })),
        repair: 'Remove the setting before anything is restarted.',
      })),
};
