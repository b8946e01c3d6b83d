import { distributionOf } from '../distributions';
import {
  formatInitialCluster,
  memberName,
  peerOf,
  peerUrls,
  type Instance,
  type Peer,
  type PlannedMember,
} from '../model';
import { etcdOn, hostsOf, labelOf } from '../queries/etcd';
import { quorumGuard } from '../queries/quorum';
import { arrivalsOf, openIntent } from '../queries/record';
import { planCleanup } from './cleanup';
import type { Draft, ReachableMember, Recovery } from './draft';
import { planInstall, planTools } from './install';
import { configureStep, setAsideStep } from './member-steps';
import { deriveNewMembers, type Growth, type NewMember } from './new-members';

/** Joins members as learners, one at a time, while their hosts are prepared side by side. */
export function planGrowth(draft: Draft, recovery: Recovery, growth: Growth): string[] {
  const { anchor, kept, rejoining } = growth;
  const everyNewMember = deriveNewMembers(draft, recovery, anchor);
  const newMembers = everyNewMember.filter(({ donor }) => distributionOf(donor).setUp);
  const peers: Peer[] = [...kept, ...recovery.untouched];

  const retiring: Peer[] = recovery.retiring.map(({ member }) => member);
  let joined = growth.open;
  const join = (member: Instance, prepared: string[]): Instance => {
    peers.push(peerOf(member));
    const changes = { 'initial-cluster': formatInitialCluster(peers), 'initial-cluster-state': 'existing' };
    const configured = draft.change(
      configureStep(`${recovery.path}/join/${member.host}/configure`, member, changes, {
        title: 'Configure it to join',
        why: 'It must name exactly the members that the cluster has when it starts.',
        after: prepared,
      }),
    );
    joined = planJoin(draft, recovery.path, anchor, member, [...joined, ...configured]);
    return { ...member, settings: { ...member.settings, ...changes } };
  };
  const members = [
    ...kept.filter((member) => !retiring.includes(member)).map(({ instance }) => instance),
    ...rejoining.map(({ instance }) => join(instance, draft.change(setAsideStep(recovery, instance, growth.open)))),
    ...newMembers.map((newMember) => join(newMember.instance, planInstall(draft, recovery, newMember, growth))),
  ];
  const installed = [...newMembers, ...lackingTools(draft, members)].flatMap((one) =>
    planTools(draft, one, growth.serving),
  );
  const arrived = [
    ...hostsOf(newMembers.map(({ instance }) => instance)),
    ...hostsOf(members).filter((host) => joinedEarlier(draft, host)),
  ];
  const staying = peers.filter((peer) => !retiring.includes(peer));
  const cleanedUp = planCleanup(draft, recovery, {
    anchor,
    members,
    peers: staying,
    arrived: [...new Set(arrived)],
    after: joined,
  });

  recovery.result = { anchor, serving: growth.serving, members };
  draft.plan.after.push({ cluster: recovery.cluster.key, members: outline(draft, recovery, growth, everyNewMember) });
  return [...joined, ...installed, ...cleanedUp];
}

/** Whether an unfinished run meant this host to become a member. Its last steps there may not have been done. */
function joinedEarlier({ assessment }: Draft, host: string): boolean {
  return arrivalsOf(openIntent(assessment)).includes(host);
}

function lackingTools(draft: Draft, members: Instance[]): Pick<NewMember, 'donor' | 'instance'>[] {
  const lacksTools = ({ cluster, host }: Instance): boolean | undefined =>
    etcdOn(draft.assessment, cluster, host)?.missingTools?.includes('etcdctl');
  const donor = members.find((member) => lacksTools(member) === false);
  const lacking = members.flatMap((instance) => (donor && lacksTools(instance) ? { donor, instance } : []));
  if (lacking.length > 0 && draft.plan.strategy === 'none') draft.act('repair', "copy etcd's tools");
  return lacking;
}

function planJoin(draft: Draft, path: string, via: Instance, member: Instance, after: string[]): string[] {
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
  return planPromotion(draft, path, via, member, started);
}

export function planPromotion(draft: Draft, path: string, via: Instance, member: Instance, after: string[]): string[] {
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

function outline(draft: Draft, recovery: Recovery, { kept, rejoining }: Growth, added: NewMember[]): PlannedMember[] {
  const keptFate = ({ host }: ReachableMember): PlannedMember['fate'] => {
    if (recovery.strategy !== 'repair') return 'source';
    return etcdOn(draft.assessment, recovery.cluster.key, host)?.process === 'running' ? 'kept' : 'restarted';
  };
  const joining = (members: { instance: Instance }[], fate: PlannedMember['fate']): PlannedMember[] =>
    members.map(({ instance }) => ({ name: memberName(instance), host: instance.host, fate }));
  return [
    ...kept
      .filter((member) => !draft.isGone(labelOf(member)))
      .map((member) => ({ name: member.name, host: member.host, fate: keptFate(member) })),
    ...recovery.untouched.map(({ name, host }) => ({ name, host, fate: 'kept' as const })),
    ...joining(rejoining, 'rejoined'),
    ...joining(added, 'added'),
  ];
}
