import { peerUrls } from '../../model';
import { votersAmong } from '../../queries/etcd';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import { movedSettings, moveOf, type MovedMember } from '../../queries/moved-members';
import { quorumGuard } from '../../queries/quorum';
import { traitsOf } from '../../queries/supervisors';
import { reachableIn, type Draft, type Phase, type ReachableMember, type Recovery } from '../draft';
import { configureStep, stopStep } from '../member-steps';

/**
 * Takes members to the addresses that their hosts now have. Their certificates have the new names by then.
 * address-mismatch reports only listed members, and a restore also takes in hosts that are on no list.
 */
export const moveMembers: Phase = (draft, after) => {
  let previous = after;
  for (const recovery of draft.recoveries) {
    const { cluster, strategy, emptied, gone } = recovery;
    const moved = reachableIn(recovery).flatMap((member) => {
      const move = moveOf(draft.assessment, cluster.key, member);
      return move ? { member, move } : [];
    });
    const settled = recovery.intact.filter((member) => !moved.some((one) => one.member === member));
    const othersSuffice = votersAmong(settled).length >= cluster.votersNeeded || cluster.quorum === 'held';
    const canLeave = othersSuffice && strategy === 'repair' && emptied.length + gone.length === 0;
    const anchor = settled.find(({ state, isLearner }) => state === 'serving' && !isLearner);
    for (const { member, move } of moved) {
      const canMove = anchor && strategy === 'repair' && recovery.intact.includes(member) && !move.obstacle;
      if (canMove && move.to) previous = planMove(draft, recovery, anchor, member, { ...move, to: move.to }, previous);
      else if (canLeave) leave(draft, recovery, member, move);
      else draft.refuse(`${move.host} no longer has ${move.from}. ${move.obstacle ?? giveBack(move.host)}`);
    }
  }
  return previous;
};

const giveBack = (host: string): string =>
  `Give ${host} its old address back: only an intact member is moved, and only while the others have a quorum.`;

function planMove(
  draft: Draft,
  recovery: Recovery,
  anchor: ReachableMember,
  member: ReachableMember,
  { host, from, to }: MovedMember & { to: string },
  after: string[],
): string[] {
  const id = `${recovery.path}/move/${host}`;
  draft.act('repair', `move ${host} to ${to}`);
  let previous = after;
  if (member.state !== 'serving') {
    const guard = quorumGuard(anchor.instance, { kind: 'pause', peerUrls: member.peerUrls });
    const stop = stopStep(recovery, member.instance, 'It reads its addresses only at the start.', after);
    previous = draft.change({ ...stop, id: `${id}/stop`, guards: [guard] });
    member.mayBeDown = true;
  }
  for (const one of reachableIn(recovery)) {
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
    draft.followUp(null, `Run Requorum again, to find where the API servers still have ${from} for ${host}.`);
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
function leave(draft: Draft, recovery: Recovery, member: ReachableMember, { host, from, obstacle }: MovedMember): void {
  recovery.intact = recovery.intact.filter((one) => one !== member);
  recovery.untouched.push(member);
  if (obstacle) return;
  draft.leaveUndone(host, `${host} no longer has ${from}. Run Requorum again to move it, now that the others serve.`);
}
