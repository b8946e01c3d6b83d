import { instanceOf } from '../model/instance';
import { copiesOf, describeCopy, majorityCopy, type Copy } from '../queries/copies';
import { etcdOn, labelOf, nameOfCluster } from '../queries/etcd';
import { hasStackedEtcd } from '../queries/kubernetes/nodes';
import { atRevision, describeSide, hostsOn, isEmpty, splitOf, type Side, type View } from '../queries/sides';
import { agree, listOf } from '../words';
import type { Case, ReachableMember } from './cases';
import type { Draft, Phase } from './draft';
import { setAsideStep, stopStep } from './member-steps';

/** Data that the operator could keep. */
interface Claim {
  hosts: string[];
  /** The one of them that stands for it. */
  host: string;
  detail: string;
}

/** Returns the place of the claim that the operator chose, or -1. */
function askWhoseData(draft: Draft, { cluster }: Case, claims: Claim[], advice: string, recommended?: Claim): number {
  const { keep } = draft.choices;
  const chosen = claims.findIndex(({ hosts }) => keep !== undefined && hosts.includes(keep));
  draft.ask({
    kind: 'keep',
    candidates: claims.map(({ host, detail }) => ({ host, detail })),
    recommended: recommended?.host ?? null,
    question: 'Whose data should be kept?',
    advice,
    flag: '--keep HOST',
    answered: chosen >= 0,
  });
  if (keep && chosen < 0) {
    const hosts = listOf(claims.flatMap((claim) => claim.hosts));
    draft.refuse(`${keep} holds none of the copies of ${nameOfCluster(cluster)}'s data. They are on ${hosts}.`);
  }
  return chosen;
}

/** Where the cluster has split, the operator picks a side. The other side's hosts give up their data. */
export function settleSplit(draft: Draft, found: Case): void {
  const sides = splitOf(draft.assessment, found.cluster.key);
  weighForeignData(draft, found, sides.flatMap(hostsOn));
  if (sides.length === 0) return;
  const claims = sides.map((side) => ({ hosts: hostsOn(side), host: side.reference.host, detail: describeSide(side) }));
  const advice = `Keep ${claims[0]?.host}: its side has the most history. A side can be healthy, and the larger, and still be empty.`;
  const isRestore = found.course === 'restore' && draft.choices.snapshot !== undefined;
  const kept = isRestore ? undefined : sides[askWhoseData(draft, found, claims, advice, claims[0])];
  if (!kept && !isRestore) return;

  const { members } = found.cluster;
  for (const side of sides.filter((one) => one !== kept)) {
    if (kept && !isEmpty(side)) {
      draft.loseData(`The other side's data, on ${listOf(hostsOn(side))}, will be dropped. It is ${atRevision(side)}.`);
    }
    const unlisted = side.views.filter((view) => !members.some(({ host }) => host === view.host));
    // A side that has replaced them has no place for them any more.
    const haveAPlace = members.length < side.reference.membership.members.length;
    (haveAPlace ? found.emptied : found.outsiders).push(...unlisted.map((view) => residentOf(view, side)));
  }
}

/** A former member's data is only an older copy of the cluster's. Another cluster's is not. */
function weighForeignData(draft: Draft, { cluster, emptied }: Case, inSplit: string[]): void {
  for (const { state, instance } of emptied) {
    const clusterId = etcdOn(draft.assessment, cluster.key, instance.host)?.membership?.clusterId;
    if (state !== 'stray' || clusterId === cluster.id || inSplit.includes(instance.host)) continue;
    draft.loseData(`${instance.host} holds the data of another etcd cluster, which will be replaced.`);
  }
}

/** Whether the API server on this host may have cached data that the plan drops. */
export function sawOtherData({ assessment, cases }: Draft, host: string): boolean {
  const dropped = cases.flatMap(({ cluster, emptied, outsiders }) => {
    const inSplit = splitOf(assessment, cluster.key).flatMap(hostsOn);
    return [...emptied, ...outsiders].filter((one) => one.state === 'serving' || inSplit.includes(labelOf(one)));
  });
  return dropped.some((member) => member.host === host || !hasStackedEtcd(assessment, host));
}

function residentOf(view: View, { revision }: Side): ReachableMember {
  const { host, membership, settings, disk } = view;
  const listed = membership.members.find(({ id }) => id === membership.memberId);
  return {
    id: membership.memberId,
    name: settings.name ?? '',
    peerUrls: [],
    clientUrls: [],
    isLearner: false,
    ...listed,
    host,
    state: 'stray',
    isLeader: false,
    lag: null,
    lastEntry: disk.lastEntry,
    revision,
    instance: instanceOf(host, view),
  };
}

/** Every write that the other side accepts is lost, so it is stopped first. */
export const retireOutsiders: Phase = (draft, after) => [
  ...after,
  ...draft.cases.flatMap((found) =>
    found.outsiders.flatMap(({ instance }) => {
      draft.act('repair', `stop the other cluster on ${listOf(found.outsiders.map(labelOf))}`);
      const stopped = draft.change(stopStep(found, instance, 'It is no member of the cluster that is kept.', after));
      return draft.change({
        ...setAsideStep(found, instance, stopped),
        why: 'It must never start on that data again.',
      });
    }),
  ),
];

/** A majority of equal copies wins. Without one, the operator picks a copy. */
export function settleDivergence(draft: Draft, found: Case): void {
  const copies = copiesOf(draft.assessment, found.cluster);
  if (copies.length < 2 || found.course !== 'mend') return;
  const hostsIn = ({ members }: Copy): string[] => members.map(labelOf);
  const majority = majorityCopy(copies, found.cluster);
  const claims = copies.map((copy) => ({
    hosts: hostsIn(copy),
    host: hostsIn(copy)[0] ?? '',
    detail: describeCopy(copy),
  }));
  const advice = 'No copy has a majority, and a hash cannot tell which is right. Read a key that you know from each.';
  const isAsked = !majority || draft.choices.keep !== undefined;
  const kept = isAsked ? copies[askWhoseData(draft, found, claims, advice)] : majority;
  if (!kept) return;

  const dropped = copies.filter((copy) => copy !== kept);
  const hosts = dropped.flatMap(hostsIn);
  if (kept !== majority) {
    draft.loseData(`The differing data on ${listOf(hosts)} will be replaced by ${listOf(hostsIn(kept))}'s.`);
  } else if (kept.isBehind && dropped.some(({ isBehind }) => !isBehind)) {
    draft.loseData(`${listOf(hosts)} ${agree(hosts, 'holds', 'hold')} revisions that the majority lacks.`);
  }
  found.emptied.push(...found.intact.filter((member) => hosts.includes(labelOf(member))));
  found.intact = found.intact.filter((member) => !found.emptied.includes(member));
}
