/** Taking one of the ways on from a run. */
import type { Gone, Move } from '../../shared/journal/events';
import type { RunState } from '../../shared/journal/fold';
import { api } from '../api';
import { attempt, openDialog, readRun, show, startRun } from './actions';
import { blankDraft, isRunning, useWizard, type Wizard } from './store';

const { getState, setState } = useWizard;

/** Why this run could not be resumed or undone just now. Its moves are newer than those in the journal. */
export function isRefused({ session }: Wizard, run: string): boolean {
  return session.movesFor === run && session.moves !== null;
}

export function useMoves(run: string, stored: Move[]): Move[] {
  return useWizard((state) => (isRefused(state, run) ? state.session.moves : null)) ?? stored;
}

/** A resume and an undo ask first. A plan changes nothing yet. */
export function takeMove(id: string, { kind, gone, confirmOff, acceptDataLoss }: Move): void {
  if (kind === 'plan') return planAnew(id);
  const without = gone?.length ? { gone, confirmOff, acceptDataLoss } : undefined;
  attempt(async () => {
    const run = ownRun(id) ?? (await readRun(id));
    openDialog(kind === 'undo' ? { kind, run, without } : { kind, run });
  });
}

export function resume(run: RunState, stepByStep: boolean): void {
  showStanding(run);
  startRun(stepByStep, (pace) => api.resume(run.run, pace));
}

export function undo(run: RunState, without?: Gone): void {
  startRun(false, async () => {
    await endPause(run.run);
    showStanding(ownRun(run.run) ?? run);
    await api.undo(run.run, without);
  });
}

function planAnew(run: string): void {
  setState({ starting: true });
  attempt(async () => {
    await endPause(run).finally(() => setState({ starting: false }));
    setState({ draft: blankDraft, replanning: run });
    show({ screen: 'connect' });
    await api.reconnect(run);
    await api.diagnose();
  });
}

function ownRun(id: string): RunState | null {
  const { run } = getState();
  return run?.run === id ? run : null;
}

/** If the pass is refused, no event will lead to the Run screen, and that is where the refusal belongs. */
function showStanding(run: RunState): void {
  show({ screen: 'run', recorded: { id: run.run, run } });
}

/** A run that waits at a failed step still holds the hosts. */
async function endPause(run: string): Promise<void> {
  if (!isRunning(getState()) || !ownRun(run)) return;
  await api.command({ kind: 'stop' });
  while (isRunning(getState())) await nextChange();
}

function nextChange(): Promise<void> {
  return new Promise((resolve) => {
    const unsubscribe = useWizard.subscribe(() => {
      unsubscribe();
      resolve();
    });
  });
}
