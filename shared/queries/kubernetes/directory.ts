import { addressIn, isLoopback } from '../../addresses';
import type { Observation } from '../../model';
import { allMembers, labelOf } from '../etcd';
import { controlPlanesIn, isStacked, storedIn } from './nodes';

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
  const entries = new Map(observation.inventory.hosts.map((host) => [host.name, host]));
  const members = allMembers(observation);
  const stacked = isStacked(observation) ? (observation.clusters[0]?.members.map(labelOf) ?? []) : [];
  const planes = new Set(controlPlanesIn(observation).map(({ host }) => host));
  const nodes = storedIn(observation)?.nodes;
  const nodeAddresses = new Map(nodes?.map(({ name, address }) => [name, address]));
  const nodeAliases = new Set(nodes?.flatMap(({ name, address }) => [name, address]));
  const planeAddresses = new Set(nodes?.flatMap(({ isControlPlane, address }) => (isControlPlane ? address : [])));

  const addressesOf = (name: string): string[] => {
    const entry = entries.get(name);
    const urls = members.flatMap((one) => (labelOf(one) === name ? [...one.peerUrls, ...one.clientUrls] : []));
    const listed = [name, entry?.address, entry?.bindAddress, entry?.accessAddress];
    const known = [...listed, ...urls.map(addressIn), nodeAddresses.get(name)];
    return [...new Set(known.flatMap((address) => (address && !isLoopback(address) ? address.toLowerCase() : [])))];
  };
  const hadControlPlane = (name: string): boolean =>
    entries.get(name)?.roles.includes('control-plane') ||
    stacked.includes(name) ||
    planes.has(name) ||
    addressesOf(name).some((address) => planeAddresses.has(address));
  const isInControlPlane = (name: string): boolean =>
    hadControlPlane(name) && (!nodes || addressesOf(name).some((address) => nodeAliases.has(address)));
  return { addressesOf, hadControlPlane, isInControlPlane };
}
