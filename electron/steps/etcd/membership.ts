import { refusal, toProblem } from '../../../shared/errors';
import { peerUrls, shareUrl, type Instance, type Member } from '../../../shared/model';
import { parseMembership, requests } from '../../etcd/gateway';
import { run, type Script } from '../../host';
import type { Executor, Scope } from '../work';
import { gatewayOf } from './member';

async function listMembers(scope: Scope, via: Instance): Promise<Member[]> {
  const membership = await scope.waitFor(`etcd on ${via.host} to answer`, () => gatewayOf(scope, via).membership());
  return membership.members;
}

/**
 * Sends a change until the member list shows it. etcd turns changes down for a few seconds after a member connects,
 * and one that timed out may still have been made, so only the list is believed.
 */
async function changeMembers(
  scope: Scope,
  via: Instance,
  what: string,
  change: Script,
  isMade: (members: Member[]) => boolean,
): Promise<void> {
  let isFirstTry = true;
  await scope.waitFor(`etcd to ${what}`, async () => {
    const sent = isFirstTry ? scope.run(via.host, change) : run(scope.shell(via.host), change);
    isFirstTry = false;
    try {
      // The answer to a change is the new list.
      return isMade(parseMembership(await sent).members);
    } catch (error) {
      if (toProblem(error).kind === 'refused' || !isMade(await listMembers(scope, via))) throw error;
      return true;
    }
  });
}

/** Where the data was swapped, undo puts the old data back, and the old membership with it. */
function keepsItsData({ plan }: Scope, { cluster }: Instance): boolean {
  return !plan.steps.some(({ action }) => action.kind === 'swap' && action.member.cluster === cluster);
}

export const removeMember: Executor<'remove-member'> = ({ via, memberId }, scope) => {
  const change = requests.removeMember(via, memberId);
  const isGone = (members: Member[]): boolean => members.every(({ id }) => id !== memberId);
  return {
    commands: [change],
    isDone: async () => isGone(await listMembers(scope, via)),
    apply: () => changeMembers(scope, via, 'remove the member', change, isGone),
    undoBlocker: async () =>
      keepsItsData(scope, via) && isGone(await listMembers(scope, via))
        ? 'A member was removed, and etcd never takes one back. Its old data would miss every write since.'
        : null,
  };
};

export const moveMember: Executor<'move-member'> = ({ via, memberId, from, to }, scope) => {
  const moveTo = (urls: string[]): Promise<void> =>
    changeMembers(scope, via, "change the member's URL", requests.updateMember(via, memberId, urls), (members) =>
      members.some((member) => member.id === memberId && urls.every((url) => member.peerUrls.includes(url))),
    );
  return { commands: [requests.updateMember(via, memberId, to)], apply: () => moveTo(to), undo: () => moveTo(from) };
};

function memberAt(members: readonly Member[], instance: Instance): Member | undefined {
  return members.find((member) => shareUrl(member.peerUrls, peerUrls(instance)));
}

export const addLearner: Executor<'add-learner'> = ({ via, member }, scope) => {
  const change = requests.addLearner(via, peerUrls(member));
  const isListed = (members: Member[]): boolean => {
    const listed = memberAt(members, member);
    // Starting an empty etcd in a voter's place would make that voter forget its votes.
    if (listed && !listed.isLearner) throw refusal(`A voter already has the address of ${member.host}.`);
    return listed !== undefined;
  };
  // Adding the same address twice is turned down, so a second try needs no check beforehand.
  return {
    commands: [change],
    apply: () => changeMembers(scope, via, 'add the learner', change, isListed),
    undoBlocker: async () =>
      keepsItsData(scope, via) && memberAt(await listMembers(scope, via), member)
        ? `${member.host} is a member now, and the cluster counts on it. To drop it, power it off and use --remove.`
        : null,
  };
};

export const promote: Executor<'promote'> = ({ via, member }, scope) => {
  const isVoter = (members: Member[]): boolean => memberAt(members, member)?.isLearner === false;
  let listed: Member[] = [];
  return {
    commands: [requests.promote(via, null)],
    isDone: async () => isVoter((listed = await listMembers(scope, via))),
    async apply() {
      const learner = memberAt(listed, member);
      if (!learner) throw refusal(`${member.host} is no longer in the member list.`);
      await changeMembers(scope, via, `promote ${member.host}`, requests.promote(via, learner.id), isVoter);
    },
  };
};
