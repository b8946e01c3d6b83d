import { hostInFileName } from '../distributions/kubespray/pki';
import {
  comparePositions,
  instanceOf,
  type Alarm,
  type ClusterKey,
  type EtcdCluster,
  type EtcdFacts,
  type HostFacts,
  type Instance,
  type MemberView,
  type Observation,
} from '../model';

type Hosts = Pick<Observation, 'hosts'>;

/** An etcd that the survey saw, with its host's name. */
export type EtcdOnHost = EtcdFacts & { host: string };

export function factsOf({ hosts }: Hosts, host: string | null): HostFacts | undefined {
  return hosts.find((facts) => facts.name === host);
}

export function etcdsIn({ hosts }: Hosts, cluster?: ClusterKey): EtcdOnHost[] {
  return hosts.flatMap((host) =>
    host.etcd.filter((etcd) => !cluster || etcd.cluster === cluster).map((etcd) => ({ ...etcd, host: host.name })),
  );
}

export function etcdOn(observation: Hosts, cluster: ClusterKey, host: string | null): EtcdFacts | undefined {
  return factsOf(observation, host)?.etcd.find((etcd) => etcd.cluster === cluster);
}

export function instanceOn(observation: Hosts, cluster: ClusterKey, host: string | null): Instance | undefined {
  const etcd = etcdOn(observation, cluster, host);
  return host && etcd ? instanceOf(host, etcd) : undefined;
}

/** The hosts that these are on, each once. */
export function hostsOf(things: readonly { host: string | null }[]): string[] {
  return [...new Set(things.flatMap(({ host }) => host ?? []))];
}

/** What the operator calls a member: its host, if that is known. */
export function labelOf(member: MemberView): string {
  return member.host ?? (member.name || member.id);
}

/** Kubespray names the certificate after the host's name in the inventory. */
export function nameInCertificate({ etcd }: HostFacts): string | undefined {
  return etcd.map(({ settings }) => hostInFileName(settings['cert-file'], 'member')).find(Boolean);
}

export function nameOfCluster({ key }: Pick<EtcdCluster, 'key'>): string {
  return key === 'main' ? 'etcd' : 'the events etcd';
}

export function allMembers({ clusters }: Observation): MemberView[] {
  return clusters.flatMap(({ members }) => members);
}

export function membersIn(cluster: EtcdCluster, ...states: MemberView['state'][]): MemberView[] {
  return cluster.members.filter((member) => states.includes(member.state));
}

export function votersAmong(members: readonly MemberView[]): MemberView[] {
  return members.filter((member) => !member.isLearner);
}

/** Whether starting the members whose disks are intact would bring quorum back. */
export function disksMakeQuorum(cluster: EtcdCluster): boolean {
  const usable = membersIn(cluster, 'serving', 'running', 'alive-to-peers', 'stopped');
  return cluster.voters > 0 && votersAmong(usable).length >= cluster.votersNeeded;
}

export function revisionOf(etcd: EtcdFacts): number | null {
  return etcd.status?.revision ?? etcd.disk.revision;
}

/** The etcd of each member, less those that run another cluster in its place. */
export function memberEtcds(observation: Hosts, { key, members }: EtcdCluster): EtcdOnHost[] {
  return etcdsIn(observation, key).filter(({ host }) =>
    members.some((member) => member.host === host && member.state !== 'stray'),
  );
}

export function hasAlarm({ status }: EtcdFacts, alarm: Alarm): boolean {
  return status?.errors.some((error) => error.includes(alarm)) ?? false;
}

/** Without a quorum the disks must tell. One that is behind another may hold an alarm that has been lifted since. */
export function alarmed(observation: Hosts, cluster: EtcdCluster, alarm: Alarm): EtcdOnHost[] {
  const own = memberEtcds(observation, cluster);
  const read = cluster.quorum === 'held' ? [] : own.filter(({ disk }) => disk.state === 'intact');
  const freshest = read.filter((one) =>
    read.every(({ disk }) => comparePositions(disk.lastEntry, one.disk.lastEntry) <= 0),
  );
  return own.filter((etcd) => hasAlarm(etcd, alarm) || (freshest.includes(etcd) && etcd.disk.alarms?.includes(alarm)));
}

/** A learner that never started, and has nothing on any host to start from. */
export function isAbandoned(observation: Hosts, { key }: EtcdCluster, member: MemberView): boolean {
  const { isLearner, name, state, host } = member;
  return (
    isLearner && name === '' && state !== 'alive-to-peers' && state !== 'unknown' && !etcdOn(observation, key, host)
  );
}

/** The hosts that answer, should run this etcd, and have none installed. With no member in sight, the inventory says which should. */
export function hostsWithoutService(observation: Observation, cluster: EtcdCluster): string[] {
  const listed = observation.inventory.hosts.filter(({ roles, isGiven }) => isGiven || roles.includes('etcd'));
  const expected =
    cluster.members.length > 0
      ? hostsOf(membersIn(cluster, 'wiped', 'alive-to-peers'))
      : listed.map(({ name }) => name);
  return expected.filter((host) => {
    const system = factsOf(observation, host)?.system;
    return system && !system.unsupportedLayout && !etcdOn(observation, cluster.key, host);
  });
}

/** The data on such a host, whose unit, settings or manifest were taken away, as when a static pod is stopped by hand. */
export function dataWithoutService(
  observation: Observation,
  cluster: EtcdCluster,
  host: string | null,
): string | undefined {
  if (host === null || !hostsWithoutService(observation, cluster).includes(host)) return undefined;
  const folders = factsOf(observation, host)?.system?.leftovers.dataDirs ?? [];
  return folders.find((folder) => folder.endsWith('-events') === (cluster.key === 'events'));
}
