import { tally } from '../../shared/diagnosis/clusters';
import type { RunState } from '../../shared/journal/fold';
import {
  peerUrls,
  shareUrl,
  type EtcdCluster,
  type Instance,
  type Membership,
  type MemberState,
  type MemberView,
} from '../../shared/model';

function withMembers(
  state: RunState,
  key: string,
  change: (cluster: EtcdCluster) => Partial<EtcdCluster>,
): EtcdCluster[] {
  return state.clusters.map((cluster) => (cluster.key === key ? tally({ ...cluster, ...change(cluster) }) : cluster));
}

/** The clusters, once a step has seen one member in a new state. */
export function afterState(run: RunState, { cluster, host }: Instance, state: MemberState): EtcdCluster[] {
  const seen = { state, lag: null, ...(state !== 'serving' && { isLeader: false }) };
  return withMembers(run, cluster, ({ members }) => ({
    members: members.map((member) => (member.host === host ? { ...member, ...seen } : member)),
  }));
}

/** The clusters, once a step has read a member list. */
export function afterMembership(
  run: RunState,
  via: Instance,
  { clusterId, members }: Membership,
  leaderId?: string | null,
): EtcdCluster[] {
  const planned = run.plan.steps.flatMap(({ action }) => ('member' in action ? action.member : []));
  const after = run.plan.after.find(({ cluster }) => cluster === via.cluster)?.members ?? [];
  return withMembers(run, via.cluster, (cluster) => ({
    id: clusterId,
    brokenLinks: [],
    members: members.map((member): MemberView => {
      const known = cluster.members.find(({ id }) => id === member.id);
      const host =
        planned.find((instance) => shareUrl(peerUrls(instance), member.peerUrls))?.host ??
        after.find(({ name }) => name === member.name)?.host;
      const fresh = { host: host ?? null, state: 'stopped', isLeader: false, lag: null } as const;
      const view = { ...fresh, lastEntry: null, revision: null, ...known, ...member };
      return leaderId === undefined ? view : { ...view, isLeader: member.id === leaderId };
    }),
  }));
}
