import type { EtcdCluster, Observation } from '../../model/assessment';
import { dataPaths } from '../../model/instance';
import { nameOfCluster, revisionOf } from '../../queries/etcd';
import { evidence, followsFrom, type Found, type Rule } from '../rule';
import { hostsOn, sidesOf, splitOf, type Side, type View } from '../../queries/sides';

function describe(observation: Observation, cluster: EtcdCluster, side: Side, view: View): Found {
  const { host, membership } = view;
  const isListed = cluster.members.some((member) => member.host === host);
  const whose =
    membership.clusterId === cluster.id ? `a former member of ${nameOfCluster(cluster)}` : 'another etcd cluster';
  const seen = [
    `${dataPaths(view).dataDir} belongs to member ${membership.memberId} of cluster ${membership.clusterId}, at revision ${revisionOf(view) ?? 'unknown'}.`,
    ...(side.isApart && !side.serves ? ['If it is started, it can form a cluster of its own.'] : []),
  ];
  return {
    severity: isListed ? 'problem' : 'warning',
    cluster: cluster.key,
    hosts: [host],
    summary: `${host} holds the data of ${whose}${isListed ? ', so it cannot take its place' : ', and is no member'}.`,
    evidence: seen.map((text) => evidence(observation, host, text)),
    repair: isListed
      ? 'Set its data aside, and join it again as a learner.'
      : 'Never start etcd on that data. If a run left its clean-up open, resume that run.',
  };
}

export const leftoverData: Rule = {
  id: 'leftover-data',
  find: (observation) =>
    observation.clusters.flatMap((cluster) => {
      const reported = splitOf(observation, cluster.key).flatMap(hostsOn);
      const isLeftOver = ({ host }: View): boolean =>
        !reported.includes(host) && (cluster.members.find((one) => one.host === host)?.state ?? 'stray') === 'stray';
      return sidesOf(observation, cluster.key).flatMap((side) =>
        side.views.filter(isLeftOver).map((view) => describe(observation, cluster, side, view)),
      );
    }),
  explains: followsFrom,
};
