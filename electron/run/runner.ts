import { refusal, RequorumError, toProblem, type Problem } from '../../shared/errors';
import type { Outcome, StepResult } from '../../shared/journal/events';
import { hasTouched } from '../../shared/journal/fold';
import type { RunCommand, Step } from '../../shared/model';
import { UnreachableError } from '../ssh/types';
import { workOf } from '../steps';
import { enforce } from '../steps/guards';
import type { Pace } from './engine';
import type { Pass } from './pass';

export interface Ending {
  outcome: Outcome;
  problem: Problem | null;
}

/** Runs each step once those before it have ended. Resuming is the same pass, over what is not done yet. */
export class Runner {
  private readonly waiting: Set<Step>;
  private readonly ended = new Set<string>();
  private readonly running = new Set<Step>();
  private readonly failed = new Map<Step, Problem>();
  private stepByStep: boolean;
  private mayStartOne = false;
  private stopping = false;
  private changed = false;
  private wake = (): void => {};

  constructor(
    private readonly pass: Pass,
    private readonly pace: Pace,
  ) {
    this.waiting = new Set(pass.state.plan.steps);
    this.stepByStep = pace.stepByStep;
  }

  async run(): Promise<Ending> {
    for (;;) {
      const next = this.startReadySteps();
      if (this.running.size === 0) {
        const [failed] = this.failed.keys();
        const mayPause = this.pace.pauseOnFailure && hasTouched(this.pass.state);
        if (this.stopping || (failed ? !mayPause : !next)) return this.ending();
        const step = (failed ?? next)?.id ?? '';
        if (this.pass.state.paused?.step !== step) {
          this.pass.journal.append({ type: 'paused', step, why: failed ? 'failed' : 'next' });
        }
      }
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  command(command: Exclude<RunCommand, { kind: 'note' }>): void {
    if (command.kind === 'stop') this.stopping = true;
    if (command.kind === 'skip') this.skip(command.step, command.reason);
    if (command.kind === 'continue') {
      const { paused } = this.pass.state;
      if (command.step && command.step !== paused?.step) return;
      if (!command.step && paused) {
        // It was sent before the operator saw this pause, so it may only slow the run down.
        this.stepByStep ||= command.stepByStep;
        return;
      }
      this.stepByStep = command.stepByStep;
      this.mayStartOne = paused !== null;
      if (paused?.why === 'failed') this.retry();
    }
    if (this.pass.state.paused) this.pass.journal.append({ type: 'continued' });
    this.wake();
  }

  private skip(id: string, reason: string): void {
    const step = [...this.waiting, ...this.failed.keys()].find((candidate) => candidate.id === id);
    if (!step?.optional) throw new RequorumError('refused', 'Only an optional step that is not done can be skipped.');
    this.waiting.delete(step);
    this.failed.delete(step);
    this.pass.journal.append({ type: 'step-started', step: id });
    this.end(step, 'skipped', `The operator skipped it: ${reason}`);
  }

  /** The pause may have been long, so a retry starts over as a resume does: from the check, past all that is done. */
  private retry(): void {
    const { plan, steps } = this.pass.state;
    const again = plan.steps.filter((step) => this.waiting.has(step) || steps.get(step.id)?.status !== 'skipped');
    for (const collection of [this.waiting, this.failed]) collection.clear();
    for (const step of again) {
      this.waiting.add(step);
      this.ended.delete(step.id);
    }
  }

  /** Returns the step that waits for the operator's word, if one does. */
  private startReadySteps(): Step | undefined {
    // After a plain failure, steps that do not depend on it go on: they may be the ones that end the outage.
    const refused = [...this.failed.values()].some(({ kind }) => kind === 'refused');
    if (this.stopping || refused || (this.failed.size > 0 && !hasTouched(this.pass.state))) return undefined;
    // The plan lists each step after those that it waits for, so one pass is enough.
    for (const step of this.waiting) {
      if (!step.after.every((id) => this.ended.has(id))) continue;
      if (this.isDoneAlready(step)) {
        this.ended.add(step.id);
      } else {
        if (this.stepByStep && (this.running.size > 0 || !this.mayStartOne)) return step;
        // The check that a retry repeats is not the step that the operator asked for.
        this.mayStartOne &&= step.action.kind === 'check' && this.pass.state.steps.get(step.id)?.status === 'done';
        this.running.add(step);
        void this.perform(step).finally(() => this.running.delete(step) && this.wake());
      }
      this.waiting.delete(step);
    }
    return undefined;
  }

  private isDoneAlready(step: Step): boolean {
    const status = this.pass.state.steps.get(step.id)?.status;
    return (status === 'done' || status === 'unchanged') && !workOf(this.pass.scopeOf(step)).everyPass;
  }

  private async perform(step: Step): Promise<void> {
    const { journal, state } = this.pass;
    journal.append({ type: 'step-started', step: step.id });
    // A resumed run tries a host that was out of reach. Other reasons to skip still stand.
    const isRetry = state.passes.length > 1 && step.optional && step.followUp !== null;
    if (step.skip && !isRetry) return this.end(step, 'skipped', step.skip);
    try {
      const scope = this.pass.scopeOf(step);
      const work = workOf(scope);
      // Both only read, so they go side by side. A guard need not hold for work that is done.
      const guarded = Promise.all(step.guards.map((guard) => enforce(guard, scope)));
      guarded.catch(() => {});
      if (await work.isDone?.()) return this.end(step, 'unchanged', 'It was done already.');
      await guarded;
      for (const guard of step.guards) scope.info(`Checked: ${guard.text}`);
      if (step.changes) {
        this.changed = true;
        journal.append({ type: 'step-changing', step: step.id });
        await journal.sync();
      }
      const result = await work.apply();
      this.end(step, result ?? 'done', result ? 'There was nothing to change.' : null);
    } catch (error) {
      const problem = { ...toProblem(error), message: this.pass.redact(toProblem(error).message) };
      if (step.optional && error instanceof UnreachableError && error.host === step.host) {
        return this.end(step, 'skipped', `It is unreachable. ${problem.message}`);
      }
      this.failed.set(step, step.optional ? { ...problem, kind: 'failed' } : problem);
      this.end(step, 'failed', problem.message, problem.advice);
    }
  }

  private end(step: Step, result: StepResult, reason: string | null, advice: string | null = null): void {
    this.pass.journal.append({ type: 'step-ended', step: step.id, result, reason, advice });
    // With no operator to ask, the run goes on past an optional step that failed.
    if (result !== 'failed' || (step.optional && !this.pace.pauseOnFailure)) this.ended.add(step.id);
  }

  private ending(): Ending {
    const failures = [...this.failed];
    const [, problem] = failures.find(([step]) => !step.optional) ?? [];
    if (problem) {
      const nothingChanged = !hasTouched(this.pass.state) || (!this.changed && problem.kind === 'refused');
      return { outcome: nothingChanged ? 'refused' : 'failed', problem };
    }
    if (this.waiting.size > 0) {
      const stopped = toProblem(refusal('The operator stopped the run.', 'Resume it to go on.'));
      return { outcome: hasTouched(this.pass.state) ? 'partial' : 'refused', problem: stopped };
    }
    const isWhole = failures.length === 0 && !this.pass.state.plan.incomplete;
    return { outcome: isWhole ? 'recovered' : 'partial', problem: failures[0]?.[1] ?? null };
  }
}
