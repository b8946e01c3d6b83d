import { distributionOf } from '../distributions';
import { formatInitialCluster, type FollowUp, type Instance, type Peer } from '../model';
import { fileNameOf } from '../paths';
import { etcdOn, factsOf, labelOf } from '../queries/etcd';
import { controlPlanesIn } from '../queries/kubernetes/nodes';
import { dueToBeFenced } from '../queries/non-members';
import { traitsOf } from '../queries/supervisors';
import { listOf } from '../words';
import { arrivingIn, leavingIn, type Draft, type Recovery } from './draft';
import { configureStep } from './member-steps';

interface NewCluster {
  anchor: Instance;
  members: Instance[];
  peers: Peer[];
  /** The hosts that were no members before. */
  arrived: string[];
  after: string[];
}

/** Brings the files on every host into line with the new membership. No member is restarted for it. */
export function planCleanup(draft: Draft, recovery: Recovery, grown: NewCluster): string[] {
  if (leavingIn(recovery).length + grown.arrived.length === 0) return [];
  for (const member of recovery.untouched) {
    const text = `Update the member list and the certificates on ${labelOf(member)}, which SSH did not reach.`;
    draft.followUp(member.host, text);
  }
  // A member that has data ignores this list, so it is not worth a restart.
  const editable = grown.members.filter((member) => !traitsOf(member).restartsOnEdit);
  return [
    ...editable.flatMap((member) => updateMemberList(draft, recovery, member, grown)),
    ...editable.flatMap((member) => updateCertificates(draft, recovery, member, grown)),
    ...recovery.gone.flatMap((gone) => retire(draft, recovery, gone, grown)),
  ];
}

function updateMemberList(draft: Draft, { path }: Recovery, member: Instance, { peers, after }: NewCluster): string[] {
  const changes = { 'initial-cluster': formatInitialCluster(peers), 'initial-cluster-state': 'existing' };
  if (Object.entries(changes).every(([setting, value]) => member.settings[setting] === value)) return [];
  const title = 'Update the member list in its configuration';
  const why = 'It still names the old members.';
  return draft.change(configureStep(`${path}/tidy/${member.host}/members`, member, changes, { title, why, after }));
}

function updateCertificates(draft: Draft, recovery: Recovery, member: Instance, grown: NewCluster): string[] {
  const { arrived, after } = grown;
  const { host } = member;
  const { shared } = distributionOf(member).setUp ?? {};
  if (!shared || recovery.cluster.key !== 'main') return [];
  const isNew = arrived.includes(host);
  const present = etcdOn(draft.assessment, member.cluster, host)?.certificateFiles ?? [];
  const clients = controlPlanesIn(draft.assessment).flatMap(({ etcdClientFiles }) => etcdClientFiles);
  const inUse = [...Object.values(member.settings), ...clients];
  const goneNames = leavingIn(recovery).map((choice) => labelOf(choice.member));
  const stale = goneNames
    .flatMap((name) => shared.filesOf(name, member))
    .filter((path) => !isNew && present.includes(fileNameOf(path)) && !inUse.includes(path));
  const cleared =
    stale.length === 0
      ? after
      : draft.change({
          id: `${recovery.path}/tidy/${host}/old-certificates`,
          host,
          title: `Set aside the certificates of ${listOf(goneNames)}`,
          why: 'They are matched by exact name, so no other host loses its own.',
          after,
          action: { kind: 'set-aside-files', host, paths: stale },
          undo: 'The files are put back.',
        });
  const copied = arrived
    .filter((from) => from !== host)
    .flatMap((from) =>
      draft.change({
        id: `${recovery.path}/tidy/${host}/certificates-of/${from}`,
        host,
        title: `Copy the certificates of ${from}`,
        why: shared.why,
        after: cleared,
        action: { kind: 'copy-files', from, to: host, paths: shared.filesOf(from, member) },
        undo: 'The files are set aside.',
      }),
    );
  return [...cleared, ...copied];
}

function retire(draft: Draft, recovery: Recovery, gone: Recovery['gone'][number], grown: NewCluster): string[] {
  const { member } = gone;
  const { host } = member;
  const isBack = arrivingIn(recovery).some((arriving) => arriving.host === host);
  if (isBack) return [];
  const urgent = draft.plan.decisions.some((decision) => decision.kind === 'confirm-off');
  const danger = urgent ? ' With the other old members it could form a second cluster.' : '';
  const text = `Keep ${labelOf(member)} off or isolated until its etcd is stopped and its data is set aside.${danger}`;
  if (host === null) {
    draft.followUp(host, text, null, urgent);
    return [];
  }
  return retireHost(draft, recovery, host, grown.anchor, grown.after, {
    host,
    text,
    command: 'requorum resume',
    urgent,
  });
}

/** Makes sure that a host which is no member any more never starts etcd on its old data. */
export function retireHost(
  draft: Draft,
  recovery: Recovery,
  host: string,
  via: Instance,
  after: string[],
  followUp?: FollowUp,
): string[] {
  const { assessment } = draft;
  const failure = factsOf(assessment, host)?.failure;
  // After a restore, the data of a former member has the ID of the cluster before.
  const own = dueToBeFenced(assessment, recovery.cluster).find((etcd) => etcd.host === host)?.membership?.clusterId;
  const oldClusterId =
    own ?? (recovery.cluster.members.some((member) => member.host === host) ? recovery.cluster.id : null);
  return draft.change({
    id: `${recovery.path}/retire/${host}`,
    host,
    title: `Clean up ${host}`,
    why: 'Its etcd must never start again on the old data.',
    after,
    action: { kind: 'retire', host, via, oldClusterId },
    optional: followUp !== undefined,
    skip: failure ? `It is unreachable, and was declared gone. ${failure.message}` : null,
    followUp: followUp ?? null,
    undo: 'Its data is put back.',
  });
}
