import { peerUrls } from '../../model/instance';
import { votersAmong } from '../../queries/etcd';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import { movedSettings, moveOf, type MovedMember } from '../../queries/moved-members';
import { traitsOf } from '../../queries/supervisors';
import type { Case, ReachableMember } from '../cases';
import type { Draft, Phase } from '../draft';
import { configureStep, quorumGuard, stopStep } from '../member-steps';

/** Takes members to the addresses that their hosts now have. Their certificates have the new names by then. */
export const moveMembers: Phase = (draft, after) => {
  let previous = after;
  for (const found of draft.cases) {
    const moved = [...found.intact, ...found.emptied].flatMap((member) => {
      const move = moveOf(draft.assessment, found.cluster, member);
      return move ? { member, move } : [];
    });
    const settled = found.intact.filter((member) => !moved.some((one) => one.member === member));
    const othersSuffice = votersAmong(settled).length >= found.cluster.votersNeeded || found.cluster.quorum === 'held';
    const anchor = settled.find(({ state, isLearner }) => state === 'serving' && !isLearner);
    for (const { member, move } of moved) {
      const canMove = anchor && found.course === 'mend' && found.intact.includes(member) && !move.obstacle;
      if (canMove && move.to) previous = planMove(draft, found, anchor, member, { ...move, to: move.to }, previous);
      else leave(draft, found, member, move, othersSuffice);
    }
  }
  return previous;
};

function planMove(
  draft: Draft,
  found: Case,
  anchor: ReachableMember,
  member: ReachableMember,
  { host, from, to }: MovedMember & { to: string },
  after: string[],
): string[] {
  const id = `${found.path}/move/${host}`;
  draft.act('repair', `move ${host} to ${to}`);
  let previous = after;
  if (member.state !== 'serving') {
    const guard = quorumGuard(anchor.instance, { kind: 'pause', peerUrls: member.peerUrls });
    const stop = stopStep(found, member.instance, 'It reads its addresses only at the start.', after);
    previous = draft.change({ ...stop, id: `${id}/stop`, guards: [guard] });
    member.mayBeDown = true;
  }
  for (const one of [...found.intact, ...found.emptied]) {
    const { instance } = one;
    const changes = movedSettings(instance.settings, from, to);
    if (Object.keys(changes).length === 0 || (one !== member && traitsOf(instance).restartsOnEdit)) continue;
    const words = {
      title: `Put ${to} in its configuration`,
      why: `It still has ${from} for ${host}.`,
      after: previous,
    };
    previous = draft.change(configureStep(`${id}/configure/${instance.host}`, instance, changes, words));
    one.instance = { ...instance, settings: { ...instance.settings, ...changes } };
  }
  if (controlPlanesIn(draft.assessment).length > 0) {
    const text = `Run Requorum again, to find where the API servers still have ${from} for ${host}.`;
    draft.plan.followUps.push({ host: null, text, command: null, urgent: false });
  }
  const [listed, wanted] = [member.peerUrls, peerUrls(member.instance)];
  if (listed.join() === wanted.join()) return previous;
  member.peerUrls = wanted;
  return draft.change({
    id: `${id}/url`,
    host: anchor.instance.host,
    title: `Give ${host} its new URL in the member list`,
    why: 'It keeps its ID, its vote and its data.',
    after: previous,
    action: { kind: 'move-member', via: anchor.instance, memberId: member.id, from: listed, to: wanted },
    undo: 'It gets its old URL back.',
  });
}

/** It could not start as it is. The rest is repaired without it where that can work. */
function leave(draft: Draft, found: Case, member: ReachableMember, move: MovedMember, othersSuffice: boolean): void {
  const { host, from, obstacle } = move;
  const cause = `${host} no longer has ${from}.`;
  if (!othersSuffice || found.course !== 'mend' || found.emptied.length + found.gone.length > 0) {
    const otherwise = `Give ${host} its old address back: only an intact member is moved, and only while the others have a quorum.`;
    draft.refuse(`${cause} ${obstacle ?? otherwise}`);
    return;
  }
  found.intact = found.intact.filter((one) => one !== member);
  found.untouched.push(member);
  if (obstacle) return;
  draft.plan.incomplete = true;
  const text = `${cause} Run Requorum again to move it, now that the others serve.`;
  draft.plan.followUps.push({ host, text, command: null, urgent: false });
}
