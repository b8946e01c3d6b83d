import { instanceOf, peerOf, type Guard, type Instance, type MemberView, type SettingChanges } from '../model';
import { labelOf, type EtcdOnHost } from '../queries/etcd';
import { rightPeerUrls } from '../queries/peer-urls';
import { quorumGuard } from '../queries/quorum';
import { listOf } from '../words';
import type { Draft, ReachableMember, Recovery, StepInput } from './draft';

/** Members that SSH does not reach are only ever forced out if no peer reaches them either. */
export function silenceGuards({ intact, emptied }: Recovery, members: readonly MemberView[]): Guard[] {
  const unreachable = members.filter((member) => member.state === 'unreachable');
  if (unreachable.length === 0) return [];
  const witnesses = [...intact, ...emptied].map(({ instance }) => instance);
  const peerUrls = unreachable.flatMap((member) => member.peerUrls);
  return [{ kind: 'peers-silent', witnesses, peerUrls, text: `No peer reaches ${listOf(unreachable.map(labelOf))}.` }];
}

export function stopStep({ path }: Recovery, member: Instance, why: string, after: string[]): StepInput {
  return {
    id: `${path}/stop/${member.host}`,
    host: member.host,
    title: 'Stop etcd',
    why: `${why} It stays stopped through a reboot.`,
    after,
    action: { kind: 'stop', member },
    undo: 'It is started again if it was running.',
  };
}

export function setAsideStep({ path }: Recovery, member: Instance, after: string[]): StepInput {
  return {
    id: `${path}/set-aside/${member.host}`,
    host: member.host,
    title: 'Set the old data aside',
    why: 'A member joins with an empty data directory, and copies the data from the leader.',
    after,
    action: { kind: 'set-aside-data', member },
    undo: 'The old data is put back.',
  };
}

export function configureStep(
  id: string,
  member: Instance,
  changes: SettingChanges,
  step: Pick<StepInput, 'title' | 'why' | 'after'>,
): StepInput {
  const action = { kind: 'configure', member, changes } as const;
  return { id, host: member.host, ...step, action, undo: 'The old file is put back.' };
}

export function proveWrite(draft: Draft, { path }: Recovery, member: Instance, after: string[]): string[] {
  return draft.check({
    id: `${path}/first-write`,
    host: member.host,
    title: 'Wait for the first write',
    why: 'The outage is over when the cluster accepts a write.',
    after,
    action: { kind: 'prove-write', member, restoresService: member.cluster === 'main' },
  });
}

export function removeMember(
  draft: Draft,
  recovery: Recovery,
  via: Instance,
  member: MemberView,
  after: string[],
): string[] {
  return draft.change({
    id: `${recovery.path}/remove/${labelOf(member)}`,
    host: via.host,
    title: `Remove ${labelOf(member)} from the member list`,
    why: 'A member that cannot vote still counts towards the quorum, and etcd adds no other while it is listed.',
    after,
    guards: [quorumGuard(via, { kind: 'remove', peerUrls: member.peerUrls }), ...silenceGuards(recovery, [member])],
    action: { kind: 'remove-member', via, memberId: member.id },
    undo: 'This cannot be undone: etcd never takes a removed member back. Its host can join as a new one.',
  });
}

/** A member that the kept cluster does not list. Only what `known` says is known of it. */
export function unlistedMember(host: string, state: MemberView['state'], known: Partial<MemberView>): MemberView {
  const identity = { id: `unknown-${host}`, name: '', peerUrls: [], clientUrls: [], isLearner: false };
  return { ...identity, isLeader: false, lag: null, lastEntry: null, revision: null, ...known, host, state };
}

/** An etcd that is to join the kept cluster, which does not list it. */
export function strayMemberOf(etcd: EtcdOnHost): ReachableMember {
  const { host, membership, disk } = etcd;
  const instance = instanceOf(host, etcd);
  const known = { ...peerOf(instance), ...(membership && { id: membership.memberId }), lastEntry: disk.lastEntry };
  return { ...unlistedMember(host, 'stray', known), instance };
}

export function transferLeadership(
  draft: Draft,
  { path, intact }: Recovery,
  member: Instance,
  after: string[],
): string[] {
  const heir = intact.find((one) => one.state === 'serving' && !one.isLearner && !draft.isGone(labelOf(one)));
  if (!heir) return after;
  return draft.change({
    id: `${path}/hand-over/${member.host}`,
    host: member.host,
    title: `Hand the lead to ${labelOf(heir)}, if it has it`,
    why: 'The cluster then needs no election when this member leaves.',
    after,
    action: { kind: 'hand-over', member, heirId: heir.id },
  });
}

/** No member could join, or be counted by a guard, at a URL that does not lead to it. */
export function mendPeerUrls(
  draft: Draft,
  recovery: Recovery,
  via: Instance,
  members: ReachableMember[],
  after: string[],
): string[] {
  return members.reduce((previous, member) => {
    const [from, to] = [member.peerUrls, rightPeerUrls(draft.assessment, recovery.cluster, member)];
    if (!to) return previous;
    member.peerUrls = to;
    draft.act('repair', `mend the peer URL of ${labelOf(member)}`);
    return draft.change({
      id: `${recovery.path}/peer-url/${labelOf(member)}`,
      host: via.host,
      title: `Give ${labelOf(member)} its own URL in the member list`,
      why: 'It keeps its ID, its vote and its data.',
      after: previous,
      action: { kind: 'move-member', via, memberId: member.id, from, to },
      undo: 'It gets its old URL back.',
    });
  }, after);
}

export function awaitServing(draft: Draft, id: string, member: Instance, why: string, after: string[]): string[] {
  const action = { kind: 'await-serving', member } as const;
  return draft.check({ id, host: member.host, title: 'Wait until it serves', why, after, action });
}
