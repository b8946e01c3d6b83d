import { formatPlace, type DataSource } from '../../model';
import { backupsIn, holdsData, listsOwnMember, ranked } from '../../queries/data-sources';
import { memberEtcds, membersIn } from '../../queries/etcd';
import { latestRecord } from '../../queries/record';
import { splitOf } from '../../queries/sides';
import { perCluster, type RuleAbout } from '../rule';

/** Members that all lose their data found a new cluster under the old IDs, and it looks healthy. */
export const clusterEmptied: RuleAbout<'cluster-emptied', DataSource> = {
  id: 'cluster-emptied',
  find: perCluster((observation, cluster) => {
    const begun = memberEtcds(observation, cluster).flatMap(({ membership, disk }) =>
      membership ? (disk.begunAt ?? '') : [],
    );
    const [foundedAt] = begun.sort();
    if (cluster.key !== 'main' || !foundedAt || splitOf(observation, 'main').length > 0) return [];
    // A member that a run has joined begins with an empty log too.
    const record = latestRecord(observation);
    if (record && (record.isOpen || record.at >= foundedAt)) return [];
    // A member out of sight may be older than the others, so then only a lower revision proves it.
    const isAllSeen = membersIn(cluster, 'unreachable', 'alive-to-peers', 'unknown').length === 0;
    const reached = isAllSeen ? 0 : Math.max(...cluster.members.map(({ revision }) => revision ?? 0));
    const older = backupsIn(observation).filter((backup) => {
      const { modifiedAt } = backup;
      const isOurs = listsOwnMember(observation, backup, cluster);
      return (
        isOurs && holdsData(backup) && modifiedAt !== null && modifiedAt < foundedAt && (backup.revision ?? 0) > reached
      );
    });
    const subjects = ranked(observation, cluster, older);
    const [best] = subjects;
    if (!best) return [];
    return {
      subjects,
      severity: 'critical',
      hosts: [],
      summary: `etcd has started again from nothing, and lacks the data that ${formatPlace(best.place)} holds.`,
      evidence: [
        { host: null, text: `Every member's log begins at ${foundedAt} or later.` },
        {
          host: best.place.host,
          text: `The backup dates from ${best.modifiedAt}, is at revision ${best.revision}, and lists the same members.`,
        },
      ],
      repair: 'Restore that backup. If the cluster was set up anew on purpose, move the old backups off the hosts.',
    };
  }),
};
