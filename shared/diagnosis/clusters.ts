import {
  parseInitialCluster,
  type ClusterKey,
  type EtcdCluster,
  type Member,
  type MemberState,
  type MemberView,
  type Observation,
  type PeerProbe,
} from '../model';
import { etcdsIn, factsOf, membersIn, revisionOf, votersAmong, type EtcdOnHost } from '../queries/etcd';
import { majorityOf } from '../queries/quorum';
import { hostsOn, isForeignTo, sidesOf } from '../queries/sides';
import { findMemberHosts } from './member-hosts';

type Survey = Omit<Observation, 'clusters'>;

/** Pieces the clusters together. Where hosts disagree on what the cluster is, the member list on `keep` wins. */
export function buildClusters(survey: Survey, keep?: string): EtcdCluster[] {
  const keys: ClusterKey[] = etcdsIn(survey, 'events').length > 0 ? ['main', 'events'] : ['main'];
  return keys.map((key) => buildCluster(survey, key, keep));
}

export function isAlive(probe: PeerProbe): boolean {
  return probe.answer === 'answers' || probe.answer === 'tls-error';
}

/** With every disk lost, only the configuration remembers who the members were. */
function configuredMembers(seen: readonly EtcdOnHost[]): Member[] {
  const longest = seen.map(parseInitialCluster).sort((a, b) => b.length - a.length)[0] ?? [];
  return longest.map((peer) => ({ ...peer, id: `unknown-${peer.name}`, clientUrls: [], isLearner: false }));
}

function buildCluster(survey: Survey, key: ClusterKey, keep?: string): EtcdCluster {
  const seen = etcdsIn(survey, key);
  const [side, ...others] = sidesOf(survey, key, keep);
  const reference = side?.reference;
  const strays = others.flatMap((other) => (side && isForeignTo(other, side) ? hostsOn(other) : []));
  const id = reference?.membership?.clusterId ?? null;
  const listed = reference?.membership?.members ?? configuredMembers(seen);
  const hostOf = findMemberHosts(survey, listed, seen);
  const newest = Math.max(0, ...(side?.etcds ?? []).map(indexOf));

  const members = listed.map((member): MemberView => {
    const host = hostOf.get(member.id) ?? null;
    const etcd = seen.find((candidate) => candidate.host === host);
    const seenAs = etcd
      ? stateOfInstalled(survey, etcd, member, side?.serves ?? false)
      : stateOfUnseen(survey, member, host, seen);
    const state = etcd && strays.includes(etcd.host) ? 'stray' : seenAs;
    const own = state === 'stray' ? undefined : etcd;
    return {
      ...member,
      host,
      state,
      isLeader: Boolean(side?.serves) && state !== 'stray' && reference?.status?.leaderId === member.id,
      lag: own && !own.disk.isLogDamaged && indexOf(own) > 0 ? newest - indexOf(own) : null,
      lastEntry: own?.disk.lastEntry ?? null,
      revision: own ? revisionOf(own) : null,
    };
  });
  members.sort((a, b) => (a.host ?? a.name).localeCompare(b.host ?? b.name, 'en', { numeric: true }));
  const cluster = tally({ key, id, members, brokenLinks: findBrokenLinks(members, seen) });

  // A member that nobody could ask about may well be serving.
  const probed = new Set(seen.flatMap((etcd) => etcd.peers.map((probe) => probe.url)));
  const unasked = votersAmong(membersIn(cluster, 'unreachable', 'unknown')).filter(({ host, peerUrls }) => {
    const etcd = seen.find((candidate) => candidate.host === host);
    return etcd ? etcd.process === 'running' : !peerUrls.some((url) => probed.has(url));
  });
  const couldServe = cluster.votersUp + unasked.length >= cluster.votersNeeded;
  return cluster.quorum === 'lost' && couldServe ? { ...cluster, quorum: 'unknown' } : cluster;
}

/** Counts the voters, and judges the quorum from the members' states. */
export function tally(cluster: Pick<EtcdCluster, 'key' | 'id' | 'members' | 'brokenLinks'>): EtcdCluster {
  const voters = votersAmong(cluster.members);
  const votersUp = voters.filter(({ state }) => ['serving', 'running', 'alive-to-peers'].includes(state)).length;
  const votersNeeded = majorityOf(voters.length);
  const unproved = voters.length > 0 && votersUp < votersNeeded ? 'lost' : 'unknown';
  const quorum = voters.some(({ state }) => state === 'serving') ? 'held' : unproved;
  return { ...cluster, quorum, voters: voters.length, votersUp, votersNeeded };
}

function indexOf(etcd: EtcdOnHost): number {
  return etcd.disk.lastEntry?.index ?? etcd.status?.raftIndex ?? 0;
}

/** Whether a running member that proved no quorum was really asked for one. */
function wasAsked(survey: Survey, etcd: EtcdOnHost): boolean {
  const { system, unknown = [] } = factsOf(survey, etcd.host) ?? {};
  const hasCurl = system?.tools.includes('curl') ?? false;
  return hasCurl && !etcd.authEnabled && unknown.every(({ what }) => what !== "etcd's status");
}

function answersPeers(survey: Survey, { cluster }: EtcdOnHost, { peerUrls }: Member): boolean {
  return etcdsIn(survey, cluster).some(({ peers }) =>
    peers.some(({ url, answer }) => peerUrls.includes(url) && answer === 'answers'),
  );
}

function stateOfInstalled(survey: Survey, etcd: EtcdOnHost, member: Member, sideServes: boolean): MemberState {
  const { membership, disk } = etcd;
  if (membership && membership.memberId !== member.id) return 'stray';
  if (etcd.quorumProved) return sideServes || member.isLearner ? 'serving' : 'running';
  // A wiped member that tried to start leaves a log without entries behind.
  if (disk.state === 'empty' || (disk.state === 'intact' && !disk.lastEntry?.index)) return 'wiped';
  if (disk.state === 'damaged' && (!etcd.status || disk.deleted)) return 'damaged';
  // One that is only slow may be the vote that the quorum depends on.
  if (etcd.process === 'hung' && answersPeers(survey, etcd, member)) return 'unknown';
  if (etcd.process === 'running') return wasAsked(survey, etcd) ? 'running' : 'unknown';
  return disk.state === 'unread' ? 'unknown' : 'stopped';
}

function stateOfUnseen(survey: Survey, member: Member, host: string | null, seen: readonly EtcdOnHost[]): MemberState {
  const probes = seen.flatMap((etcd) => etcd.peers).filter((probe) => member.peerUrls.includes(probe.url));
  if (probes.some(isAlive)) return 'alive-to-peers';
  const facts = factsOf(survey, host);
  if (!facts || facts.failure) return 'unreachable';
  return facts.system && !facts.system.unsupportedLayout && !facts.foreign ? 'wiped' : 'unknown';
}

function findBrokenLinks(members: readonly MemberView[], seen: readonly EtcdOnHost[]): EtcdCluster['brokenLinks'] {
  const up = members.filter(({ state }) => state === 'serving' || state === 'running');
  return up.flatMap(({ host: from }) => {
    const probes = seen.find((etcd) => etcd.host === from)?.peers ?? [];
    return up.flatMap(({ host: to, peerUrls }) => {
      const tried = probes.filter((probe) => peerUrls.includes(probe.url));
      const broken = tried.length > 0 && tried.every((probe) => probe.answer !== 'answers');
      return from && to && from !== to && broken ? [{ from, to }] : [];
    });
  });
}
