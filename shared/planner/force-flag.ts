import { instanceOf } from '../model/instance';
import { etcdsIn } from '../queries/etcd';
import { traitsOf } from '../queries/supervisors';
import type { Phase } from './draft';

export const removeForceFlags: Phase = (draft, after) =>
  etcdsIn(draft.assessment)
    .filter((etcd) => etcd.forceFlagIn.length > 0)
    .reduce((previous, etcd) => {
      draft.act('repair', `remove the force flag on ${etcd.host}`);
      const member = instanceOf(etcd.host, etcd);
      const removed = draft.change({
        id: `force-flag/${etcd.cluster}/${etcd.host}`,
        host: etcd.host,
        title: 'Remove force-new-cluster',
        why: 'With it, the next start would evict every other member.',
        after: previous,
        action: { kind: 'remove-force-flag', member, paths: etcd.forceFlagIn },
        undo: 'The flag is never put back. The old files stay set aside.',
      });
      if (!traitsOf(etcd).restartsOnEdit || !etcd.quorumProved) return removed;
      return draft.check({
        id: `force-flag/${etcd.cluster}/${etcd.host}/await`,
        host: etcd.host,
        title: 'Wait until it serves',
        why: 'The kubelet restarts a pod whose manifest has changed.',
        after: removed,
        action: { kind: 'await-serving', member },
      });
    }, after);
