import { dataDiverged } from '../diagnosis/rules/data-diverged';
import { quotaExceeded } from '../diagnosis/rules/quota-exceeded';
import type { Alarm, EtcdCluster, Instance } from '../model';
import { etcdOn } from '../queries/etcd';
import type { Draft, Recovery } from './draft';

/** The alarms that keep the cluster from accepting writes. Under CORRUPT it cannot even compact, so that is first. */
export function alarmsIn(draft: Draft, cluster: EtcdCluster, strategy: Recovery['strategy']): Alarm[] {
  // The source of a rebuild brings its own alarms, even if it is behind.
  const source = strategy === 'rebuild' ? etcdOn(draft.assessment, cluster.key, draft.choices.keep ?? null) : undefined;
  const isRaised = {
    CORRUPT: draft.subjectsOf(dataDiverged, cluster).some(({ hasAlarm }) => hasAlarm),
    NOSPACE: draft.subjectsOf(quotaExceeded, cluster).length > 0,
  };
  return (['CORRUPT', 'NOSPACE'] as const).filter((alarm) => isRaised[alarm] || source?.disk.alarms?.includes(alarm));
}

/** `members` are the voters that run by the time that `after` ends. */
export function liftAlarms(
  draft: Draft,
  recovery: Recovery,
  via: Instance,
  members: Instance[],
  after: string[],
): string[] {
  return recovery.alarms.reduce((previous, alarm) => {
    const isQuota = alarm === 'NOSPACE';
    draft.act('repair', isQuota ? 'free space in the database' : 'lift the CORRUPT alarm');
    return draft.change({
      id: `${recovery.path}/disarm/${alarm.toLowerCase()}`,
      host: via.host,
      title: `Lift the ${alarm} alarm`,
      why: `etcd refuses writes until it is lifted.${isQuota || members.length < 2 ? '' : " The members' hashes must be equal first."}`,
      after: isQuota ? shrink(draft, recovery, via, members, previous) : previous,
      action: { kind: 'disarm', via, alarm, members },
      undo: 'The alarm is not raised again.',
    });
  }, after);
}

function shrink(draft: Draft, { path }: Recovery, via: Instance, members: Instance[], after: string[]): string[] {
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
