import { dataDiverged } from '../diagnosis/rules/data-diverged';
import type { EtcdCluster } from '../model';
import { describeCopy, type Copy } from '../queries/copies';
import { etcdOn, labelOf, nameOfCluster } from '../queries/etcd';
import { hasStackedEtcd } from '../queries/kubernetes/nodes';
import { atRevision, describeSide, hostsOn, isEmpty, splitOf, type Side } from '../queries/sides';
import { agree, listOf } from '../words';
import type { Draft, Phase, Recovery } from './draft';
import { setAsideStep, stopStep, strayMemberOf } from './member-steps';

/** Data that the operator could keep. */
interface Candidate {
  hosts: string[];
  /** The one of them that stands for it. Default: the first. */
  host?: string;
  detail: string;
}

/** Returns the index of the candidate that the operator chose, or -1. */
function askWhoseData(draft: Draft, cluster: EtcdCluster, options: Candidate[], advice: string, best?: string): number {
  const { keep } = draft.choices;
  const chosen = options.findIndex(({ hosts }) => keep !== undefined && hosts.includes(keep));
  draft.ask({
    kind: 'keep',
    candidates: options.map(({ hosts, host = hosts[0] ?? '', detail }) => ({ host, detail })),
    recommended: best ?? null,
    question: 'Whose data should be kept?',
    advice,
    flag: '--keep HOST',
    answered: chosen >= 0,
  });
  if (keep && chosen < 0) {
    const hosts = listOf(options.flatMap((candidate) => candidate.hosts));
    draft.refuse(`${keep} holds none of the copies of ${nameOfCluster(cluster)}'s data. They are on ${hosts}.`);
  }
  return chosen;
}

/** Those of split-cluster, and the one that a run superseded if the operator goes back to it. */
function sidesIn({ assessment, choices }: Draft, { key }: EtcdCluster): Side[] {
  return splitOf(assessment, key, choices.keep);
}

/** Where the cluster has split, the operator picks a side. The other side's hosts give up their data. */
export function settleSplit(draft: Draft, recovery: Recovery): void {
  const sides = sidesIn(draft, recovery.cluster);
  weighForeignData(draft, recovery, sides.flatMap(hostsOn));
  if (sides.length === 0) return;
  const options = sides.map((side) => ({
    hosts: hostsOn(side),
    host: side.reference.host,
    detail: describeSide(side),
  }));
  const advice = `Keep ${options[0]?.host}: its side has the most history. A side can be healthy, and the larger, and still be empty.`;
  const isRestore = recovery.strategy === 'restore' && draft.choices.snapshot !== undefined;
  const kept = isRestore ? undefined : sides[askWhoseData(draft, recovery.cluster, options, advice, options[0]?.host)];
  if (!kept && !isRestore) return;

  const { members } = recovery.cluster;
  for (const side of sides.filter((one) => one !== kept)) {
    if (kept && !isEmpty(side)) {
      draft.loseData(`The other side's data, on ${listOf(hostsOn(side))}, will be dropped. It is ${atRevision(side)}.`);
    }
    const unlisted = side.etcds.filter((etcd) => !members.some(({ host }) => host === etcd.host));
    // A side that has replaced them has no place for them any more.
    const haveAPlace = members.length < side.reference.membership.members.length;
    (haveAPlace ? recovery.emptied : recovery.outsiders).push(
      ...unlisted.filter(({ host }) => !draft.isGone(host) || !haveAPlace).map(strayMemberOf),
    );
  }
}

/** A former member's data is only an older copy of the cluster's. Another cluster's is not. */
function weighForeignData(draft: Draft, { cluster, emptied }: Recovery, inSplit: string[]): void {
  for (const { state, instance } of emptied) {
    const clusterId = etcdOn(draft.assessment, cluster.key, instance.host)?.membership?.clusterId;
    if (state !== 'stray' || clusterId === cluster.id || inSplit.includes(instance.host)) continue;
    draft.loseData(`${instance.host} holds the data of another etcd cluster, which will be replaced.`);
  }
}

/** Whether the API server on this host may have cached data that the plan drops. */
export function sawOtherData(draft: Draft, host: string): boolean {
  const dropped = draft.recoveries.flatMap(({ cluster, emptied, outsiders }) => {
    const inSplit = sidesIn(draft, cluster).flatMap(hostsOn);
    return [...emptied, ...outsiders].filter((one) => one.state === 'serving' || inSplit.includes(labelOf(one)));
  });
  return dropped.some((member) => member.host === host || !hasStackedEtcd(draft.assessment, host));
}

/** Every write that the other side accepts is lost, so it is stopped first. */
export const retireOutsiders: Phase = (draft, after) => [
  ...after,
  ...draft.recoveries.flatMap((recovery) =>
    recovery.outsiders.flatMap(({ instance }) => {
      draft.act('repair', `stop the other cluster on ${listOf(recovery.outsiders.map(labelOf))}`);
      const stopped = draft.change(stopStep(recovery, instance, 'It is no member of the cluster that is kept.', after));
      const why = 'It must never start on that data again.';
      return draft.change({ ...setAsideStep(recovery, instance, stopped), why });
    }),
  ),
];

/** A majority of equal copies wins. Without one, the operator picks a copy. */
export function settleDivergence(draft: Draft, recovery: Recovery): void {
  const { copies = [], majority } = draft.subjectsOf(dataDiverged, recovery.cluster)[0] ?? {};
  if (copies.length < 2 || recovery.strategy !== 'repair') return;
  const hostsIn = ({ members }: Copy): string[] => members.map(labelOf);
  const options = copies.map((copy) => ({ hosts: hostsIn(copy), detail: describeCopy(copy) }));
  const advice = 'No copy has a majority, and a hash cannot tell which is right. Read a key that you know from each.';
  const isAsked = !majority || draft.choices.keep !== undefined;
  const kept = isAsked ? copies[askWhoseData(draft, recovery.cluster, options, advice)] : majority;
  if (!kept) return;

  const dropped = copies.filter((copy) => copy !== kept);
  const hosts = dropped.flatMap(hostsIn);
  if (kept !== majority) {
    draft.loseData(`The differing data on ${listOf(hosts)} will be replaced by ${listOf(hostsIn(kept))}'s.`);
  } else if (kept.isBehind && dropped.some(({ isBehind }) => !isBehind)) {
    draft.loseData(`${listOf(hosts)} ${agree(hosts, 'holds', 'hold')} revisions that the majority lacks.`);
  }
  recovery.emptied.push(...recovery.intact.filter((member) => hosts.includes(labelOf(member))));
  recovery.intact = recovery.intact.filter((member) => !recovery.emptied.includes(member));
}
