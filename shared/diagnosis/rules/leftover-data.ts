import { dataPaths, type EtcdCluster, type Observation } from '../../model';
import { hostsOf, nameOfCluster, revisionOf, type EtcdOnHost } from '../../queries/etcd';
import { dueToBeFenced, dueToRejoin, mayHoldOwnWrites } from '../../queries/non-members';
import { hostsOn, sidesOf, splitOf, type EtcdWithMembers, type Side } from '../../queries/sides';
import { perCluster, type Detection, type Rule } from '../rule';

const FENCE = 'Stop its etcd for good, and set its data aside. Or add it as a member again.';

function describe(observation: Observation, cluster: EtcdCluster, side: Side, etcd: EtcdWithMembers): Detection {
  const { host, membership } = etcd;
  const isListed = cluster.members.some((member) => member.host === host);
  const rejoins = isListed || hostsOf(dueToRejoin(observation, cluster)).includes(host);
  const isFormer = hostsOf(dueToBeFenced(observation, cluster)).includes(host);
  const whose =
    isFormer || membership.clusterId === cluster.id
      ? `a former member of ${nameOfCluster(cluster)}`
      : 'another etcd cluster';
  const seen = [
    `${dataPaths(etcd).dataDir} belongs to member ${membership.memberId} of cluster ${membership.clusterId}, at revision ${revisionOf(etcd) ?? 'unknown'}.`,
    ...(isFormer && mayHoldOwnWrites(observation, etcd)
      ? ['It still takes itself for a member, and may hold writes that the cluster lacks.']
      : []),
    ...(side.isApart && !side.serves ? ['If it is started, it can form a cluster of its own.'] : []),
  ];
  return {
    severity:
      rejoins || (isFormer && (etcd.process !== 'stopped' || mayHoldOwnWrites(observation, etcd)))
        ? 'problem'
        : 'warning',
    hosts: [host],
    summary: `${host} holds the data of ${whose}${isListed ? ', so it cannot take its place' : ', and is no member'}.`,
    evidence: seen.map((text) => ({ host, text })),
    repair: rejoins
      ? 'Set its data aside, and join it again as a learner.'
      : isFormer
        ? FENCE
        : 'Never start etcd on that data.',
  };
}

function describeEmpty(cluster: EtcdCluster, { host, process }: EtcdOnHost): Detection {
  return {
    severity: process === 'stopped' ? 'warning' : 'problem',
    hosts: [host],
    summary: `${host} is no member of ${nameOfCluster(cluster)} any more, but is still set up as one.`,
    evidence: [{ host, text: `A run took it out. It has no usable data, and its etcd is ${process}.` }],
    repair: FENCE,
  };
}

export const leftoverData: Rule<'leftover-data'> = {
  id: 'leftover-data',
  find: perCluster((observation, cluster) => {
    const reported = splitOf(observation, cluster.key).flatMap(hostsOn);
    const isLeftOver = ({ host }: EtcdWithMembers): boolean =>
      !reported.includes(host) && (cluster.members.find((one) => one.host === host)?.state ?? 'stray') === 'stray';
    const withData = sidesOf(observation, cluster.key).flatMap((side) =>
      side.etcds.filter(isLeftOver).map((etcd) => describe(observation, cluster, side, etcd)),
    );
    const without = dueToBeFenced(observation, cluster).filter(({ membership }) => !membership?.members.length);
    return [...withData, ...without.map((etcd) => describeEmpty(cluster, etcd))];
  }),
  takesHostsDown: true,
};
