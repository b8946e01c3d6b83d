import { refusal, RequorumError, type Problem } from '../../shared/errors';
import { hasTouched, type RunState } from '../../shared/journal/fold';
import { choicesNeeded, type Plan } from '../../shared/model';

/** Neither a resume nor an undo can follow. */
export class Superseded extends RequorumError {}

export function whyNotRun(plan: Plan, approvedId: string): Problem | null {
  const open = choicesNeeded(plan);
  if (plan.refusals.length > 0) return { kind: 'refused', message: plan.refusals.join(' '), advice: null };
  if (open.length > 0) {
    const message = `A choice is needed. ${open.map(({ question }) => question).join(' ')}`;
    return { kind: 'refused', message, advice: `Answer with ${open.map(({ flag }) => flag).join('; ')}.` };
  }
  if (plan.id === approvedId) return null;
  const message = `Plan ${approvedId} no longer fits the cluster and the choices, which now give plan ${plan.id}.`;
  return { kind: 'refused', message, advice: 'Review the new plan.' };
}

/** A run that ended before its first step holds a plan that nobody approved. */
export function refuseUnlessResumable({ run, steps, passes }: RunState): void {
  const neverBegan = passes[0]?.outcome && [...steps.values()].every(({ attempts }) => attempts.length === 0);
  if (neverBegan) throw refusal(`Run ${run} never began.`);
  if (passes.some(({ kind }) => kind === 'undo')) throw refusal(`Run ${run} was undone.`);
}

/** Only clean-up may follow a later run. The main steps would act on a cluster that is no longer there. */
export function refuseIfSuperseded(state: RunState, runsOnHosts: Iterable<string>): void {
  const later = [...runsOnHosts].find((id) => id > state.run);
  if (later && hasTouched(state)) throw new Superseded('refused', `A later run, ${later}, has worked on these hosts.`);
}
