import type { SittingKind } from '../journal/events';
import type { Attempt, RunState } from '../journal/fold';
import type { Step } from '../model/plan';
import { formatDuration } from '../words';
import { observedAt } from './diagnosis';
import { group, type Block, type Status } from './document';
import { OUTCOMES, STEP_STATUSES, between, clock, dateTime } from './wording';

const SITTINGS: Record<SittingKind, string> = { recover: 'Run', resume: 'Resumed', undo: 'Undo' };

/** The time without a working etcd, as far as the run saw it. It began at some time before `from`. */
export interface Outage {
  from: string;
  /** Null while it lasts. */
  to: string | null;
}

export function outageOf({ assessment, createdAt, serviceRestoredAt }: RunState): Outage | null {
  if (!assessment.clusters.some(({ key, quorum }) => key === 'main' && quorum === 'lost')) return null;
  return { from: observedAt(assessment) ?? createdAt, to: serviceRestoredAt };
}

export interface TimedAttempt extends Attempt {
  step: Step;
  label: string;
  /** Its end, or else the last sign of life. */
  lastSeenAt: string;
  status: Status;
}

/** Every attempt at every step, in the order in which they began. */
export function attemptsOf(state: RunState): TimedAttempt[] {
  const attempts = [...state.steps.values()].flatMap(({ step, status, attempts }) =>
    attempts.map((attempt, index): TimedAttempt => {
      const label = index && attempt.sitting !== 'undo' ? `${step.title} (attempt ${index + 1})` : step.title;
      const running = status === 'running' && attempt === attempts.at(-1);
      const lastSign = running ? state.updatedAt : (attempt.log.at(-1)?.at ?? attempt.startedAt);
      const result = attempt.result ?? (running ? 'running' : 'interrupted');
      return { ...attempt, step, label, lastSeenAt: attempt.endedAt ?? lastSign, status: STEP_STATUSES[result] };
    }),
  );
  return attempts.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}

export function took({ startedAt, lastSeenAt }: TimedAttempt): string {
  return formatDuration(between(startedAt, lastSeenAt));
}

/** One chart for each sitting, so that a resume on the next day does not squeeze the run into a sliver. */
export function timelineBlocks(state: RunState, attempts: TimedAttempt[]): Block[] {
  const outage = outageOf(state);
  return state.sittings.flatMap(({ kind, startedAt: start, endedAt, outcome }, index) => {
    const next = state.sittings[index + 1]?.startedAt;
    const own = attempts.filter(({ startedAt }) => startedAt >= start && (!next || startedAt < next));
    if (!own.length) return [];
    const end = endedAt ?? own.reduce((latest, { lastSeenAt }) => (lastSeenAt > latest ? lastSeenAt : latest), start);
    const length = Math.max(1, between(start, end));
    const place = (at: string): number => Math.min(1, between(start, at) / length);
    const down = outage && (!outage.to || outage.to > start);
    const label = outage?.to && outage.to <= end ? `Outage, until ${clock(outage.to)}` : 'Outage, not over';
    const chart: Block = {
      type: 'timeline',
      ticks: ['0 s', formatDuration(length / 2), formatDuration(length)],
      outage: down ? { label, from: 0, to: place(outage.to ?? end) } : null,
      rows: own.map((attempt) => ({
        label: attempt.label,
        result: attempt.status,
        took: took(attempt),
        from: place(attempt.startedAt),
        to: place(attempt.lastSeenAt),
      })),
    };
    // The outcomes speak of a recovery, and would misname an undo.
    const ending = kind === 'undo' ? '' : OUTCOMES[outcome ?? 'unfinished'];
    return [group([`${SITTINGS[kind]}, ${dateTime(start)} `, ending], [chart])];
  });
}
