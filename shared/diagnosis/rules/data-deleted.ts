import type { EtcdFacts } from '../../model/etcd';
import { dataPaths } from '../../model/instance';
import { memberEtcds, nameOfCluster } from '../../queries/etcd';
import { traitsOf } from '../../queries/supervisors';
import { agree, listOf } from '../../words';
import { evidence, followsFrom, type Found, type Rule } from '../rule';

const SAVED = '/var/backups/etcd-rescued.db';

/**
 * etcd opens its database by name to send a snapshot, so it has none to give once that name is gone. The operator's
 * shell holds the file open instead, and copies it when etcd has written its last.
 */
function saveAndStop(etcd: EtcdFacts, hasLostDatabase: boolean): string {
  const { pid, stop } = traitsOf(etcd).byHand;
  const end = `${stop} && while [ -d /proc/$pid ]; do sleep 1; done`;
  const open = `exec 3<"$(find /proc/$pid/fd -lname '*/db' -o -lname '*/db (deleted)')"`;
  const work = hasLostDatabase ? `${open} && ${end} && install -D -m 600 /dev/fd/3 ${SAVED}` : end;
  return `pid=$(${pid}); [ "$pid" -gt 0 ] && ${work}`;
}

function advise(hasLostDatabase: boolean): string {
  const [first, copy] = hasLostDatabase
    ? ['Save a snapshot and stop etcd there with the command given: etcdctl cannot save one.', 'that snapshot']
    : ['Stop etcd there with the command given.', 'its database'];
  return `If the files were moved, move them back. If not: ${first} Then look again, to join it anew or to restore ${copy}.`;
}

export const dataDeleted: Rule = {
  id: 'data-deleted',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      memberEtcds(observation, cluster).flatMap((etcd): Found[] => {
        const { host, quorumProved } = etcd;
        const files = etcd.disk.deleted?.files;
        if (!files) return [];
        const hasLostDatabase = files.includes('db');
        const seen = `${listOf(files)} ${agree(files, 'is', 'are')} gone from ${dataPaths(etcd).dataDir}, and still open in the process.`;
        return [
          {
            severity: cluster.quorum === 'held' ? 'problem' : 'critical',
            cluster: cluster.key,
            hosts: [host],
            summary: `On ${host}, ${nameOfCluster(cluster)} runs on files that were deleted or moved, and loses them when it ends.`,
            evidence: [evidence(observation, host, seen)],
            repair: quorumProved
              ? advise(hasLostDatabase)
              : `Do not restart etcd or ${host}. The files are copied out of the process before anything is stopped.`,
            commands: quorumProved ? [`${saveAndStop(etcd, hasLostDatabase)}  # on ${host}, as root`] : [],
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
