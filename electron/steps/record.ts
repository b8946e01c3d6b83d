import { setTimeout as sleep } from 'node:timers/promises';
import type { Intent, RunRecord } from '../../shared/model';
import { fileNameOf } from '../../shared/paths';
import { latestRecord } from '../../shared/queries/record';
import { makeFolder, RECORD_FILE, sh, type Script } from '../host';
import type { Executor, Scope } from './work';

/** A run's writes of its record, in order. Each outranks those before it, and those of all earlier runs. */
const WRITES = ['opened', 'closed', 'reopened', 'undone'] as const;
/** A host that is not needed may be dying, and must not hold the run up. */
const PATIENCE_MS = 2000;

/** The run's folder tells an earlier run's `resume` that it has been taken over. */
const writeScript = ({ plan }: Scope): Script => sh`
  ${makeFolder(plan.asideFolder)}
  (umask 077; cat >${RECORD_FILE}.new); sync ${RECORD_FILE}.new; mv ${RECORD_FILE}.new ${RECORD_FILE}`;

/** Resolves once all of `needed`, and at least one host, have it. */
async function write(
  scope: Scope,
  which: (typeof WRITES)[number],
  intent: Intent,
  hosts: string[],
  needed: string[] = [],
): Promise<void> {
  const { assessment, plan, operator } = scope;
  const earlier = latestRecord(assessment);
  const serial = (Math.floor((earlier?.serial ?? 0) / WRITES.length) + 1) * WRITES.length + WRITES.indexOf(which);
  const isOpen = which === 'opened' || which === 'reopened';
  const own = {
    version: 1,
    isOpen,
    run: fileNameOf(plan.asideFolder),
    operator,
    at: new Date().toISOString(),
    intent,
  } as const;
  const record: RunRecord = {
    ...(which === 'undone' ? (earlier ?? { ...own, intent: { ...intent, former: [] } }) : own),
    serial,
  };
  const writes = hosts.map((host) => scope.run(host, writeScript(scope), { stdin: JSON.stringify(record) }));
  const settled = Promise.allSettled(writes);
  await Promise.all(writes.filter((_, at) => needed.includes(hosts[at] ?? '')));
  await Promise.any(writes).catch(() => writes[0]);
  await Promise.race([settled, sleep(PATIENCE_MS, null, { ref: false })]);
}

export const openRecord: Executor<'open-record'> = ({ hosts, needed, intent }, scope) => ({
  commands: [writeScript(scope)],
  apply: () => write(scope, 'opened', intent, hosts, needed),
  beginUndo: () => write(scope, 'reopened', intent, hosts),
  undo: () => write(scope, 'undone', intent, hosts),
});

export const closeRecord: Executor<'close-record'> = ({ hosts, intent }, scope) => ({
  commands: [writeScript(scope)],
  apply: () => write(scope, 'closed', intent, hosts),
});
