import { toProblem } from '../../shared/errors';
import { canRun, type Choices, type Plan } from '../../shared/model';
import { api } from '../api';
import { preselect, withoutOutdatedConsent } from './answers';
import { useWizard, type Draft, type Wizard } from './store';

const { getState, setState } = useWizard;

function updateDraft(change: Partial<Draft>): void {
  setState(({ draft }) => ({ draft: { ...draft, ...change } }));
}

export function choose(change: Partial<Choices>): void {
  updateDraft({ choices: { ...getState().draft.choices, ...change }, status: { kind: 'stale' } });
}

export function clearChoices(): void {
  updateDraft({ choices: { gone: [] }, status: { kind: 'stale' } });
}

/** The plan, if it is up to date and there is something to approve. */
export function planToApprove({ draft: { plan, status }, session }: Wizard): Plan | null {
  const current = status.kind === 'ready' && session.assessment !== null;
  return current && plan && canRun(plan) && plan.steps.length > 0 ? plan : null;
}

function needsPlan({ draft, session, view, linkProblem }: Wizard): boolean {
  const onPlanningScreen = view.screen === 'diagnose' || view.screen === 'choose' || view.screen === 'review';
  return draft.status.kind === 'stale' && onPlanningScreen && !!session.assessment && !session.activity && !linkProblem;
}

/** Plans again whenever the answers or the diagnosis change. One at a time, so the last plan made is the one shown. */
export function keepPlanCurrent(): void {
  let busy = false;
  const check = (): void => {
    if (busy || !needsPlan(getState())) return;
    busy = true;
    void replan().finally(() => {
      busy = false;
      check();
    });
  };
  useWizard.subscribe(check);
}

async function replan(): Promise<void> {
  const { draft, session } = getState();
  const overtaken = (): boolean => getState().draft.status.kind !== 'planning';
  updateDraft({ status: { kind: 'planning' } });
  try {
    const plan = await api.plan(draft.choices);
    if (overtaken()) return;
    const marked = !draft.plan && session.inventory ? preselect(plan, session.inventory) : [];
    const choices = marked.length > 0 ? { gone: marked } : withoutOutdatedConsent(draft.choices, draft.plan, plan);
    updateDraft({ plan, choices, status: { kind: choices === draft.choices ? 'ready' : 'stale' } });
  } catch (error) {
    if (!overtaken()) updateDraft({ status: { kind: 'failed', problem: toProblem(error) } });
  }
}
