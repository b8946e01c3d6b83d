import { addressIn } from '../addresses';
import { peerUrls, shareUrl, type InventoryHost, type Member, type Observation } from '../model';
import type { EtcdOnHost } from '../queries/etcd';

/** Which host each member lives on, by member ID. Stronger evidence is tried first, and a host is given out once. */
export function findMemberHosts(
  { inventory, hosts }: Omit<Observation, 'clusters'>,
  members: readonly Member[],
  seen: readonly EtcdOnHost[],
): Map<string, string> {
  const ownAddresses = new Map(hosts.map((host) => [host.name, host.system?.addresses ?? []]));
  const silent = new Set(hosts.filter((host) => host.failure).map((host) => host.name));
  const candidates = inventory.hosts.filter((host) => !host.roles.includes('bastion'));
  const listed = candidates.filter((host) => host.markedBroken || host.roles.includes('etcd'));
  const listedAndSilent = listed.filter((host) => silent.has(host.name));

  const hasAddressOf = (member: Member) => (host: InventoryHost) => {
    const listedAs = [host.accessAddress, host.bindAddress, host.address, host.name];
    const known = [...listedAs, ...(ownAddresses.get(host.name) ?? [])];
    return member.peerUrls.some((url) => known.includes(addressIn(url)));
  };
  const names = (some: readonly InventoryHost[]): string[] => some.map((host) => host.name);
  const clues: ((member: Member) => string[])[] = [
    (member) => seen.filter((etcd) => shareUrl(peerUrls(etcd), member.peerUrls)).map((etcd) => etcd.host),
    (member) => seen.filter((etcd) => etcd.membership?.memberId === member.id).map((etcd) => etcd.host),
    (member) => names(listed.filter(hasAddressOf(member))),
    (member) => names(candidates.filter(hasAddressOf(member))),
    (member) => names(listedAndSilent.filter((host) => [host.memberName, host.name].includes(member.name))),
  ];

  const found = new Map<string, string>();
  for (const clue of clues) {
    for (const member of members.filter(({ id }) => !found.has(id))) {
      const host = clue(member).find((name) => ![...found.values()].includes(name));
      if (host) found.set(member.id, host);
    }
  }
  return found;
}
