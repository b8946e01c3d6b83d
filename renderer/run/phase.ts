import type { Outcome } from '../../shared/journal/events';
import { isPassOpen, type RunState, type StepState } from '../../shared/journal/fold';
import type { Indicator } from '../components/Status';
import { stepIndicators } from '../components/indicators';

export type Phase =
  | { kind: 'running'; steps: StepState[] }
  /** Going step by step, before `step`. */
  | { kind: 'paused'; step: StepState }
  | { kind: 'failed'; step: StepState }
  /** The journal stops short, and nothing is running it here. */
  | { kind: 'interrupted' }
  | { kind: 'ended'; outcome: Outcome };

export function phaseOf(run: RunState, live: boolean): Phase {
  // A clean-up runs under the outcome of its recovery.
  if (run.outcome && !(live && isPassOpen(run))) return { kind: 'ended', outcome: run.outcome };
  if (!live) return { kind: 'interrupted' };
  const step = run.paused && run.steps.get(run.paused.step);
  if (step) return { kind: run.paused?.why === 'failed' ? 'failed' : 'paused', step };
  return { kind: 'running', steps: [...run.steps.values()].filter(({ status }) => status === 'running') };
}

export function indicatorOf({ status }: StepState, live: boolean): Indicator {
  return stepIndicators[status === 'running' && !live ? 'interrupted' : status];
}

export function touchedSteps(run: RunState): StepState[] {
  return [...run.steps.values()].filter(({ touched }) => touched);
}

export function hasEnded({ status }: StepState): boolean {
  return status === 'done' || status === 'unchanged' || status === 'skipped';
}
