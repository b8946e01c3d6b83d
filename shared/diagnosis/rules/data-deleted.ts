import { dataPaths } from '../../model/instance';
import { agree, listOf } from '../../words';
import { nameOfCluster, ownSightings } from '../lookup';
import { evidence, followsFrom, type Found, type Rule } from '../rule';

export const dataDeleted: Rule = {
  id: 'data-deleted',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      ownSightings(observation, cluster).flatMap((etcd): Found[] => {
        const { host, quorumProved } = etcd;
        const files = etcd.disk.deleted?.files;
        if (!files) return [];
        const seen = `${listOf(files)} ${agree(files, 'is', 'are')} gone from ${dataPaths(etcd).dataDir}, and still open in the process.`;
        return [
          {
            severity: cluster.quorum === 'held' ? 'problem' : 'critical',
            cluster: cluster.key,
            hosts: [host],
            summary: `On ${host}, ${nameOfCluster(cluster)} runs on files that were deleted, and loses them when it ends.`,
            evidence: [evidence(observation, host, seen)],
            repair: quorumProved
              ? 'Save a snapshot. Then stop etcd there and look again, to join it anew or to restore that snapshot.'
              : `Do not restart etcd or ${host}. The files are copied out of the process before anything is stopped.`,
            commands: quorumProved ? [`etcdctl snapshot save /var/backups/etcd-rescued.db  # on ${host}`] : [],
          },
        ];
      }),
    ),
  explains(symptom, cause, observation) {
    const isSame = symptom.cluster === cause.cluster && symptom.hosts[0] === cause.hosts[0];
    const isOwn = isSame && ['member-wiped', 'data-damaged'].includes(symptom.id);
    return isOwn || followsFrom(symptom, cause, observation);
  },
};
