import type { Alarm } from '../model/etcd';
import type { Instance } from '../model/instance';
import { alarmed, etcdOn } from '../queries/etcd';
import type { Case } from './cases';
import type { Draft } from './draft';

/** The alarms that keep the cluster from accepting writes. Under CORRUPT it cannot even compact, so that is first. */
export function alarmsIn({ assessment, choices }: Draft, { cluster, course }: Case): Alarm[] {
  // The source of a rebuild brings its own alarms, even if it is behind.
  const source = course === 'rebuild' ? etcdOn(assessment, cluster.key, choices.keep ?? null) : undefined;
  return (['CORRUPT', 'NOSPACE'] as const).filter(
    (alarm) => alarmed(assessment, cluster, alarm).length > 0 || source?.disk.alarms?.includes(alarm),
  );
}

/** `members` are the voters that run by the time that `after` ends. */
export function liftAlarms(draft: Draft, found: Case, via: Instance, members: Instance[], after: string[]): string[] {
  return alarmsIn(draft, found).reduce((previous, alarm) => {
    const isQuota = alarm === 'NOSPACE';
    draft.act('repair', isQuota ? 'free space in the database' : 'lift the CORRUPT alarm');
    return draft.change({
      id: `${found.path}/disarm/${alarm.toLowerCase()}`,
      host: via.host,
      title: `Lift the ${alarm} alarm`,
      why: `etcd refuses writes until it is lifted.${isQuota || members.length < 2 ? '' : " The members' hashes must be equal first."}`,
      after: isQuota ? shrink(draft, found, via, members, previous) : previous,
      action: { kind: 'disarm', via, alarm, members },
      undo: 'The alarm is not raised again.',
    });
  }, after);
}

function shrink(draft: Draft, { path }: Case, via: Instance, members: Instance[], after: string[]): string[] {
  draft.risk('Old revisions of keys are dropped. Every key keeps its value, and watchers list again.');
  const compacted = draft.change({
    id: `${path}/compact`,
    host: via.host,
    title: 'Compact the history',
    why: 'Old revisions take up room. Every key keeps its current value.',
    after,
    action: { kind: 'compact', via },
    undo: 'The old revisions do not come back. The copy from before the first change holds them.',
  });
  return draft.change({
    id: `${path}/defragment`,
    host: null,
    title: 'Defragment each member, the leader last',
    why: 'Only this makes the file smaller. A member answers nobody meanwhile, so they take turns.',
    after: compacted,
    action: { kind: 'defragment', members },
  });
}
