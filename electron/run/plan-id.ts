import { createHash } from 'node:crypto';
import type { RunState } from '../../shared/journal/fold';
import { canRun, type Action, type Assessment, type Choices, type Plan } from '../../shared/model';
import { planRecovery } from '../../shared/planner/plan';
import { ASIDE_ROOT } from '../host';
import { workOf } from '../steps';
import type { Scope } from '../steps/work';

/** Facts from a journal may have their keys in another order than fresh ones. */
function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A plan is the same for a colleague who reaches the hosts as another user, or by another route. */
function withoutLogins(action: Action): object {
  return 'intent' in action ? { ...action, intent: { ...action.intent, hosts: [] } } : action;
}

/** What was approved is what runs: the id covers the clusters, their members, the data source and the steps. */
function planId({ clusters }: Assessment, plan: Plan): string {
  const covered = [
    clusters.map(({ id, members }) => [id, members.map((m) => [m.id, m.peerUrls, m.isLearner])]),
    plan.sources.filter(({ chosen }) => chosen).map(({ place, lastEntry }) => [place, lastEntry]),
    plan.steps.map(({ id, host, after, action, guards, skip }) => [
      id,
      host,
      after,
      withoutLogins(action),
      guards,
      skip !== null,
    ]),
  ];
  return createHash('sha256').update(JSON.stringify(covered, sortKeys)).digest('hex').slice(0, 12);
}

/** Whether the hosts as they are now lead to the same plan as the facts that were approved. */
export function isSamePlan({ assessment, choices }: RunState, now: Assessment, again: Plan): boolean {
  return canRun(again) && planId(now, again) === planId(assessment, planRecovery(assessment, choices));
}

/** The plan with its id, and with each step's commands and diffs, which come from the code that will run them. */
export function makePlan(assessment: Assessment, choices: Choices, run: string): Plan {
  const plan = planRecovery(assessment, choices);
  Object.assign(plan, { id: planId(assessment, plan), asideFolder: `${ASIDE_ROOT}/${run}` });
  for (const step of plan.steps) {
    const { commands, diffs = [] } = workOf({ step, plan, assessment } as Scope);
    Object.assign(step, { commands: commands.map(({ body }) => body), diffs: [...step.diffs, ...diffs] });
  }
  return plan;
}
