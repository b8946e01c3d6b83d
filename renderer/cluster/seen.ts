/** What the picture may claim of a run: only what was observed, and when. */
import type { RunState } from '../../shared/journal/fold';
import type { EtcdCluster } from '../../shared/model';
import { clock, dateTime } from '../../shared/report/wording';

/** An undo takes the cluster apart, so nothing that was seen or inferred before it began still holds. */
export function isOutdated({ passes, observedAt }: RunState): boolean {
  const pass = passes.at(-1);
  return pass?.kind === 'undo' && (observedAt ?? '') < pass.startedAt;
}

export function asUnseen(cluster: EtcdCluster): EtcdCluster {
  const members = cluster.members.map((member) => ({
    ...member,
    state: 'unknown' as const,
    isLeader: false,
    lag: null,
  }));
  return { ...cluster, members, quorum: 'unknown', votersUp: 0, brokenLinks: [] };
}

export function whenSeen(run: RunState, live: boolean): string {
  const { observedAt, clusters, assessment } = run;
  if (isOutdated(run)) return 'Not seen since the undo began';
  if (observedAt) return live ? `Live · last change at ${clock(observedAt)} UTC` : `Seen at ${dateTime(observedAt)}`;
  return clusters === assessment.clusters ? 'As diagnosed before the run' : 'Inferred from the steps';
}
