import { peerUrls, shareUrl, type EtcdCluster, type Membership, type MemberState, type Plan } from '../../shared/model';

/** The cluster, once a step has seen one member in a new state. */
export function afterState(cluster: EtcdCluster, host: string, state: MemberState): EtcdCluster {
  const seen = { state, lag: null, ...(state !== 'serving' && { isLeader: false }) };
  return { ...cluster, members: cluster.members.map((one) => (one.host === host ? { ...one, ...seen } : one)) };
}

/** The cluster, once a step has read its member list. */
export function afterMembership(old: EtcdCluster, plan: Plan, list: Membership, leaderId?: string | null): EtcdCluster {
  const planned = plan.steps.flatMap(({ action }) => ('member' in action ? action.member : []));
  const after = plan.after.find(({ cluster }) => cluster === old.key)?.members ?? [];
  const members = list.members.map((member) => {
    const known = old.members.find(({ id }) => id === member.id);
    const host =
      planned.find((instance) => shareUrl(peerUrls(instance), member.peerUrls))?.host ??
      after.find(({ name }) => name === member.name)?.host;
    const fresh = { host: host ?? null, state: 'stopped', isLeader: false, lag: null } as const;
    const view = { ...fresh, lastEntry: null, revision: null, ...known, ...member };
    return leaderId === undefined ? view : { ...view, isLeader: member.id === leaderId };
  });
  return { ...old, id: list.clusterId, brokenLinks: [], members };
}
