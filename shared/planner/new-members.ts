import { addressIn, isIpAddress, isLoopback, isWildcard, withAddress } from '../addresses';
import { distributionOf } from '../distributions';
import type { HostSetUp } from '../distributions/distribution';
import { urlsOf, type EtcdSettings, type Instance, type InventoryHost, type MemberView } from '../model';
import { etcdOn, factsOf } from '../queries/etcd';
import { arrivingIn, reachableIn, type Draft, type ReachableMember, type Recovery } from './draft';

/** A host that becomes a member. */
export interface NewMember {
  instance: Instance;
  /** The member whose programs, files and settings it is given. */
  donor: Instance;
  /** The names and addresses that its certificate needs. */
  addresses: string[];
}

export function deriveNewMembers(draft: Draft, recovery: Recovery, anchor: Instance): NewMember[] {
  const donor = chooseDonor(draft, recovery, anchor);
  const takenNames = [
    ...recovery.cluster.members,
    ...recovery.emptied,
    ...recovery.gone.map(({ member }) => member),
  ].map(({ name }) => name);
  return arrivingIn(recovery).flatMap(({ host: arriving, replaces }) => {
    const host = draft.assessment.inventory.hosts.find(({ name }) => name === arriving);
    if (!host) return [];
    const name = chooseName(
      host,
      recovery.retiring.some(({ member }) => member === replaces) ? null : replaces,
      donor,
      takenNames,
    );
    takenNames.push(name);
    const bind = chooseAddress(draft, host, addressIn(urlsOf(donor, 'initial-advertise-peer-urls')[0] ?? ''));
    const access = host.accessAddress ?? bind;
    const settings = rehost(donor, { host: host.name, name }, bind, access);
    const addresses = [...new Set([host.name, access, bind])];
    return { instance: { ...donor, host: host.name, settings }, donor, addresses };
  });
}

/** Certificates are signed with the CA's key, so a member that has it is preferred. */
function chooseDonor(draft: Draft, recovery: Recovery, anchor: Instance): Instance {
  const members = [anchor, ...reachableIn(recovery).map(({ instance }) => instance)];
  const isWhole = ({ host, cluster }: Instance): boolean =>
    !etcdOn(draft.assessment, cluster, host)?.missingTools?.length;
  const canSign = (member: Instance): boolean => 'requests' in (newCertificatesFor(draft, member, member, []) ?? {});
  return members.filter(isWhole).find(canSign) ?? members.find(canSign) ?? anchor;
}

export function newCertificatesFor(
  { assessment }: Draft,
  donor: Instance,
  member: Instance,
  gone: string[],
): ReturnType<HostSetUp['certificates']> | undefined {
  const facts = factsOf(assessment, donor.host);
  return facts && distributionOf(donor).setUp?.certificates(donor, facts, member, gone);
}

function chooseName(host: InventoryHost, old: MemberView | null, donor: Instance, taken: string[]): string {
  const suffix = donor.cluster === 'events' ? '-events' : '';
  const wanted = host.memberName && host.memberName + suffix;
  if (wanted && (wanted === old?.name || !taken.includes(wanted))) return wanted;
  if (host.name === old?.host && old.name) return old.name;
  if (!/^etcd\d+/.test(donor.settings.name ?? '') && !taken.includes(host.name + suffix)) return host.name + suffix;
  const numbers = taken.map((name) => Number(/^etcd(\d+)/.exec(name)?.[1] ?? 0));
  return `etcd${Math.max(0, ...numbers) + 1}${suffix}`;
}

/** The inventory's `ip`, or else the host's own address that lies nearest to `model`, the donor's. */
export function chooseAddress(draft: Draft, host: InventoryHost, model: string): string {
  const own = factsOf(draft.assessment, host.name)?.system?.addresses ?? [];
  const unresolved = host.unresolved.bindAddress ?? host.unresolved.accessAddress;
  if (unresolved) draft.refuse(`The address of ${host.name} is not known: ${unresolved} Set "ip" for it.`);
  if (host.bindAddress && !own.includes(host.bindAddress)) {
    draft.refuse(`The inventory gives ${host.name} the address ${host.bindAddress}, which it lacks. Correct its "ip".`);
  }
  const nearness = (address: string): number => [...`${address}$`].findIndex((letter, at) => letter !== model[at]);
  const usable = own.filter((address) => isIpAddress(address) && address.includes(':') === model.includes(':'));
  const preferred = (address: string): number => Number(address === host.address);
  usable.sort((a, b) => nearness(b) - nearness(a) || preferred(b) - preferred(a));
  return host.bindAddress ?? usable[0] ?? host.address;
}

export function rehost(
  donor: Instance,
  member: { host: string; name: string },
  bind: string,
  access: string,
): EtcdSettings {
  const { setUp } = distributionOf(donor);
  const entries = Object.entries(donor.settings).map(([setting, value]): [string, string] => {
    if (setting.endsWith('-urls')) {
      const address = setting.startsWith('listen-') ? bind : access;
      const stays = (url: string): boolean => isLoopback(addressIn(url)) || isWildcard(addressIn(url));
      const urls = urlsOf(donor, setting).map((url) => (stays(url) ? url : withAddress(url, address)));
      return [setting, [...new Set(urls)].join(',')];
    }
    return [setting, setUp?.rename(value, donor, member) ?? value];
  });
  return { ...Object.fromEntries(entries.filter(([setting]) => setting !== 'force-new-cluster')), name: member.name };
}

export interface Growth {
  anchor: Instance;
  /** Members that are in the cluster already. */
  kept: ReachableMember[];
  /** Members that join again on their own hosts. They have been stopped by the time that `open` ends. */
  rejoining: ReachableMember[];
  /** After these steps, new hosts may be prepared. */
  began: string[];
  /** After these steps the anchor runs, and waits for its election. Default: `began`. */
  started?: string[];
  serving: string[];
  /** After these steps, members may be added. */
  open: string[];
}
