import { RequorumError, toProblem, type Problem } from '../../shared/errors';
import type { StepResult } from '../../shared/journal/events';
import { hasTouched, stepsLeft } from '../../shared/journal/fold';
import type { RunCommand, Step } from '../../shared/model';
import { UnreachableError } from '../ssh/types';
import { workOf } from '../steps';
import { enforce } from '../steps/guards';
import { Obstacle } from '../steps/work';
import { movesAfter } from './ending';
import type { Pace } from './engine';
import type { Ending, Pass } from './pass';

/** Runs each step once those before it have ended. Resuming is the same pass, over what is not done yet. */
export class Runner {
  private readonly steps: Step[];
  private readonly waiting: Set<Step>;
  private readonly ended: Set<string>;
  private readonly running = new Set<Step>();
  private readonly failed = new Map<Step, { problem: Problem; wouldRepeat: boolean }>();
  private stepByStep: boolean;
  private mayStartOne = false;
  private stopping = false;
  private changed = false;
  private wake = (): void => {};

  constructor(
    private readonly pass: Pass,
    private readonly pace: Pace,
  ) {
    const { state } = pass;
    // A clean-up neither checks nor proves the cluster, which may have moved on since.
    this.steps = state.cleanUp ? stepsLeft(state).map(({ step }) => step) : state.plan.steps;
    this.waiting = new Set(this.steps);
    this.ended = new Set(state.plan.steps.filter((step) => !this.waiting.has(step)).map(({ id }) => id));
    this.stepByStep = pace.stepByStep;
  }

  async run(): Promise<Ending> {
    for (;;) {
      this.stopping ||= Boolean(this.pass.journal.failure);
      const next = this.startReadySteps();
      if (this.running.size === 0) {
        const [failed] = this.failed.keys();
        const mayPause = this.pace.pauseOnFailure && hasTouched(this.pass.state);
        if (this.stopping || (failed ? !mayPause : !next)) return this.ending();
        const step = (failed ?? next)?.id ?? '';
        if (this.pass.state.paused?.step !== step) {
          const { moves } = failed ? await movesAfter(this.pass, this.ending()) : {};
          // A command may have come while the hosts were asked.
          if (this.stopping || (failed && !this.failed.has(failed))) continue;
          this.pass.journal.append({ type: 'paused', step, why: failed ? 'failed' : 'next', ...(moves && { moves }) });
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
    const { steps } = this.pass.state;
    const again = this.steps.filter((step) => this.waiting.has(step) || steps.get(step.id)?.status !== 'skipped');
    for (const collection of [this.waiting, this.failed]) collection.clear();
    for (const step of again) {
      this.waiting.add(step);
      this.ended.delete(step.id);
    }
  }

  /** Returns the step that waits for the operator's word, if one does. */
  private startReadySteps(): Step | undefined {
    // After a plain failure, steps that do not depend on it go on: they may be the ones that end the outage.
    const refused = [...this.failed.values()].some(({ problem }) => problem.kind === 'refused');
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
    const { status, touched, attempts = [] } = state.steps.get(step.id) ?? {};
    const wasCutOff = status !== 'done' && (touched || attempts.some(({ result }) => result === null));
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
      const finish = async (unchanged: string | null): Promise<void> => {
        if (!wasCutOff) return this.end(step, unchanged ? 'unchanged' : 'done', unchanged);
        if (step.changes) await this.pass.findBackups(step);
        this.end(step, 'done', unchanged && 'An earlier attempt had done it.');
      };
      if (await work.isDone?.()) return await finish('It was done already.');
      // A host that is away must not be recorded as changed.
      if (step.optional && step.host && 'host' in step.action) await this.pass.lock.reach(step.host);
      if (state.cleanUp) await work.preflight?.();
      await guarded;
      for (const guard of step.guards) scope.info(`Checked: ${guard.text}`);
      if (step.changes) {
        this.changed = true;
        journal.append({ type: 'step-changing', step: step.id });
        await journal.sync();
      }
      await finish((await work.apply()) ? 'There was nothing to change.' : null);
    } catch (error) {
      const problem = { ...toProblem(error), message: this.pass.redact(toProblem(error).message) };
      if (step.optional && error instanceof UnreachableError && error.host === step.host) {
        return this.end(step, 'skipped', `It is unreachable. ${problem.message}`);
      }
      const wouldRepeat = problem.kind === 'refused' && !(error instanceof Obstacle);
      this.failed.set(step, { problem: step.optional ? { ...problem, kind: 'failed' } : problem, wouldRepeat });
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
    const [, failure] = failures.find(([step]) => !step.optional || this.pass.state.cleanUp) ?? [];
    if (failure) {
      const nothingChanged = !hasTouched(this.pass.state) || (!this.changed && failure.problem.kind === 'refused');
      return { outcome: nothingChanged ? 'refused' : 'failed', ...failure };
    }
    if (this.waiting.size > 0) {
      const stopped = { kind: 'refused', message: 'The operator stopped the run.', advice: null } as const;
      return { outcome: hasTouched(this.pass.state) ? 'partial' : 'refused', problem: stopped };
    }
    const isWhole = failures.length === 0 && !this.pass.state.plan.incomplete;
    return { outcome: isWhole ? 'recovered' : 'partial', problem: null, ...failures[0]?.[1] };
  }
}
