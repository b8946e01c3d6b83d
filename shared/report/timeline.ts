import type { PassKind } from '../journal/events';
import type { Attempt, RunState } from '../journal/fold';
import type { Step } from '../model';
import { formatDuration, stepLabel } from '../words';
import { observedAt } from './diagnosis';
import { group, type Block, type Status } from './document';
import { between, clock, dateTime, OUTCOMES, STEP_STATUSES } from './wording';

const PASSES: Record<PassKind, string> = { recover: 'Run', resume: 'Resumed', undo: 'Undo' };

/** The time in which etcd accepted no write, as far as the run saw it. */
interface Outage {
  from: string;
  /** Null while it lasts. */
  to: string | null;
  /** `diagnosis`: it was found under way, so it began earlier. `run`: a serving cluster was stopped. */
  since: 'diagnosis' | 'run';
}

export function outageOf({ assessment, createdAt, serviceRestoredAt: to, plan, steps }: RunState): Outage | null {
  const main = assessment.clusters.find(({ key }) => key === 'main');
  if (main?.quorum === 'lost' || (to && main?.quorum !== 'held')) {
    return { from: observedAt(assessment) ?? createdAt, to, since: 'diagnosis' };
  }
  if (plan.strategy !== 'restore') return null;
  const stops = [...steps.values()].flatMap(({ step: { action }, attempts: [first] }) => {
    const began = first && first.result !== 'skipped';
    return began && action.kind === 'stop' && action.member.cluster === 'main' ? [first.startedAt] : [];
  });
  const [from] = stops.sort();
  return from ? { from, to, since: 'run' } : null;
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
    const label = outage?.to && outage.to <= end ? `Outage, until ${clock(outage.to)}` : 'Outage, not over';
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
    // The outcomes speak of a recovery, and would misname an undo.
    const ending = kind === 'undo' ? '' : OUTCOMES[outcome ?? 'unfinished'];
    return [group([`${PASSES[kind]}, ${dateTime(start)} `, ending], [chart])];
  });
}
