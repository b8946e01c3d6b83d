import { sightings } from '../diagnosis/lookup';
import { instanceOf } from '../model/instance';
import type { Phase } from './draft';

export const removeForceFlags: Phase = (draft, after) =>
  sightings(draft.assessment)
    .filter((etcd) => etcd.forceFlagIn.length > 0)
    .reduce((previous, etcd) => {
      draft.act('repair', `remove the force flag on ${etcd.host}`);
      return draft.change({
        id: `force-flag/${etcd.cluster}/${etcd.host}`,
        host: etcd.host,
        title: 'Remove force-new-cluster',
        why: 'With it, the next start would evict every other member.',
        after: previous,
        action: { kind: 'remove-force-flag', member: instanceOf(etcd.host, etcd), paths: etcd.forceFlagIn },
        undo: 'The flag is never put back. The old files stay set aside.',
      });
    }, after);
