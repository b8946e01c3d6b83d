import type { EtcdCluster, MemberView, Observation } from '../model/assessment';
import type { ClusterKey, EtcdFacts, HostFacts } from '../model/facts';
import { instanceOf, type Instance } from '../model/instance';

type Hosts = Pick<Observation, 'hosts'>;

/** An etcd that the survey saw, with its host's name. */
export type Sighting = EtcdFacts & { host: string };

export function factsOf({ hosts }: Hosts, host: string | null): HostFacts | undefined {
  return hosts.find((facts) => facts.name === host);
}

export function sightings({ hosts }: Hosts, cluster?: ClusterKey): Sighting[] {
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

/** What the operator calls a member: its host, if that is known. */
export function labelOf(member: MemberView): string {
  return member.host ?? (member.name || member.id);
}

export function nameOfCluster({ key }: Pick<EtcdCluster, 'key'>): string {
  return key === 'main' ? 'etcd' : 'the events etcd';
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
