import type { Intent } from '../model';
import { etcdOn, etcdsIn, factsOf, hostsOf, isAbandoned, labelOf } from '../queries/etcd';
import { controlPlanesIn } from '../queries/kubernetes/nodes';
import { dueToRejoin, isControlPlaneNode, mayHoldOwnWrites } from '../queries/non-members';
import { arrivalsOf, leftOutOf, openIntent } from '../queries/record';
import { traitsOf } from '../queries/supervisors';
import { reachableIn, type Draft, type Phase, type Recovery } from './draft';
import { goneQuestion } from './gone';
import { strayMemberOf, unlistedMember } from './member-steps';
import { firstFree, possibleReplacements, whyNotReplacement, whyUnusable } from './replacements';

// A plan goes on with what an unfinished run meant to do, wherever the operator has not chosen otherwise.

type Departure = Intent['gone'][number];

/** Adds to the choices, so it is for the main cluster only, and comes before they are read. */
export function inheritChoices(draft: Draft, recovery: Recovery): void {
  const intent = openIntent(draft.assessment);
  if (!intent) return;
  draft.act('repair', 'finish the earlier run');
  const isListed = (host: string): boolean =>
    draft.assessment.clusters.some((cluster) => hasJoined(draft, { cluster }, host));
  // While a host is a member or a live control plane, only the operator who is here now can say that it leaves.
  const stays = ({ host }: Departure): boolean =>
    isListed(host) ||
    (!hostsOf(intent.former).includes(host) &&
      isControlPlaneNode(draft.assessment, host) === true &&
      !intent.gone.some((one) => one.replacement === host));
  const notRetired = intent.gone.filter((one) => stays(one) && intent.retire.includes(one.host));
  for (const { host } of notRetired.filter((one) => !draft.isGone(one.host))) {
    draft.risk(`The earlier run meant to retire ${host}. It stays, unless you retire it again.`);
  }
  const departures = intent.gone.filter((one) => !stays(one) && !draft.given.add?.includes(one.host));
  const additions = [...intent.add, ...notRetired.flatMap(({ replacement }) => replacement ?? [])];
  // etcd adds no member while one is missing, and the end of an outage must not wait for that one.
  if (
    recovery.strategy === 'repair' &&
    recovery.untouched.length > 0 &&
    isUrgent(draft, recovery) &&
    departures.length + additions.length > 0
  ) {
    Object.assign(draft.putOff, { gone: departures.filter(({ host }) => !draft.isGone(host)), add: additions });
    draft.leavesRecordOpen = true;
    return draft.leaveUndone(null, "Run Requorum again, to finish the earlier run's change of members.");
  }
  for (const departure of departures) inheritDeparture(draft, recovery, intent, departure);
  const taken = [...draft.choices.gone.map(({ replacement }) => replacement), ...draft.choices.add];
  for (const host of additions.filter((one) => !draft.isGone(one) && !taken.includes(one))) {
    const objection = hasJoined(draft, recovery, host) ? null : whyNotReplacement(draft, recovery, host, null);
    if (objection) draft.risk(`The earlier run meant to add ${host}, which is left out. ${objection}`);
    else if (!isLost(recovery, host) && draft.given.add === undefined) draft.choices.add.push(host);
  }
}

function hasJoined({ assessment }: Draft, { cluster }: Pick<Recovery, 'cluster'>, host: string): boolean {
  return cluster.members.some((member) => labelOf(member) === host && !isAbandoned(assessment, cluster, member));
}

function isLost({ cluster }: Recovery, host: string): boolean {
  return cluster.members.some((member) => member.host === host && member.state === 'unreachable');
}

function isUrgent({ assessment }: Draft, { cluster }: Recovery): boolean {
  return cluster.quorum !== 'held' || controlPlanesIn(assessment).some(({ held }) => held);
}

function inheritDeparture(draft: Draft, recovery: Recovery, intent: Intent, { host, replacement }: Departure): void {
  const { assessment, choices } = draft;
  const answered = draft.isGone(host);
  const leave = (heir: string | null): void => void (answered || choices.gone.push({ host, replacement: heir }));
  if (replacement === null) return leave(null);
  if (hasJoined(draft, recovery, replacement)) {
    return leave(draft.isGone(replacement) || isLost(recovery, replacement) ? null : replacement);
  }
  const isTaken = firstFree(draft, host, [replacement]) === null;
  const wasMember = host === replacement || intent.former.some((former) => former.host === host);
  const member = unlistedMember(host, 'unreachable', {});
  const objection = wasMember
    ? whyNotReplacement(draft, recovery, replacement, member)
    : whyUnusable(factsOf(assessment, replacement));
  // The operator may name the host that did not join, in place of the one that it was to replace.
  const overruled = choices.gone.find((choice) => choice.host === replacement);
  if (overruled && !answered) {
    leave(overruled.replacement);
    choices.gone.splice(choices.gone.indexOf(overruled), 1);
    return;
  }
  const goesOn = !objection && !isTaken;
  if (goesOn) leave(replacement);
  const replacements = possibleReplacements(draft, recovery, member);
  const recommended = goesOn
    ? replacement
    : firstFree(
        draft,
        host,
        replacements.filter((one) => !arrivalsOf(intent).includes(one)),
      );
  const otherwise = recommended
    ? `${recommended} answers and can take its place.`
    : 'No spare host answers. Add one, or run with fewer.';
  draft.ask({
    ...goneQuestion(draft, host, replacements, recommended, ''),
    question: `Which host takes the place of ${host}?`,
    advice: `The earlier run took it out, and meant to join ${replacement}. ${objection ?? ''} ${otherwise}`.replace(
      / +/g,
      ' ',
    ),
    answered,
    optional: goesOn,
  });
}

/** Hosts that have their etcd installed, are not in the member list, and belong there. */
export function rejoinLeftOut(draft: Draft, recovery: Recovery): void {
  const { assessment, choices } = draft;
  const { cluster } = recovery;
  const arriving = choices.gone.map(({ replacement }) => replacement);
  const isOpen = (host: string): boolean =>
    !draft.isGone(host) &&
    !arriving.includes(host) &&
    !hostsOf([...reachableIn(recovery), ...recovery.outsiders]).includes(host);
  // kubeadm cannot join a host that is a control plane already.
  const readded = etcdsIn(assessment, cluster.key).filter(
    (etcd) =>
      choices.add.includes(etcd.host) &&
      traitsOf(etcd).followsKubelet &&
      controlPlanesIn(assessment).some(({ host, held }) => host === etcd.host && !held) &&
      !hasJoined(draft, recovery, etcd.host) &&
      !openIntent(assessment)?.add.includes(etcd.host),
  );
  for (const etcd of [...dueToRejoin(assessment, cluster), ...readded]) {
    if (!isOpen(etcd.host)) continue;
    recovery.emptied.push(strayMemberOf(etcd));
    if (mayHoldOwnWrites(assessment, etcd) && !leftOutOf(assessment, cluster).includes(etcd.host)) {
      draft.loseData(
        `${etcd.host} is no member, but still takes itself for one. Any writes that only it holds will be lost.`,
      );
    }
    choices.add = choices.add.filter((host) => host !== etcd.host);
  }
  for (const host of leftOutOf(assessment, cluster).filter(isOpen)) askAboutLeftOut(draft, recovery, host);
}

function askAboutLeftOut(draft: Draft, recovery: Recovery, host: string): void {
  const replacements = possibleReplacements(draft, recovery, unlistedMember(host, 'unreachable', {}));
  const recommended = firstFree(draft, host, replacements);
  const otherwise = `The earlier run meant to join it again. ${recommended ? `${recommended} can take its place.` : ''}`;
  // Nothing that ends an outage waits for the answer.
  const optional = isUrgent(draft, recovery) || recovery.emptied.length > 0;
  draft.ask({ ...goneQuestion(draft, host, replacements, recommended, otherwise.trim()), optional });
  draft.leavesRecordOpen = true;
  draft.leaveUndone(host, `Bring ${host} back and run Requorum again to join it, or replace or remove it.`);
}

/** A run that broke off in the middle of a swap has left a member's data aside, with nothing in its place. */
export const putBackData: Phase = (draft, after) => [
  ...after,
  ...draft.recoveries.flatMap((recovery) =>
    (recovery.strategy === 'repair' ? recovery.intact : reachableIn(recovery)).flatMap(({ instance: member }) => {
      const from = etcdOn(draft.assessment, member.cluster, member.host)?.setAsideIn;
      if (!from) return [];
      return draft.change({
        id: `${recovery.path}/put-back/${member.host}`,
        host: member.host,
        title: 'Put its data back',
        why: 'The earlier run set it aside, and put none in its place.',
        after,
        action: { kind: 'put-back-data', member, from },
        undo: 'It stays in place.',
      });
    }),
  ),
];
