import { addressIn, canonicalAddress, isLoopback } from '../addresses';
import {
  dataPaths,
  parseInitialCluster,
  peerUrls,
  type EtcdFacts,
  type HostFacts,
  type Inventory,
  type InventoryHost,
} from '../model';
import { hostsOf } from '../queries/etcd';
import { linkedGroups } from '../queries/groups';
import { asUnreached } from './machines';

/** Where its members are: by its member list, or failing that by its configuration, which goes stale. */
function memberAddresses(etcd: EtcdFacts): string[] {
  const peers = etcd.membership?.members.length ? etcd.membership.members : parseInitialCluster(etcd);
  const urls = [...peerUrls(etcd), ...peers.flatMap((peer) => peer.peerUrls)];
  return urls.map((url) => canonicalAddress(addressIn(url))).filter((address) => address && !isLoopback(address));
}

/** Every etcd with default settings has the same cluster ID, so only that of one with an address counts. */
function tiesOf({ etcd, record }: HostFacts): string[] {
  const byEtcd = etcd.flatMap((one) => {
    const addresses = memberAddresses(one);
    return addresses.length > 0 && one.membership ? [one.membership.clusterId, ...addresses] : addresses;
  });
  // Half-way through a run, its hosts may list none of each other.
  return record?.isOpen ? [...byEtcd, record.run] : byEtcd;
}

/** An etcd that was installed and never used, as on a spare. */
function isUnused(etcd: EtcdFacts): boolean {
  const isIdle = etcd.disk.state === 'empty' && etcd.process === 'stopped' && etcd.forceFlagIn.length === 0;
  return isIdle && parseInitialCluster(etcd).length === 0;
}

const isListed = ({ roles, markedBroken }: InventoryHost): boolean => markedBroken || roles.includes('etcd');

/** An inventory goes on listing the hosts that a run has taken out, until someone corrects it. */
function takenOutBy({ record }: HostFacts): string[] {
  return hostsOf(record?.intent.former ?? []);
}

/** Hosts that are tied to each other, directly or through a third. The sides of a split stay together. */
function groupsOf(hosts: readonly HostFacts[], listed: ReadonlySet<string>): HostFacts[][] {
  // Without data, a former member has only its configuration, which under kubeadm names none that joined after it.
  const wasMemberWith = ({ name, etcd, system }: HostFacts, other: HostFacts): boolean =>
    (takenOutBy(other).includes(name) || (listed.has(name) && listed.has(other.name))) &&
    etcd.every(({ disk }) => disk.state === 'empty') &&
    (system?.leftovers.cas ?? []).some((one) => other.system?.leftovers.cas.includes(one));
  const knows = (host: HostFacts, other: HostFacts): boolean => {
    const theirs = [...tiesOf(other), ...(other.system?.addresses ?? [])];
    return tiesOf(host).some((tie) => theirs.includes(tie)) || wasMemberWith(host, other);
  };
  return linkedGroups(hosts, (a, b) => knows(a, b) || knows(b, a));
}

/** The group that the operator's host, or else most of the roles, point to. None if that is in doubt. */
function chooseGroup({ hosts }: Inventory, groups: HostFacts[][]): HostFacts[] {
  const listed = hosts.filter(isListed);
  const planes = hosts.filter(({ roles }) => roles.includes('control-plane'));
  const count = (group: HostFacts[], pointers: InventoryHost[]): number => {
    const known = [...group.map(({ name }) => name), ...group.flatMap(tiesOf), ...group.flatMap(takenOutBy)];
    return pointers.filter(({ name, address, bindAddress, accessAddress }) =>
      [name, accessAddress ?? bindAddress ?? address].some((one) => known.includes(one)),
    ).length;
  };
  const given = groups.find((group) => hosts.some((host) => host.isGiven && count(group, [host]) > 0));
  const best = [listed, planes].reduce(
    (left, pointers) => {
      const most = Math.max(...left.map((group) => count(group, pointers)));
      return left.filter((group) => count(group, pointers) === most);
    },
    groups.filter((group) => listed.length === 0 || count(group, listed) > 0),
  );
  return given ?? (best.length === 1 ? best.flat() : []);
}

function describe(etcd: EtcdFacts): string {
  const { dataDir } = dataPaths(etcd);
  const whose = etcd.membership ? `belongs to cluster ${etcd.membership.clusterId}` : 'is that of an etcd';
  return `${dataDir} ${whose}, which shares no member with the cluster that the hosts' roles point to.`;
}

function asForeign(facts: HostFacts, evidence: string[]): HostFacts {
  const failure = {
    cause: 'other-cluster',
    message: `${facts.name} belongs to another cluster, and is left alone.`,
    advice: 'If that is the cluster to repair, list only its hosts under etcd, or connect to one of them alone.',
  } as const;
  return { ...asUnreached(facts, failure), foreign: { evidence, machine: facts.system } };
}

/** Takes out all that belongs to another cluster than the one to repair, and leaves a note of it. */
export function withoutForeignHosts(inventory: Inventory, hosts: HostFacts[]): HostFacts[] {
  const listed = new Set(inventory.hosts.filter(isListed).map(({ name }) => name));
  const inUse = hosts.filter(({ etcd }) => !etcd.every(isUnused));
  const groups = groupsOf(inUse, listed);
  const ours = chooseGroup(inventory, groups);
  const foreign = groups.flat().filter((host) => !ours.includes(host));
  const roles = new Map(inventory.hosts.map((host) => [host.name, host.roles]));
  const own = hosts.filter((host) => ours.includes(host) || (roles.get(host.name)?.length && !foreign.includes(host)));
  const trusted = new Set(own.flatMap(({ system }) => system?.leftovers.cas ?? []));

  return hosts.map((facts) => {
    const { name, system, etcd, kubernetes } = facts;
    const role = roles.get(name) ?? [];
    if (foreign.includes(facts)) {
      const isOwnNode = role.length > 0 && !role.includes('etcd') && !kubernetes?.isControlPlane;
      if (!isOwnNode) return asForeign(facts, etcd.map(describe));
      // One of the cluster's nodes may run an etcd for something else.
      return { ...facts, etcd: [], backups: [], foreign: { evidence: etcd.map(describe), machine: null } };
    }
    if (!system || role.length > 0 || ours.length === 0 || ours.includes(facts)) return facts;
    if (system.unsupportedLayout) return asForeign(facts, [`It runs ${system.unsupportedLayout}.`]);
    const { cas } = system.leftovers;
    const isForeignNode = kubernetes?.nodeName && cas.length > 0 && !cas.some((a) => trusted.has(a));
    return isForeignNode ? asForeign(facts, ['It is a Kubernetes node under another certificate authority.']) : facts;
  });
}
