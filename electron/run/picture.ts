// From what the watcher has seen of each member to the state of their cluster.
import { isAlive, tally } from '../../shared/diagnosis/clusters';
import type { ClusterKey, EtcdCluster, Member, MemberState, MemberView, PeerProbe } from '../../shared/model';
import type { Look } from './look';

export interface Sighting {
  member: Member;
  host: string | null;
  /** Null if there is none that is recent. */
  look: Look | null;
  /** Looks in a row at which it answered, but not a read. */
  misses: number;
  /** SSH has failed, and is not merely slow. */
  isCutOff: boolean;
  /** From another member's host. It counts only without a look. */
  probe: PeerProbe | null;
}

function stateOf({ member, look, isCutOff, probe }: Sighting, clusterId: string | null): MemberState {
  if (look?.status) {
    const { status, hasRead } = look;
    if (status.memberId !== member.id || status.clusterId !== clusterId) return 'stray';
    return hasRead || (member.isLearner && status.leaderId) ? 'serving' : 'running';
  }
  if (look) return look.isRunning ? 'running' : look.hasData || member.isLearner ? 'stopped' : 'wiped';
  if (probe && isAlive(probe)) return 'alive-to-peers';
  if (isCutOff || probe?.answer === 'silent') return 'unreachable';
  return probe ? 'stopped' : 'unknown';
}

/** One read that fails may be an election or a busy host, and a member that nobody could ask may well serve. */
function couldServe(sighting: Sighting, state: MemberState): boolean {
  if (state === 'running') return sighting.misses < 2;
  if (state === 'unreachable') return sighting.probe === null;
  return ['serving', 'alive-to-peers', 'unknown'].includes(state);
}

export function pictureOf(key: ClusterKey, id: string | null, sightings: readonly Sighting[]): EtcdCluster {
  const seen = sightings.map((sighting) => ({ ...sighting, state: stateOf(sighting, id) }));
  const leaderId = seen.find(({ state }) => state === 'serving')?.look?.status?.leaderId;
  const members = seen.map(
    ({ member: { id: memberId, name, peerUrls, clientUrls, isLearner }, host, state, look }): MemberView => ({
      ...{ id: memberId, name, peerUrls, clientUrls, isLearner, host, state },
      isLeader: memberId === leaderId,
      lag: null,
      lastEntry: null,
      revision: state === 'stray' ? null : (look?.status?.revision ?? null),
    }),
  );
  members.sort((a, b) => (a.host ?? a.name).localeCompare(b.host ?? b.name, 'en', { numeric: true }));
  const cluster = tally({ key, id, members, brokenLinks: [] });
  if (cluster.quorum === 'held' || cluster.voters === 0) return cluster;
  const hopeful = seen.filter((one) => !one.member.isLearner && couldServe(one, one.state));
  return { ...cluster, quorum: hopeful.length < cluster.votersNeeded ? 'lost' : 'unknown' };
}
