import { factsOf, hostsOf, labelOf, nameOfCluster } from '../queries/etcd';
import { controlPlanesIn, isStacked } from '../queries/kubernetes/nodes';
import { openIntent } from '../queries/record';
import { countOf, listOf } from '../words';
import { retireHost } from './cleanup';
import type { Draft, Phase, Recovery } from './draft';
import { removeMember, transferLeadership } from './member-steps';
import { whyNotReplacement } from './replacements';

// Members that are added or retired by choice, and not because one has failed.

/** Where etcd has hosts of its own, the inventory's groups say which a new host is to be. Otherwise it is both. */
export function partsOf({ assessment }: Draft, host: string): { isMember: boolean; isControlPlane: boolean } {
  const roles = assessment.inventory.hosts.find(({ name }) => name === host)?.roles ?? [];
  const planes = controlPlanesIn(assessment);
  const areTogether = planes.some((plane) => factsOf(assessment, plane.host)?.etcd.length);
  const [inEtcd, inPlane] = [roles.includes('etcd'), roles.includes('control-plane')];
  if (isStacked(assessment) || planes.length === 0) return { isMember: true, isControlPlane: planes.length > 0 };
  return inEtcd || inPlane
    ? { isMember: inEtcd, isControlPlane: inPlane }
    : { isMember: true, isControlPlane: areTogether };
}

export function weighPlannedChanges(draft: Draft, recovery: Recovery): void {
  const { cluster, strategy, retiring } = recovery;
  const listed = hostsOf([...recovery.intact, ...recovery.emptied]);
  for (const host of draft.choices.add) {
    // One that an earlier run began to add may be a member by now.
    if (!partsOf(draft, host).isMember || (listed.includes(host) && openIntent(draft.assessment))) continue;
    const objection = whyNotReplacement(draft, recovery, host, null);
    if (objection) draft.refuse(objection);
    recovery.added.push(host);
    draft.act('repair', `add ${listOf(draft.choices.add)}`);
  }
  for (const choice of retiring) {
    const { member, replacement } = choice;
    draft.act('repair', replacement ? `swap ${labelOf(member)} for ${replacement}` : `retire ${labelOf(member)}`);
    // The same choices, given again to finish a swap, name a host that has joined by now.
    if (replacement && listed.includes(replacement) && openIntent(draft.assessment)) choice.replacement = null;
    const objection = choice.replacement && whyNotReplacement(draft, recovery, choice.replacement, member);
    if (objection) draft.refuse(objection);
    if (strategy !== 'repair')
      draft.refuse(`${labelOf(member)} can retire only from a cluster that works. Recover it first.`);
  }
  if (recovery.added.length + retiring.length === 0) return;
  const lost = recovery.untouched.map(labelOf);
  if (lost.length > 0) {
    draft.refuse(
      `No member is added or retired while ${listOf(lost)} cannot be reached or repaired. Mend that first, or replace or remove it.`,
    );
  }
  const leaving = [...recovery.gone, ...retiring].filter(
    ({ member, replacement }) => !replacement && cluster.members.some(({ id }) => id === member.id),
  );
  const voters = cluster.members.length - recovery.abandoned.length - leaving.length + recovery.added.length;
  if (voters < 1) draft.refuse(`That would leave ${nameOfCluster(cluster)} with no member. Add a host too.`);
  else if (voters % 2 === 0 || voters === 1) {
    draft.risk(
      `With ${countOf(voters, 'voter')}, ${nameOfCluster(cluster)} survives ${countOf(Math.floor((voters - 1) / 2), 'failure')}.`,
    );
  }
  const planes = controlPlanesIn(draft.assessment);
  if (planes.length > 0 && planes.every(({ host }) => draft.isGone(host))) {
    draft.refuse(
      'A control plane must stay while another joins. Add the new host first, and retire the old one in a second run.',
    );
  }
}

/** Comes last: the new members vote by now, and no API server is sent to these any more. */
export const retireMembers: Phase = (draft, after) =>
  draft.recoveries.reduce((done, recovery) => {
    const [via] = recovery.result?.members ?? [];
    if (!via) return done;
    return recovery.retiring.reduce((previous, { member }) => {
      const handedOver = transferLeadership(draft, recovery, member.instance, previous);
      return retireHost(
        draft,
        recovery,
        member.instance.host,
        via,
        removeMember(draft, recovery, via, member, handedOver),
      );
    }, done);
  }, after);
