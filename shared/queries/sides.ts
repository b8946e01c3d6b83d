import type { Observation } from '../model/assessment';
import type { ClusterKey, Membership } from '../model/etcd';
import { comparePositions, peerUrls, shareUrl } from '../model/instance';
import { countOf, listOf } from '../words';
import { etcdsIn, revisionOf, type EtcdOnHost } from './etcd';
import { majorityOf } from './quorum';

type Hosts = Pick<Observation, 'hosts'>;
export type View = EtcdOnHost & { membership: Membership };

/**
 * Hosts that share one history. The cluster ID does not tell: forcing keeps it, and wiped members that start
 * again from their first configuration compute it anew.
 */
export interface Side {
  views: View[];
  /** The member whose list is believed: one in a quorum, or else the freshest. */
  reference: View;
  revision: number;
  /** It has a quorum of its own. */
  serves: boolean;
  /** It is a cluster by itself, and not just members whose list is out of date. */
  isApart: boolean;
}

/** A cluster that nothing was ever written to stands at this revision. */
export const EMPTY_REVISION = 1;

const highest = (views: readonly View[]): number => Math.max(0, ...views.map((view) => revisionOf(view) ?? 0));
const lists = (view: View, other: View): boolean =>
  view.membership.members.some(({ id }) => id === other.membership.memberId);
const voterIds = ({ membership }: View): string[] =>
  membership.members.filter(({ isLearner }) => !isLearner).map(({ id }) => id);
const isInQuorum = (view: View): boolean => view.quorumProved && voterIds(view).includes(view.membership.memberId);

function isMajority(views: readonly View[], judge: View): boolean {
  const voters = voterIds(judge);
  return views.filter(({ membership }) => voters.includes(membership.memberId)).length >= majorityOf(voters.length);
}

function toSide(views: View[]): Side {
  const reference = views.reduce((best, view) => {
    const order = Number(isInQuorum(view)) - Number(isInQuorum(best));
    return (order || comparePositions(view.disk.lastEntry, best.disk.lastEntry)) > 0 ? view : best;
  });
  const serves = views.some(isInQuorum);
  return { views, reference, revision: highest(views), serves, isApart: serves || isMajority(views, reference) };
}

/** Members that list each other, directly or through a third. */
function circlesOf(views: readonly View[]): View[][] {
  return views.reduce<View[][]>((circles, view) => {
    const knows = (other: View): boolean => lists(view, other) && lists(other, view);
    const joined = circles.filter((circle) => circle.some(knows));
    return [...circles.filter((circle) => !joined.includes(circle)), [...joined.flat(), view]];
  }, []);
}

/** No member can have applied what a majority never had. One that has, comes from another history. */
function splitByHistory(circle: View[]): Side[] {
  const whole = toSide(circle);
  const longestLog = Math.max(...circle.map(({ disk }) => disk.lastEntry?.index ?? 0));
  // A member that is in no quorum may hold entries that it has not applied, so its log must be short too.
  const stunted = circle.filter(
    (view) =>
      2 * (revisionOf(view) ?? Infinity) < whole.revision &&
      (isInQuorum(view) || 2 * (view.disk.lastEntry?.index ?? Infinity) < longestLog),
  );
  const majority = isMajority(stunted, whole.reference) ? stunted : circle.filter(({ quorumProved }) => quorumProved);
  if (majority !== stunted && !whole.serves) return [whole];
  const ahead = circle.filter((view) => (revisionOf(view) ?? 0) > highest(majority));
  if (ahead.length === 0) return [whole];
  // If they answer reads, it is through the other side's leader.
  return [toSide(circle.filter((view) => !ahead.includes(view))), { ...toSide(ahead), serves: false, isApart: true }];
}

/** Every side, the one that is believed first: that of `keep`, or else the one that its data speaks for. */
export function sidesOf(survey: Hosts, key: ClusterKey, keep?: string): Side[] {
  const views = etcdsIn(survey, key).filter((etcd): etcd is View => Boolean(etcd.membership?.members.length));
  const ids = new Set(views.map(({ membership }) => membership.clusterId));
  const sides = [...ids].flatMap((id) => {
    const found = circlesOf(views.filter(({ membership }) => membership.clusterId === id)).flatMap(splitByHistory);
    const loose = found.flatMap((side) => (side.isApart ? [] : side.views));
    return [...found.filter(({ isApart }) => isApart), ...(loose.length > 0 ? [toSide(loose)] : [])];
  });
  // A rebuild or restore may drop the last writes, so a side that serves yields only to one with twice its history.
  const merits = (side: Side): number[] => [
    Number(side.views.some(({ host }) => host === keep)),
    Number(side.views.some(({ held }) => !held)),
    side.revision * (side.serves ? 2 : 1),
    side.views.length,
  ];
  return sides.sort((a, b) => merits(b).reduce((order, merit, at) => order || merit - (merits(a)[at] ?? 0), 0));
}

/** Whether the members of `side` would work against those of `other`, if both ran. */
export function isForeignTo(side: Side, other: Side): boolean {
  return (
    side !== other && (side.isApart || side.reference.membership.clusterId !== other.reference.membership.clusterId)
  );
}

/** The sides of a cluster that has split, the one with the most data first. None if it is whole. */
export function splitOf(survey: Hosts, key: ClusterKey): Side[] {
  const [first, ...others] = sidesOf(survey, key);
  if (!first) return [];
  const urlsIn = (side: Side): string[] => side.reference.membership.members.flatMap((member) => member.peerUrls);
  const isRelated = (side: Side): boolean =>
    side.reference.membership.clusterId === first.reference.membership.clusterId ||
    shareUrl(urlsIn(side), urlsIn(first));
  const takesAPlace = (side: Side): boolean => side.views.some((view) => shareUrl(peerUrls(view), urlsIn(first)));
  const rivals = others.filter(
    (side) => isForeignTo(side, first) && (takesAPlace(side) || (side.serves && isRelated(side))),
  );
  return rivals.length > 0 ? [first, ...rivals].sort((a, b) => b.revision - a.revision) : [];
}

export function hostsOn({ views }: Side): string[] {
  return views.map(({ host }) => host).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

export function isEmpty(side: Side): boolean {
  return side.revision <= EMPTY_REVISION && side.views.every((view) => revisionOf(view) !== null);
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
