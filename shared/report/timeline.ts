import type { PassKind } from '../journal/events';
import { isUndoing, type Attempt, type RunState } from '../journal/fold';
import type { Step } from '../model';
import { formatDuration, stepLabel } from '../words';
import { group, type Block, type Status } from './document';
import { outageOf } from './outage';
import { between, clock, dateTime, OUTCOMES, STEP_STATUSES } from './wording';

const PASSES: Record<PassKind, string> = { recover: 'Run', resume: 'Resumed', undo: 'Undo' };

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
      const label = stepLabel(step) + (index && attempt.pass !== 'undo' ? ` (attempt ${index + 1})` : '');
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

/** One chart for each pass, so that a resume on the next day does not squeeze the run into a sliver. */
export function timelineBlocks(state: RunState): Block[] {
  const attempts = attemptsOf(state);
  const outage = outageOf(state);
  return state.passes.flatMap(({ kind, startedAt: start, endedAt, outcome }, index) => {
    const next = state.passes[index + 1]?.startedAt;
    const own = attempts.filter(({ startedAt }) => startedAt >= start && (!next || startedAt < next));
    if (!own.length) return [];
    const end = endedAt ?? own.reduce((latest, { lastSeenAt }) => (lastSeenAt > latest ? lastSeenAt : latest), start);
    const length = Math.max(1, between(start, end));
    const place = (at: string): number => Math.min(1, between(start, at) / length);
    const down = outage && outage.from <= end && (!outage.to || outage.to > start);
    const label =
      outage?.to && outage.to <= end
        ? `Outage, until ${clock(outage.to)}${outage.endedAfter ? ' at the latest' : ''}`
        : 'Outage, not over';
    const chart: Block = {
      type: 'timeline',
      ticks: ['0 s', formatDuration(length / 2), formatDuration(length)],
      outage: down ? { label, from: place(outage.from), to: place(outage.to ?? end) } : null,
      rows: own.map((attempt) => ({
        label: attempt.label,
        result: attempt.status,
        took: took(attempt),
        from: place(attempt.startedAt),
        to: place(attempt.lastSeenAt),
      })),
    };
    // The outcomes speak of a recovery that stands. They would misname a clean-up, an undo, and what that took back.
    const isCleanUp = kind === 'resume' && state.passes.slice(0, index).some((pass) => pass.outcome === 'recovered');
    const isMisnamed = kind === 'undo' || isCleanUp || (isUndoing(state) && outcome === 'recovered');
    const ending = isMisnamed ? '' : OUTCOMES[outcome ?? 'unfinished'];
    return [group([`${isCleanUp ? 'Clean-up' : PASSES[kind]}, ${dateTime(start)} `, ending], [chart])];
  });
}
