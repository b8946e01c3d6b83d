import { forceFlagLeft } from '../diagnosis/rules/force-flag-left';
import { instanceOf } from '../model';
import { traitsOf } from '../queries/supervisors';
import { repairEach, type Phase } from './draft';
import { awaitServing } from './member-steps';

export const removeForceFlags: Phase = repairEach(forceFlagLeft, (draft, etcd, after) => {
  draft.act('repair', `remove the force flag on ${etcd.host}`);
  const member = instanceOf(etcd.host, etcd);
  const id = `force-flag/${etcd.cluster}/${etcd.host}`;
  const removed = draft.change({
    id,
    host: etcd.host,
    title: 'Remove force-new-cluster',
    why: 'With it, the next start would evict every other member.',
    after,
    action: { kind: 'remove-force-flag', member, paths: etcd.forceFlagIn },
    undo: 'The flag is never put back. The old files stay set aside.',
  });
  if (!traitsOf(etcd).restartsOnEdit || !etcd.quorumProved) return removed;
  const why = 'The kubelet restarts a pod whose manifest has changed.';
  return awaitServing(draft, `${id}/await`, member, why, removed);
});
