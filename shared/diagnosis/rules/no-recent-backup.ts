import { DAY_MS } from '../../queries/clock';
import { EMPTY_REVISION } from '../../queries/sides';
import { formatDuration } from '../../words';
import type { Rule } from '../rule';

const RECENT_MS = 7 * DAY_MS;

export const noRecentBackup: Rule<'no-recent-backup'> = {
  id: 'no-recent-backup',
  find(observation) {
    // A host that was not seen may hold one.
    const sawAll = observation.hosts.every(
      ({ system, foreign, unknown }) => (system ?? foreign) && unknown.every(({ what }) => what !== 'backups'),
    );
    if (!sawAll || observation.clusters[0]?.quorum !== 'held') return [];
    const backups = observation.hosts
      .flatMap(({ name, observedAt, backups }) =>
        backups.map((backup) => ({ ...backup, name, age: Date.parse(observedAt) - Date.parse(backup.modifiedAt) })),
      )
      .map((backup) => ({ ...backup, isEmpty: (backup.revision ?? Infinity) <= EMPTY_REVISION }))
      .sort((a, b) => Number(a.isEmpty) - Number(b.isEmpty) || a.age - b.age);
    const [best] = backups;
    if (best && !best.isEmpty && best.age < RECENT_MS) return [];
    const seen = best
      ? `${best.path} ${best.isEmpty ? 'holds no keys' : `is ${formatDuration(best.age)} old`}.`
      : 'The usual backup folders hold no snapshot.';
    return {
      severity: 'warning',
      cluster: 'main',
      hosts: [],
      summary: 'No backup of etcd from the last 7 days was found on the hosts.',
      evidence: [{ host: best?.name ?? null, text: seen }],
      repair: 'Unless your backups are kept elsewhere, take a snapshot daily and copy it off the cluster.',
      commands: ['etcdctl snapshot save "/var/backups/etcd-$(date +%F).db"'],
    };
  },
};
