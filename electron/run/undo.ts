import { toProblem } from '../../shared/errors';
import type { StepResult } from '../../shared/journal/events';
import type { RunState } from '../../shared/journal/fold';
import type { FollowUp, Step } from '../../shared/model';
import { UnreachableError } from '../ssh/types';
import { workOf } from '../steps';
import type { Scope } from '../steps/work';
import { mayServeNewData } from './gone';
import type { Ending, Pass } from './pass';

/** The steps that began a change, the last first. */
function touchedSteps({ steps }: RunState): Step[] {
  return [...steps.values()].flatMap(({ step, touched }) => (touched ? step : [])).reverse();
}

/** Asked before the pass starts, so that a refusal leaves the run's outcome as it was. */
export async function whyNotUndo(state: RunState, scopeOf: (step: Step) => Scope): Promise<string | null> {
  const steps = touchedSteps(state);
  if (steps.length === 0) return 'The run has changed nothing, or was undone already.';
  const blockers = await Promise.all(steps.map(async (step) => workOf(scopeOf(step)).undoBlocker?.()));
  return blockers.find(Boolean) ?? null;
}

function followUpFor(state: RunState, host: string): FollowUp {
  const urgent = mayServeNewData(state, host);
  const text = urgent
    ? `Keep ${host} off or isolated: its etcd would start on the data that was undone. If it returns, undo again.`
    : `${host} still has the run's changes. If it returns, undo again.`;
  return {
    host,
    text: `${text} After a later run, make a new plan instead.`,
    command: `requorum undo ${state.run}`,
    urgent,
  };
}

export async function undoSteps(pass: Pass): Promise<Ending> {
  const { journal, state, gone } = pass;
  const steps = touchedSteps(state).map((step) => ({ step, work: workOf(pass.scopeOf(step)) }));
  const told = new Set<string>();
  const end = ({ id }: Step, result: StepResult, reason: string | null = null, advice: string | null = null): void =>
    journal.append({ type: 'step-ended', step: id, result, reason, advice });
  const skip = (step: Step, host: string, reason: string): void => {
    if (!told.has(host)) journal.append({ type: 'follow-up', step: step.id, followUp: followUpFor(state, host) });
    told.add(host);
    end(step, 'skipped', reason);
  };

  try {
    await journal.sync();
    for (const { work } of steps) await work.beginUndo?.();
  } catch (error) {
    const problem = toProblem(error);
    return { outcome: 'failed', problem: { ...problem, message: pass.redact(problem.message) } };
  }
  for (const { step, work } of steps) {
    journal.append({ type: 'step-started', step: step.id });
    try {
      await journal.sync();
      await work.undo?.();
      end(step, 'done');
    } catch (error) {
      const problem = { ...toProblem(error), message: pass.redact(toProblem(error).message) };
      if (error instanceof UnreachableError && (step.optional || gone.includes(error.host))) {
        skip(step, error.host, problem.message);
        continue;
      }
      end(step, 'failed', problem.message, problem.advice);
      return { outcome: 'failed', problem };
    }
  }
  return { outcome: 'recovered', problem: null };
}
