import { isIP } from 'node:net';
import { addressIn } from '../../shared/addresses';
import { foreignPeersCalling } from '../../shared/diagnosis/foreign-peers';
import { parseInitialCluster, type HostFacts, type Role } from '../../shared/model';
import { nameInCertificate } from '../../shared/queries/etcd';
import { meansThisMachine } from './hosts';
import { SETTINGS } from './settings';

/** A machine that some host knows of. */
export interface MentionedHost {
  address: string;
  /** Missing for a host that may have left the cluster. */
  role?: Role;
  /** Its name, where a Node or a certificate gives it. */
  name?: string | null;
  memberName?: string;
  /** The surveyed host that says it is this member. */
  owner?: string;
}

const SERVICE_NAME = /^(localhost|etcd|etcd\.kube-system(\..*)?)$/;

function etcdMembers(host: HostFacts): MentionedHost[] {
  const mention = (name: string, url: string | undefined, isOwn: boolean): MentionedHost => ({
    address: addressIn(url ?? ''),
    role: 'etcd',
    memberName: name.replace(/-events$/, '') || undefined,
    owner: isOwn ? host.name : undefined,
  });
  return host.etcd.flatMap(({ membership, settings }) =>
    membership
      ? membership.members.map(({ id, name, peerUrls }) => mention(name, peerUrls[0], id === membership.memberId))
      : parseInitialCluster({ settings }).flatMap(({ name, peerUrls }) =>
          peerUrls.map((url) => mention(name, url, name === settings.name)),
        ),
  );
}

function etcdServers({ kubernetes }: HostFacts): string[] {
  const lines = (kubernetes?.holders ?? []).flatMap((holder) => holder.lines);
  return lines.flatMap((line) => /--etcd-servers=([^\s'"]+)/.exec(line)?.[1]?.split(',') ?? []).map(addressIn);
}

/** A member that started again alone lists nobody else. Its files still name its peers, though they may be stale. */
function formerPeers(host: HostFacts, members: MentionedHost[]): MentionedHost[] {
  const known = [...members.map(({ address }) => address), ...(host.system?.addresses ?? [])];
  return host.etcd.flatMap((etcd) => {
    const certificate = host.certificates.find(({ path }) => path === etcd.settings['peer-cert-file']);
    const named = [
      ...parseInitialCluster(etcd).flatMap(({ peerUrls }) => peerUrls.map(addressIn)),
      ...(certificate?.names.filter((name) => isIP(name)) ?? []),
      ...etcdServers(host),
    ];
    const others = [...new Set(named)].filter((address) => !known.includes(address) && !meansThisMachine(address));
    const isOutnumbered = others.length >= (etcd.membership?.members.length ?? Infinity);
    return isOutnumbered || foreignPeersCalling(host, etcd).length > 0 ? others.map((address) => ({ address })) : [];
  });
}

function kubernetesHosts(host: HostFacts, withEtcd: boolean): MentionedHost[] {
  const stored = host.kubernetes?.controlPlane?.stored?.nodes ?? [];
  const nodes = stored.map(({ name, address, isControlPlane }): MentionedHost => {
    return { name, address, role: isControlPlane ? 'control-plane' : 'worker' };
  });
  const servers = withEtcd ? etcdServers(host) : [];
  return [...servers.map((address): MentionedHost => ({ address, role: 'etcd' })), ...nodes];
}

/**
 * Kubespray's certificates list the etcd hosts' names, and then their addresses in the same order. That names even
 * a host that is off. A certificate counts only if the lists line up and agree with every host that answered.
 */
function namesByAddress(hosts: HostFacts[], members: MentionedHost[]): Map<string, string | null> {
  const proven = members.flatMap(({ address, owner }) => {
    const facts = hosts.find(({ name }) => name === owner);
    const name = facts && nameInCertificate(facts);
    return name ? { address, name } : [];
  });
  const result = new Map<string, string | null>();
  for (const certificate of hosts.flatMap((host) => host.certificates)) {
    if (!/\/member-[^/]+\.pem$/.test(certificate.path)) continue;
    const names = certificate.names.filter((name) => !isIP(name) && !SERVICE_NAME.test(name));
    const all = certificate.names.filter((name) => isIP(name) && !meansThisMachine(name));
    const addresses =
      all.length === names.length ? all : all.filter((ip) => members.some(({ address }) => address === ip));
    const agrees = proven.every(({ address, name }) => addresses.indexOf(address) === names.indexOf(name));
    if (addresses.length !== names.length || proven.length === 0 || !agrees) continue;
    for (const [index, address] of addresses.entries()) {
      const name = names[index] ?? null;
      result.set(address, result.has(address) && result.get(address) !== name ? null : name);
    }
  }
  return result;
}

/** A loopback address means the host that spoke. From here it would mean the operator's machine, so it is dropped. */
export function mentionedHosts(hosts: HostFacts[]): MentionedHost[] {
  const listed = hosts.filter(({ etcd }) => etcd.some(({ membership }) => membership));
  // Configuration files go stale, so they count only while no member list is known.
  const members = (listed.length > 0 ? listed : hosts).flatMap(etcdMembers);
  const others = [
    ...hosts.flatMap((host) => kubernetesHosts(host, listed.length === 0)),
    ...listed.flatMap((host) => formerPeers(host, members)),
  ];
  const names = namesByAddress(hosts, members);
  for (const { address, name } of others) if (name && !names.get(address)) names.set(address, name);
  return [...members, ...others]
    .filter(({ address }) => SETTINGS.address.clean(address) === address && !meansThisMachine(address))
    .map((mention) => ({ ...mention, name: names.get(mention.address) }));
}
