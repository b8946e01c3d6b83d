import { toProblem } from '../../shared/errors';
import { UnreachableError } from '../ssh/types';
import { workOf } from '../steps';
import type { Ending } from './runner';
import type { Sitting } from './sitting';

/** The steps that began a change, the last first. */
function touchedSteps(sitting: Sitting): { id: string; optional: boolean; work: ReturnType<typeof workOf> }[] {
  return [...sitting.state.steps.values()]
    .filter(({ touched }) => touched)
    .map(({ step }) => ({ ...step, work: workOf(sitting.scopeOf(step)) }))
    .reverse();
}

/** Asked before the sitting starts, so that a refusal leaves the run's outcome as it was. */
export async function whyNotUndo(sitting: Sitting): Promise<string | null> {
  const steps = touchedSteps(sitting);
  if (steps.length === 0) return 'The run has changed nothing, or was undone already.';
  const blockers = await Promise.all(steps.map(async ({ work }) => work.undoBlocker?.()));
  return blockers.find(Boolean) ?? null;
}

export async function undoSteps(sitting: Sitting): Promise<Ending> {
  const { journal } = sitting;
  const steps = touchedSteps(sitting);
  await journal.sync();
  try {
    for (const { work } of steps) await work.beginUndo?.();
  } catch (error) {
    return { outcome: 'failed', problem: toProblem(error) };
  }
  for (const { id: step, optional, work } of steps) {
    journal.append({ type: 'step-started', step });
    await journal.sync();
    try {
      await work.undo?.();
      journal.append({ type: 'step-ended', step, result: 'done', reason: null, advice: null });
    } catch (error) {
      const problem = { ...toProblem(error), message: sitting.redact(toProblem(error).message) };
      const result = optional && error instanceof UnreachableError ? 'skipped' : 'failed';
      journal.append({ type: 'step-ended', step, result, reason: problem.message, advice: problem.advice });
      if (result === 'failed') return { outcome: 'failed', problem };
    }
  }
  return { outcome: 'recovered', problem: null };
}
