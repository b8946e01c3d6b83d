import { toProblem } from '../../shared/errors';
import { UnreachableError } from '../ssh/types';
import { workOf } from '../steps';
import type { Pass } from './pass';
import type { Ending } from './runner';

/** The steps that began a change, the last first. */
function touchedSteps(pass: Pass): { id: string; optional: boolean; work: ReturnType<typeof workOf> }[] {
  return [...pass.state.steps.values()]
    .filter(({ touched }) => touched)
    .map(({ step }) => ({ ...step, work: workOf(pass.scopeOf(step)) }))
    .reverse();
}

/** Asked before the pass starts, so that a refusal leaves the run's outcome as it was. */
export async function whyNotUndo(pass: Pass): Promise<string | null> {
  const steps = touchedSteps(pass);
  if (steps.length === 0) return 'The run has changed nothing, or was undone already.';
  const blockers = await Promise.all(steps.map(async ({ work }) => work.undoBlocker?.()));
  return blockers.find(Boolean) ?? null;
}

export async function undoSteps(pass: Pass): Promise<Ending> {
  const { journal } = pass;
  const steps = touchedSteps(pass);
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
      const problem = { ...toProblem(error), message: pass.redact(toProblem(error).message) };
      const result = optional && error instanceof UnreachableError ? 'skipped' : 'failed';
      journal.append({ type: 'step-ended', step, result, reason: problem.message, advice: problem.advice });
      if (result === 'failed') return { outcome: 'failed', problem };
    }
  }
  return { outcome: 'recovered', problem: null };
}
