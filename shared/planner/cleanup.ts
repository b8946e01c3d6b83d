import { distributionOf } from '../distributions';
import { formatInitialCluster, type Instance, type Peer } from '../model';
import { fileNameOf } from '../paths';
import { etcdOn, factsOf, labelOf } from '../queries/etcd';
import { controlPlanesIn } from '../queries/kubernetes/nodes';
import { traitsOf } from '../queries/supervisors';
import { listOf } from '../words';
import type { Draft, Recovery } from './draft';
import { configureStep } from './member-steps';
import type { NewMember } from './new-members';

interface NewCluster {
  anchor: Instance;
  members: Instance[];
  peers: Peer[];
  newMembers: NewMember[];
  after: string[];
}

/** Brings the files on every host into line with the new membership. No member is restarted for it. */
export function planCleanup(draft: Draft, recovery: Recovery, grown: NewCluster): string[] {
  if (recovery.gone.length === 0) return [];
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
  const { newMembers, after } = grown;
  const { host } = member;
  const { shared } = distributionOf(member).setUp ?? {};
  if (!shared || recovery.cluster.key !== 'main') return [];
  const isNew = newMembers.some(({ instance }) => instance.host === host);
  const present = etcdOn(draft.assessment, member.cluster, host)?.certificateFiles ?? [];
  const clients = controlPlanesIn(draft.assessment).flatMap(({ etcdClientFiles }) => etcdClientFiles);
  const inUse = [...Object.values(member.settings), ...clients];
  const goneNames = recovery.gone.map((choice) => labelOf(choice.member));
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
  const copied = newMembers
    .filter(({ instance }) => instance.host !== host)
    .flatMap(({ instance: { host: from } }) =>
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
  const { member, replacement } = gone;
  const { host } = member;
  if (host === replacement && host !== null) return [];
  const urgent = draft.plan.decisions.some((decision) => decision.kind === 'confirm-off');
  const danger = urgent ? ' With the other old members it could form a second cluster.' : '';
  const text = `Keep ${labelOf(member)} off or isolated until its etcd is stopped and its data is set aside.${danger}`;
  if (host === null) {
    draft.followUp(host, text, null, urgent);
    return [];
  }
  const failure = factsOf(draft.assessment, host)?.failure;
  return draft.change({
    id: `${recovery.path}/retire/${host}`,
    host,
    title: `Clean up ${host}`,
    why: 'Its etcd must never start again on the old data.',
    after: grown.after,
    action: { kind: 'retire', host, via: grown.anchor, oldClusterId: recovery.cluster.id },
    optional: true,
    skip: failure ? `It is unreachable, and was declared gone. ${failure.message}` : null,
    followUp: { host, text, command: 'requorum resume', urgent },
    undo: 'Its data is put back.',
  });
}
