import { revisionsBetween } from '../queries/data-sources';
import { countOf, listOf } from '../words';
import type { RunState } from './fold';

/** What a run dropped of the main cluster's data, as measured on its members once they had stopped. */
export interface Loss {
  /** `revision` is null where no database could be read. */
  stopped: { host: string; revision: number | null }[];
  /** The revision of the copy that replaced them, before it was raised. Null if that is a cluster that went on serving. */
  kept: number | null;
  /** Null where it cannot be counted. */
  droppedRevisions: number | null;
}

export function lossOf({ plan, revisions, steps }: RunState): Loss | null {
  const measured = revisions.filter(({ cluster }) => cluster === 'main');
  const byHost = new Map(measured.filter(({ of }) => of === 'stopped').map(({ host, revision }) => [host, revision]));
  const hasReplacedData = [...steps.values()].some(
    ({ step: { action }, touched }) => touched && (action.kind === 'swap' || action.kind === 'set-aside-data'),
  );
  if (!plan.losesData || !hasReplacedData || byHost.size === 0) return null;
  const kept = measured.findLast(({ of }) => of === 'kept')?.revision ?? null;
  const known = [...byHost.values()].filter((revision) => revision !== null);
  return {
    stopped: [...byHost].sort().map(([host, revision]) => ({ host, revision })),
    kept,
    droppedRevisions: kept === null || known.length === 0 ? null : revisionsBetween(kept, Math.max(...known)),
  };
}

export function lossInWords({ stopped, kept, droppedRevisions }: Loss): string {
  const read = stopped.flatMap(({ host, revision }) => (revision === null ? [] : `${revision} on ${host}`));
  const unread = stopped.flatMap(({ host, revision }) => (revision === null ? host : []));
  return [
    droppedRevisions !== null &&
      `${countOf(droppedRevisions, 'revision')} dropped, counted from the members' databases.`,
    read.length > 0 && `When the members stopped, the data was at revision ${listOf(read)}.`,
    unread.length > 0 && `No database could be read on ${listOf(unread)}, so what was lost there is not known.`,
    kept !== null && `The copy that was kept was at revision ${kept}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
