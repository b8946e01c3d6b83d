import { peerUrls, shareUrl, type EtcdCluster, type Observation } from '../model';
import { etcdsIn, factsOf, hostsOf, revisionOf, type EtcdOnHost } from './etcd';
import { storedIn } from './kubernetes/nodes';
import { leftOutOf, wasTakenOut } from './record';
import { hostsOn, splitOf } from './sides';
import { traitsOf } from './supervisors';

// What is to become of an etcd that is installed on a host of the cluster, and is not in its member list.

function unlisted(observation: Observation, { key, members }: EtcdCluster): EtcdOnHost[] {
  const accountedFor = [...hostsOf(members), ...splitOf(observation, key).flatMap(hostsOn)];
  return etcdsIn(observation, key).filter(({ host }) => !accountedFor.includes(host));
}

/** A kubelet that comes back registers its Node again, but only a join gives it this role. Null without the API. */
export function isControlPlaneNode(observation: Observation, host: string): boolean | null {
  const addresses = factsOf(observation, host)?.system?.addresses ?? [];
  return storedIn(observation)?.nodes.some((node) => node.isControlPlane && addresses.includes(node.address)) ?? null;
}

/** Those that an unfinished run left out, and those that the control plane on their host cannot do without. */
export function dueToRejoin(observation: Observation, cluster: EtcdCluster): EtcdOnHost[] {
  const leftOut = leftOutOf(observation, cluster);
  return unlisted(observation, cluster).filter((etcd) => {
    if (leftOut.includes(etcd.host)) return true;
    if (!traitsOf(etcd).followsKubelet || wasTakenOut(observation, etcd)) return false;
    const roles = observation.inventory.hosts.find(({ name }) => name === etcd.host)?.roles;
    const wasMember = etcd.membership?.clusterId === cluster.id && roles?.includes('control-plane');
    return isControlPlaneNode(observation, etcd.host) ?? wasMember;
  });
}

/**
 * It never learnt that it was removed, so a forced member may have left it behind. Where a run took it out, the operator
 * has given its last writes up already, unless it has gone on past the cluster since.
 */
export function mayHoldOwnWrites(observation: Observation, etcd: EtcdOnHost): boolean {
  const { membership } = etcd;
  const members = observation.clusters.find(({ key }) => key === etcd.cluster)?.members ?? [];
  const isAhead = members.every(({ revision }) => (revision ?? 0) < (revisionOf(etcd) ?? 0));
  const listsItself = membership?.members.some(({ id }) => id === membership.memberId) ?? false;
  return listsItself && (isAhead || !wasTakenOut(observation, etcd));
}

/** Former members that could start, or still hold data of this cluster or of the one that a restore replaced. */
export function dueToBeFenced(observation: Observation, cluster: EtcdCluster): EtcdOnHost[] {
  const rejoining = hostsOf(dueToRejoin(observation, cluster));
  const ours = cluster.members.flatMap((member) => member.peerUrls);
  return unlisted(observation, cluster).filter((etcd) => {
    const { membership, host, held, setAsideIn } = etcd;
    if (setAsideIn || rejoining.includes(host)) return false;
    // Without data, it could still found a cluster from its configuration.
    if (!membership?.members.length) return !held && wasTakenOut(observation, etcd);
    const listsOurs = membership.members.some((member) => shareUrl(member.peerUrls, ours));
    const listsItself = membership.members.some((member) => shareUrl(member.peerUrls, peerUrls(etcd)));
    return membership.clusterId === cluster.id || listsOurs || (listsItself && wasTakenOut(observation, etcd));
  });
}
