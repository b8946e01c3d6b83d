import { dataPaths, type EtcdCluster } from '../../model';
import { nameOfCluster, revisionOf } from '../../queries/etcd';
import { hostsOn, sidesOf, splitOf, type EtcdWithMembers, type Side } from '../../queries/sides';
import { perCluster, type Detection, type Rule } from '../rule';

function describe(cluster: EtcdCluster, side: Side, etcd: EtcdWithMembers): Detection {
  const { host, membership } = etcd;
  const isListed = cluster.members.some((member) => member.host === host);
  const whose =
    membership.clusterId === cluster.id ? `a former member of ${nameOfCluster(cluster)}` : 'another etcd cluster';
  const seen = [
    `${dataPaths(etcd).dataDir} belongs to member ${membership.memberId} of cluster ${membership.clusterId}, at revision ${revisionOf(etcd) ?? 'unknown'}.`,
    ...(side.isApart && !side.serves ? ['If it is started, it can form a cluster of its own.'] : []),
  ];
  return {
    severity: isListed ? 'problem' : 'warning',
    hosts: [host],
    summary: `${host} holds the data of ${whose}${isListed ? ', so it cannot take its place' : ', and is no member'}.`,
    evidence: seen.map((text) => ({ host, text })),
    repair: isListed
      ? 'Set its data aside, and join it again as a learner.'
      : 'Never start etcd on that data. If a run left its clean-up open, resume that run.',
  };
}

export const leftoverData: Rule<'leftover-data'> = {
  id: 'leftover-data',
  find: perCluster((observation, cluster) => {
    const reported = splitOf(observation, cluster.key).flatMap(hostsOn);
    const isLeftOver = ({ host }: EtcdWithMembers): boolean =>
      !reported.includes(host) && (cluster.members.find((one) => one.host === host)?.state ?? 'stray') === 'stray';
    return sidesOf(observation, cluster.key).flatMap((side) =>
      side.etcds.filter(isLeftOver).map((etcd) => describe(cluster, side, etcd)),
    );
  }),
  takesHostsDown: true,
};
