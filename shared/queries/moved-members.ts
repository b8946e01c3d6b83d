import { addressIn, canonicalAddress, isIpAddress, isLoopback, isWildcard, withAddress } from '../addresses';
import { peerUrls, urlsOf, type ClusterKey, type EtcdSettings, type MemberView, type Observation } from '../model';
import { etcdOn, factsOf } from './etcd';
import { rightPeerUrls } from './peer-urls';

/** A member whose host no longer has the address that the member was set up with. */
export interface MovedMember {
  cluster: ClusterKey;
  host: string;
  from: string;
  /** Null unless the inventory or the member's own configuration names an address that the host has. */
  to: string | null;
  /** Why Requorum does not move it, with the next action. */
  obstacle: string | null;
}

const isFixed = (address: string): boolean => isIpAddress(address) && !isLoopback(address) && !isWildcard(address);

export function moveOf(observation: Observation, key: ClusterKey, member: MemberView): MovedMember | undefined {
  const facts = factsOf(observation, member.host);
  const etcd = etcdOn(observation, key, member.host);
  const own = facts?.system?.addresses ?? [];
  if (!facts || !etcd || own.length === 0 || member.state === 'stray') return undefined;
  if (rightPeerUrls(observation, { key }, member)) return undefined;

  const isLost = (address: string): boolean => isFixed(address) && !own.includes(canonicalAddress(address));
  // Behind NAT a member advertises an address that its host never had, so only the one that it binds counts.
  const unbound = etcd.quorumProved ? undefined : urlsOf(etcd, 'listen-peer-urls').map(addressIn).find(isLost);
  const configured = peerUrls(etcd).map(addressIn);
  const reconfigured = configured.find((address) => own.includes(address));
  const listed = member.peerUrls.map(addressIn);
  const from = unbound ?? (reconfigured && !listed.some((one) => configured.includes(one)) && listed.find(isLost));
  if (!from) return undefined;

  // An interface that is down looks the same, so a new address is never guessed.
  const entry = observation.inventory.hosts.find(({ name }) => name === facts.name);
  const intended = unbound ? entry?.bindAddress : reconfigured;
  const to = intended && own.includes(intended) ? intended : null;
  const giveBack = `Give ${facts.name} its old address back`;
  const obstacle = facts.kubernetes?.isControlPlane
    ? `${giveBack}, or power it off and replace it: Requorum does not move a control plane to a new address.`
    : to
      ? null
      : `${giveBack}, or set its "ip" in the inventory to the new one, and look again.`;
  return { cluster: key, host: facts.name, from, to, obstacle };
}

export function movedMembers(observation: Observation): MovedMember[] {
  return observation.clusters.flatMap((cluster) =>
    cluster.members.flatMap((member) => moveOf(observation, cluster.key, member) ?? []),
  );
}

/** The settings that change with the address. `initial-cluster` has a name before each URL. */
export function movedSettings(settings: EtcdSettings, from: string, to: string): EtcdSettings {
  const moved = (text: string): string =>
    text.replace(/\w+:\/\/[^,]+/g, (url) => (addressIn(url) === from ? withAddress(url, to) : url));
  return Object.fromEntries(
    Object.entries(settings).flatMap(([setting, value]) => (moved(value) === value ? [] : [[setting, moved(value)]])),
  );
}
