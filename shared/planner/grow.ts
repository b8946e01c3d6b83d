import { distributionOf } from '../distributions';
import { formatInitialCluster, memberName, peerOf, peerUrls, type Instance, type Peer } from '../model/instance';
import type { PlannedMember } from '../model/plan';
import { etcdOn } from '../queries/etcd';
import type { Case, ReachableMember } from './cases';
import type { Draft } from './draft';
import { planInstall, planTools } from './install';
import { configureStep, quorumGuard, setAsideStep } from './member-steps';
import { deriveNewMembers, type NewMember } from './new-members';
import { planTidy } from './tidy';

export interface Growth {
  anchor: Instance;
  /** Members that are in the cluster already. */
  kept: ReachableMember[];
  /** Members that join again on their own hosts. They have been stopped by the time that `open` ends. */
  rejoining: ReachableMember[];
  /** After these steps, new hosts may be prepared. */
  began: string[];
  /** After these steps the anchor runs, and waits for its election. Default: `began`. */
  started?: string[];
  serving: string[];
  /** After these steps, members may be added. */
  open: string[];
}

/** Joins members as learners, one at a time, while their hosts are prepared side by side. */
export function planGrowth(draft: Draft, found: Case, growth: Growth): string[] {
  const { anchor, kept, rejoining } = growth;
  const everyNewMember = deriveNewMembers(draft, found, anchor);
  const newMembers = everyNewMember.filter(({ donor }) => distributionOf(donor).setUp);
  const peers: Peer[] = [...kept, ...found.untouched];

  let joined = growth.open;
  const join = (member: Instance, prepared: string[]): Instance => {
    peers.push(peerOf(member));
    const changes = { 'initial-cluster': formatInitialCluster(peers), 'initial-cluster-state': 'existing' };
    const configured = draft.change(
      configureStep(`${found.path}/join/${member.host}/configure`, member, changes, {
        title: 'Configure it to join',
        why: 'It must name exactly the members that the cluster has when it starts.',
        after: prepared,
      }),
    );
    joined = planJoin(draft, found, anchor, member, [...joined, ...configured]);
    return { ...member, settings: { ...member.settings, ...changes } };
  };
  const members = [
    ...kept.map(({ instance }) => instance),
    ...rejoining.map(({ instance }) => join(instance, draft.change(setAsideStep(found, instance, growth.open)))),
    ...newMembers.map((newMember) => join(newMember.instance, planInstall(draft, found, newMember, growth))),
  ];
  const installed = newMembers.flatMap((newMember) => planTools(draft, newMember, growth.serving));
  const tidied = planTidy(draft, found, { anchor, members, peers, newMembers, after: joined });

  found.result = { anchor, serving: growth.serving, members };
  draft.plan.after.push({ cluster: found.cluster.key, members: outline(draft, found, growth, everyNewMember) });
  return [...joined, ...installed, ...tidied];
}

function planJoin(draft: Draft, found: Case, via: Instance, member: Instance, after: string[]): string[] {
  const { path } = found;
  const { host } = member;
  const added = draft.change({
    id: `${path}/join/${host}/add`,
    host: via.host,
    title: `Add ${host} as a learner`,
    why: 'A learner does not vote, so the quorum is safe even if it never starts.',
    after,
    action: { kind: 'add-learner', via, member },
  });
  const started = draft.change({
    id: `${path}/join/${host}/start`,
    host,
    title: 'Start etcd',
    why: 'It copies the data from the leader.',
    after: added,
    action: { kind: 'start', member, data: 'new' },
    undo: 'It is stopped, and what it copied is set aside.',
  });
  return planPromotion(draft, found, via, member, started);
}

export function planPromotion(
  draft: Draft,
  { path }: Case,
  via: Instance,
  member: Instance,
  after: string[],
): string[] {
  const { host } = member;
  const caughtUp = draft.check({
    id: `${path}/join/${host}/catch-up`,
    host,
    title: 'Wait until it has caught up',
    why: 'A voter that does not answer would count against the quorum.',
    after,
    action: { kind: 'catch-up', member },
  });
  return draft.change({
    id: `${path}/join/${host}/promote`,
    host: via.host,
    title: `Promote ${host} to a voter`,
    why: 'It has the data, and answers.',
    after: caughtUp,
    guards: [quorumGuard(via, { kind: 'promote', peerUrls: peerUrls(member) })],
    action: { kind: 'promote', via, member },
  });
}

function outline(draft: Draft, found: Case, { kept, rejoining }: Growth, newMembers: NewMember[]): PlannedMember[] {
  const keptFate = ({ host }: ReachableMember): PlannedMember['fate'] => {
    if (found.course !== 'mend') return 'source';
    return etcdOn(draft.assessment, found.cluster.key, host)?.process === 'running' ? 'kept' : 'restarted';
  };
  return [
    ...kept.map((member) => ({ name: member.name, host: member.host, fate: keptFate(member) })),
    ...found.untouched.map(({ name, host }) => ({ name, host, fate: 'kept' as const })),
    ...rejoining.map(({ instance }) => ({
      name: memberName(instance),
      host: instance.host,
      fate: 'rejoined' as const,
    })),
    ...newMembers.map(({ instance }) => ({ name: memberName(instance), host: instance.host, fate: 'added' as const })),
  ];
}
