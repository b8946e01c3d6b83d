import { dataPaths, type EtcdFacts } from '../../model';
import { memberEtcds, nameOfCluster, type EtcdOnHost } from '../../queries/etcd';
import { traitsOf } from '../../queries/supervisors';
import { agree, listOf } from '../../words';
import { perCluster, type RuleAbout } from '../rule';
import { isSameMember } from '../symptoms';
import { dataDamaged } from './data-damaged';
import { memberWiped } from './member-wiped';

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

export const dataDeleted: RuleAbout<'data-deleted', EtcdOnHost> = {
  id: 'data-deleted',
  find: perCluster((observation, cluster) =>
    memberEtcds(observation, cluster).flatMap((etcd) => {
      const { host, quorumProved } = etcd;
      const files = etcd.disk.deleted?.files;
      if (!files) return [];
      const hasLostDatabase = files.includes('db');
      const seen = `${listOf(files)} ${agree(files, 'is', 'are')} gone from ${dataPaths(etcd).dataDir}, and still open in the process.`;
      return {
        subjects: [etcd],
        severity: cluster.quorum === 'held' ? 'problem' : 'critical',
        hosts: [host],
        summary: `On ${host}, ${nameOfCluster(cluster)} runs on files that were deleted or moved, and loses them when it ends.`,
        evidence: [{ host, text: seen }],
        repair: quorumProved
          ? advise(hasLostDatabase)
          : `Do not restart etcd or ${host}. The files are copied out of the process before anything is stopped.`,
        commands: quorumProved ? [`${saveAndStop(etcd, hasLostDatabase)}  # on ${host}, as root`] : [],
      };
    }),
  ),
  takesHostsDown: true,
  explains: (symptom, cause) =>
    isSameMember(symptom, cause) && (symptom.rule === memberWiped || symptom.rule === dataDamaged),
};
