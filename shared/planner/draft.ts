import type { Use } from '../queries/certificates/uses';
import type { Assessment } from '../model/assessment';
import type { Choices } from '../model/choices';
import type { Decision, Plan, Step } from '../model/plan';
import type { Case } from './cases';

export type StepInput = Pick<Step, 'id' | 'host' | 'title' | 'why' | 'after' | 'action'> &
  Partial<Pick<Step, 'guards' | 'optional' | 'skip' | 'followUp' | 'undo' | 'diffs'>>;

/** Adds steps that wait for `after`, and returns the steps that whatever comes next must wait for. */
export type Phase = (draft: Draft, after: string[]) => string[];

const STRATEGIES: readonly Plan['strategy'][] = ['none', 'repair', 'rebuild', 'restore'];

/** A plan while it is being written. */
export class Draft {
  readonly plan: Plan = {
    id: '',
    strategy: 'none',
    title: 'Nothing to repair',
    steps: [],
    decisions: [],
    refusals: [],
    risks: [],
    losesData: false,
    sources: [],
    after: [],
    asideFolder: '',
    followUps: [],
  };
  /** One for each etcd cluster. */
  readonly cases: Case[] = [];
  /** The certificates that the plan renews. */
  readonly renewed: Use[] = [];
  private readonly acts: string[] = [];

  constructor(
    readonly assessment: Assessment,
    readonly choices: Choices,
  ) {}

  /** Adds a step that changes a host. Like `check`, it returns the `after` list for a step that follows it. */
  change(step: StepInput): string[] {
    return this.add({ undo: 'There is nothing to put back.', ...step, changes: true });
  }

  /** Adds a step that leaves the cluster as it is. */
  check(step: StepInput): string[] {
    return this.add({ undo: 'It leaves the cluster as it is.', ...step, changes: false });
  }

  private add(step: StepInput & Pick<Step, 'undo' | 'changes'>): string[] {
    const defaults = { guards: [], optional: false, skip: null, followUp: null, commands: [], diffs: [] };
    // The first step locks and checks the hosts, so nothing may run beside it.
    const after = step.after.length > 0 ? step.after : this.plan.steps.slice(0, 1).map(({ id }) => id);
    this.plan.steps.push({ ...defaults, ...step, after: [...new Set(after)] });
    return [step.id];
  }

  /** Names something that the plan does: "replace n3 with n4". The most destructive acts make its title. */
  act(strategy: Plan['strategy'], words: string): void {
    const rank = STRATEGIES.indexOf(strategy) - STRATEGIES.indexOf(this.plan.strategy);
    if (rank < 0) return;
    if (rank > 0) this.acts.length = 0;
    addOnce(this.acts, words);
    const title = this.acts.length > 2 ? 'repair the cluster' : this.acts.join(', ');
    Object.assign(this.plan, { strategy, title: title.charAt(0).toUpperCase() + title.slice(1) });
  }

  /** The main and the events cluster share their hosts, so one answer serves both. */
  ask(decision: Decision): void {
    const twin = this.plan.decisions.find((known) => known.kind === decision.kind && known.flag === decision.flag);
    if (twin) twin.optional &&= decision.optional;
    else this.plan.decisions.push(decision);
  }

  /** Asks for the operator's word that `what` may be dropped. */
  loseData(what: string): void {
    this.plan.losesData = true;
    this.risk(what);
    this.ask({
      kind: 'accept-data-loss',
      question: 'Go on, although data that exists will be dropped?',
      advice: `${what} The old data is set aside on its host, not deleted.`,
      flag: '--accept-data-loss',
      answered: this.choices.acceptDataLoss === true,
    });
  }

  refuse(reason: string): void {
    addOnce(this.plan.refusals, reason);
  }

  risk(text: string): void {
    addOnce(this.plan.risks, text);
  }
}

function addOnce(list: string[], item: string): void {
  if (!list.includes(item)) list.push(item);
}
