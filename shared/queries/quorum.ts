import { shareUrl, type EtcdCluster, type Guard, type Instance, type Member, type MembershipChange } from '../model';

export function majorityOf(voters: number): number {
  return Math.floor(voters / 2) + 1;
}

/** `candidates` are the voters that could still answer after the change. */
type Projection = { candidates: Member[]; needed: number };

/** The quorum as it will be once the change is made. */
export function project(members: readonly Member[], change: MembershipChange): Projection {
  const isSubject = (member: Member): boolean => shareUrl(member.peerUrls, change.peerUrls);
  const voters = members.filter((member) =>
    isSubject(member) && change.kind !== 'pause' ? change.kind === 'promote' : !member.isLearner,
  );
  const candidates = change.kind === 'pause' ? voters.filter((member) => !isSubject(member)) : voters;
  return { candidates, needed: majorityOf(voters.length) };
}

export function quorumInWords({ quorum, voters, votersUp, votersNeeded }: EtcdCluster): string {
  return `${votersUp} of ${voters} voters ${quorum === 'unknown' ? 'seen' : 'up'}, ${votersNeeded} needed`;
}

export function quorumGuard(via: Instance, change: MembershipChange): Guard {
  const when = { remove: 'without this member', promote: 'once it votes', pause: 'while it restarts' }[change.kind];
  return { kind: 'quorum-after', via, change, text: `A majority of the voters answers ${when}.` };
}
