import { comparePositions, peerUrls, shareUrl, type ClusterKey, type Membership, type Observation } from '../model';
import { countOf, listOf } from '../words';
import { etcdsIn, revisionOf, type EtcdOnHost } from './etcd';
import { linkedGroups } from './groups';
import { majorityOf } from './quorum';
import { arrivalsOf, latestRecord, wasTakenOut } from './record';

type Hosts = Pick<Observation, 'hosts'>;
export type EtcdWithMembers = EtcdOnHost & { membership: Membership };

/**
 * Hosts that share one history. The cluster ID does not tell: forcing keeps it, and wiped members that start
 * again from their first configuration compute it anew.
 */
export interface Side {
  etcds: EtcdWithMembers[];
  /** The member whose list is believed: one in a quorum, or else the freshest. */
  reference: EtcdWithMembers;
  revision: number;
  /** It has a quorum of its own. */
  serves: boolean;
  /** It is a cluster by itself, and not just members whose list is out of date. */
  isApart: boolean;
}

/** A cluster that nothing was ever written to stands at this revision. */
export const EMPTY_REVISION = 1;

const highest = (etcds: readonly EtcdWithMembers[]): number =>
  Math.max(0, ...etcds.map((etcd) => revisionOf(etcd) ?? 0));
const lists = (etcd: EtcdWithMembers, other: EtcdWithMembers): boolean =>
  etcd.membership.members.some(({ id }) => id === other.membership.memberId);
const voterIds = ({ membership }: EtcdWithMembers): string[] =>
  membership.members.filter(({ isLearner }) => !isLearner).map(({ id }) => id);
const isInQuorum = (etcd: EtcdWithMembers): boolean =>
  etcd.quorumProved && voterIds(etcd).includes(etcd.membership.memberId);

function isMajority(etcds: readonly EtcdWithMembers[], judge: EtcdWithMembers): boolean {
  const voters = voterIds(judge);
  return etcds.filter(({ membership }) => voters.includes(membership.memberId)).length >= majorityOf(voters.length);
}

function toSide(etcds: EtcdWithMembers[]): Side {
  const reference = etcds.reduce((best, etcd) => {
    const order = Number(isInQuorum(etcd)) - Number(isInQuorum(best));
    return (order || comparePositions(etcd.disk.lastEntry, best.disk.lastEntry)) > 0 ? etcd : best;
  });
  const serves = etcds.some(isInQuorum);
  return { etcds, reference, revision: highest(etcds), serves, isApart: serves || isMajority(etcds, reference) };
}

/** No member can have applied what a majority never had. One that has, comes from another history. */
function splitByHistory(group: EtcdWithMembers[]): Side[] {
  const whole = toSide(group);
  const longestLog = Math.max(...group.map(({ disk }) => disk.lastEntry?.index ?? 0));
  // A member that is in no quorum may hold entries that it has not applied, so its log must be short too.
  const stunted = group.filter(
    (etcd) =>
      2 * (revisionOf(etcd) ?? Infinity) < whole.revision &&
      (isInQuorum(etcd) || 2 * (etcd.disk.lastEntry?.index ?? Infinity) < longestLog),
  );
  const majority = isMajority(stunted, whole.reference) ? stunted : group.filter(({ quorumProved }) => quorumProved);
  if (majority !== stunted && !whole.serves) return [whole];
  const ahead = group.filter((etcd) => (revisionOf(etcd) ?? 0) > highest(majority));
  if (ahead.length === 0) return [whole];
  // If they answer reads, it is through the other side's leader.
  return [toSide(group.filter((etcd) => !ahead.includes(etcd))), { ...toSide(ahead), serves: false, isApart: true }];
}

/** A run stopped all of it, and has started over from other data. */
function isSuperseded(survey: Hosts, side: Side, all: readonly Side[]): boolean {
  const record = latestRecord(survey);
  const intent = record?.isOpen ? record.intent : undefined;
  const { staying = [], sourceUrls = [] } =
    intent?.clusters.find(({ cluster }) => cluster === side.reference.cluster) ?? {};
  const meant = [...staying, ...arrivalsOf(intent)];
  const isNew = (other: Side): boolean =>
    other !== side &&
    !isTakenOut(survey, other) &&
    // Without a record, as after a run of release 0.1.0, only that it serves can tell.
    other.etcds.some(
      ({ host, held, isSwapped }) => isSwapped || (!held && (intent ? meant.includes(host) : other.serves)),
    );
  const isLeftBehind = side.etcds.every(({ held, isSwapped }) => held && !isSwapped);
  const hasSource = (one: Side): boolean => shareUrl(one.etcds.flatMap(peerUrls), sourceUrls);
  return isLeftBehind && all.some((other) => isNew(other) && (hasSource(other) || !hasSource(side)));
}

const isTakenOut = (survey: Hosts, { etcds }: Side): boolean => etcds.every((etcd) => wasTakenOut(survey, etcd));

/** Every side, the one that is believed first: that of `keep`, or else the one that its data speaks for. */
export function sidesOf(survey: Hosts, key: ClusterKey, keep?: string): Side[] {
  const etcds = etcdsIn(survey, key).filter((etcd): etcd is EtcdWithMembers =>
    Boolean(etcd.membership?.members.length),
  );
  const ids = new Set(etcds.map(({ membership }) => membership.clusterId));
  const sides = [...ids].flatMap((id) => {
    const own = etcds.filter(({ membership }) => membership.clusterId === id);
    const found = linkedGroups(own, (a, b) => lists(a, b) && lists(b, a)).flatMap(splitByHistory);
    const loose = found.flatMap((side) => (side.isApart ? [] : side.etcds));
    return [...found.filter(({ isApart }) => isApart), ...(loose.length > 0 ? [toSide(loose)] : [])];
  });
  // A rebuild or restore may drop the last writes, so a side that serves yields only to one with twice its history.
  const merits = (side: Side): number[] => [
    Number(side.etcds.some(({ host }) => host === keep)),
    Number(!isTakenOut(survey, side)),
    Number(!isSuperseded(survey, side, sides)),
    side.revision * (side.serves ? 2 : 1),
    side.etcds.length,
  ];
  return sides.sort((a, b) => merits(b).reduce((order, merit, at) => order || merit - (merits(a)[at] ?? 0), 0));
}

/** Whether the members of `side` would work against those of `other`, if both ran. */
export function isForeignTo(side: Side, other: Side): boolean {
  return (
    side !== other && (side.isApart || side.reference.membership.clusterId !== other.reference.membership.clusterId)
  );
}

/** Where its members are. One that was restored by hand may be listed at another URL than it has. */
function urlsIn({ reference, etcds }: Side): string[] {
  const listed = etcds.filter((etcd) => lists(reference, etcd)).flatMap(peerUrls);
  return [...reference.membership.members.flatMap((member) => member.peerUrls), ...listed];
}

/**
 * The sides of a cluster that has split, the one with the most data first. None if it is whole. What a run has
 * superseded is no side of its own, unless the operator wants to go back to it, by `keep`.
 */
export function splitOf(survey: Hosts, key: ClusterKey, keep?: string): Side[] {
  const sides = sidesOf(survey, key);
  const [first, ...others] = sides;
  if (!first) return [];
  const size = ({ reference }: Side): number => reference.membership.members.length;
  const takesAPlace = (side: Side, other: Side): boolean => shareUrl(side.etcds.flatMap(peerUrls), urlsIn(other));
  const isRelated = (side: Side): boolean =>
    side.reference.membership.clusterId === first.reference.membership.clusterId ||
    shareUrl(urlsIn(side), urlsIn(first));
  // As when one member was forced or restored by hand, and the others have not been joined to it.
  const isLeftOut = (side: Side): boolean =>
    takesAPlace(first, side) && size(first) < size(side) && !isTakenOut(survey, side);
  const rivals = others.filter((side) =>
    isSuperseded(survey, side, sides)
      ? side.etcds.some(({ host }) => host === keep)
      : isForeignTo(side, first) && (takesAPlace(side, first) || isLeftOut(side) || (side.serves && isRelated(side))),
  );
  return rivals.length > 0 ? [first, ...rivals].sort((a, b) => b.revision - a.revision) : [];
}

export function hostsOn({ etcds }: Side): string[] {
  return etcds.map(({ host }) => host).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

export function isEmpty(side: Side): boolean {
  return side.revision <= EMPTY_REVISION && side.etcds.every((etcd) => revisionOf(etcd) !== null);
}

export function atRevision({ revision }: Side): string {
  return revision > 0 ? `at revision ${revision}` : 'at a revision that could not be read';
}

export function describeSide(side: Side): string {
  const { clusterId, members } = side.reference.membership;
  const data = isEmpty(side) ? 'with no keys' : atRevision(side);
  const state = side.serves ? 'It accepts writes.' : 'It has no quorum of its own.';
  return `On ${listOf(hostsOn(side))}: cluster ${clusterId} of ${countOf(members.length, 'member')}, ${data}. ${state}`;
}
