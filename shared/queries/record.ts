import {
  peerUrls,
  shareUrl,
  type EtcdCluster,
  type HostEdit,
  type Instance,
  type Intent,
  type MemberView,
  type Observation,
  type RunRecord,
} from '../model';
import { etcdOn, hostsOf, labelOf } from './etcd';

type Hosts = Pick<Observation, 'hosts'>;

/** The newest record on the members. A host without etcd may have one from an earlier life. */
export function latestRecord({ hosts }: Hosts): RunRecord | undefined {
  const records = hosts.flatMap(({ record, etcd }) => (record && etcd.length > 0 ? record : []));
  return records.sort((a, b) => b.serial - a.serial)[0];
}

/** That record, with each host under the name that it has in this inventory. */
export function recordIn(observation: Pick<Observation, 'hosts' | 'inventory'>): RunRecord | undefined {
  const record = latestRecord(observation);
  if (!record) return undefined;
  const { hosts, gone, add, retire, clusters, former } = record.intent;
  const known = observation.inventory.hosts;
  const nameOf = (name: string): string => {
    const then = hosts.find((host) => host.name === name);
    const isThere = (host: Pick<HostEdit, 'address' | 'port'>): boolean =>
      host.address === then?.address && (host.port ?? 22) === (then.port ?? 22);
    const candidates = known.filter(isThere).map((host) => host.name);
    // An address that two hosts of the record share, as with a replacement that took it over, stands for neither.
    return candidates.includes(name) || hosts.filter(isThere).length > 1 ? name : (candidates[0] ?? name);
  };
  const intent: Intent = {
    ...record.intent,
    hosts: hosts.map((host) => ({ ...host, name: nameOf(host.name) })),
    gone: gone.map(({ host, replacement }) => ({
      host: nameOf(host),
      replacement: replacement && nameOf(replacement),
    })),
    add: add.map(nameOf),
    retire: retire.map(nameOf),
    clusters: clusters.map((one) => ({
      ...one,
      staying: one.staying.map(nameOf),
      source: one.source && nameOf(one.source),
    })),
    former: former.map((one) => ({ ...one, host: nameOf(one.host) })),
  };
  return { ...record, intent };
}

/** What a run that has not finished meant to do. */
export function openIntent(observation: Observation): Intent | undefined {
  const record = recordIn(observation);
  return record?.isOpen ? record.intent : undefined;
}

/** The hosts that a run meant to become members. */
export function arrivalsOf(intent: Intent | undefined): string[] {
  return intent ? [...intent.gone.flatMap(({ replacement }) => replacement ?? []), ...intent.add] : [];
}

/** Whether a run took the member at this etcd's address out of the cluster, or set out to. */
export function wasTakenOut(survey: Hosts, etcd: Pick<Instance, 'settings'>): boolean {
  return latestRecord(survey)?.intent.former.some((former) => shareUrl(former.peerUrls, peerUrls(etcd))) ?? false;
}

/** The hosts that an unfinished run has taken off the member list, and meant to join again. */
export function leftOutOf(observation: Observation, { key, members }: EtcdCluster): string[] {
  const { staying = [] } = openIntent(observation)?.clusters.find(({ cluster }) => cluster === key) ?? {};
  return staying.filter((host) => !hostsOf(members).includes(host));
}

/**
 * The hosts on which an unfinished run may have started a new cluster out of sight. While there is one, the members
 * that it stopped may hold old data, and starting them could make a second cluster.
 */
export function mayHaveGoneOn(observation: Observation, { key, members, quorum }: EtcdCluster): string[] {
  const isHeld = members.some(({ host }) => etcdOn(observation, key, host)?.held);
  if (quorum === 'held' || !isHeld) return [];
  const planned = openIntent(observation)?.clusters.find(({ cluster }) => cluster === key);
  // Release 0.1.0 kept no record, so any member may have been its source.
  const isSuspect = (member: MemberView): boolean => !planned || shareUrl(member.peerUrls, planned.sourceUrls);
  return members.flatMap((member) => {
    const etcd = etcdOn(observation, key, member.host);
    const isAccountedFor = etcd && (etcd.membership !== null || (etcd.held && !etcd.isSwapped));
    return isSuspect(member) && !isAccountedFor ? labelOf(member) : [];
  });
}
