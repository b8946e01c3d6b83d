import { addressIn, isIpAddress, isLoopback } from '../../addresses';
import { factsOf, labelOf } from '../etcd';
import type { Observation } from '../../model/assessment';
import { heldBy, type Purpose } from './addresses';
import { holdersIn, isStacked, storedIn } from './nodes';

/** What the inventory, the member lists and the Nodes say of a host, even of one that does not answer. */
interface Directory {
  /** Every name and address by which a host, or a member without one, may be written down. */
  addressesOf(name: string): string[];
  hadControlPlane(name: string): boolean;
  /** The inventory still lists a host after its Node was deleted. Where the Nodes are known, they decide. */
  isInControlPlane(name: string): boolean;
}

/** It takes a pass over all hosts to make, and none to ask. So make it outside any loop over them. */
export function directoryOf(observation: Observation): Directory {
  const leads = new Map(observation.inventory.hosts.map((host) => [host.name, host]));
  const members = observation.clusters.flatMap((cluster) => cluster.members);
  const stacked = isStacked(observation) ? (observation.clusters[0]?.members.map(labelOf) ?? []) : [];
  const nodes = storedIn(observation)?.nodes;
  const nodeAddresses = new Map(nodes?.map(({ name, address }) => [name, address]));
  const nodeAliases = new Set(nodes?.flatMap(({ name, address }) => [name, address]));
  const planeAddresses = new Set(nodes?.flatMap(({ isControlPlane, address }) => (isControlPlane ? address : [])));

  const addressesOf = (name: string): string[] => {
    const lead = leads.get(name);
    const urls = members.flatMap((member) =>
      labelOf(member) === name ? [...member.peerUrls, ...member.clientUrls] : [],
    );
    const known = [
      name,
      lead?.address,
      lead?.bindAddress,
      lead?.accessAddress,
      ...urls.map(addressIn),
      nodeAddresses.get(name),
    ];
    return [...new Set(known.flatMap((address) => (address && !isLoopback(address) ? address.toLowerCase() : [])))];
  };
  const hadControlPlane = (name: string): boolean =>
    leads.get(name)?.roles.includes('control-plane') ||
    stacked.includes(name) ||
    addressesOf(name).some((address) => planeAddresses.has(address));
  const isInControlPlane = (name: string): boolean =>
    hadControlPlane(name) && (!nodes || addressesOf(name).some((address) => nodeAliases.has(address)));
  return { addressesOf, hadControlPlane, isInControlPlane };
}

/**
 * Addresses that are left in a list of etcd members or API servers after their host has left the cluster.
 * A list with no current member in it is a balancer's, and says nothing.
 */
export function leftoverAddresses(observation: Observation, purpose: Exclude<Purpose, 'endpoint'>): string[] {
  const stored = storedIn(observation);
  if (!stored || observation.clusters.some(({ quorum }) => quorum !== 'held')) return [];
  const { addressesOf, isInControlPlane } = directoryOf(observation);
  const hosts =
    purpose === 'etcd'
      ? observation.clusters.flatMap(({ members }) => members.map(labelOf))
      : [
          ...observation.inventory.hosts.map(({ name }) => name).filter(isInControlPlane),
          ...observation.hosts.flatMap(({ name, kubernetes }) => (kubernetes?.isControlPlane ? name : [])),
        ];
  const current = new Set([
    ...hosts.flatMap((name) => [...addressesOf(name), ...(factsOf(observation, name)?.system?.addresses ?? [])]),
    ...stored.nodes.filter((node) => purpose === 'apiServers' && node.isControlPlane).map((node) => node.address),
  ]);
  const lists = holdersIn(observation)
    .map((holder) => heldBy(holder, purpose))
    .filter((list) => list.some((address) => current.has(address)));
  return [...new Set(lists.flat())].filter(
    (address) => isIpAddress(address) && !isLoopback(address) && !current.has(address),
  );
}
