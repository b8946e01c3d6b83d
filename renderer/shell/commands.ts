import { SAMPLE_RUN, type MenuAction } from '../../shared/api';
import { openDialog, openInventory, openRun, refresh, save, show, startOver } from '../state/actions';
import { planToApprove } from '../state/planning';
import { isRunning, useWizard } from '../state/store';

export function runMenuAction(action: MenuAction): void {
  const state = useWizard.getState();
  const leavesCluster = action === 'new-recovery' || action === 'open-inventory' || action === 'start-drill';
  if (leavesCluster && isRunning(state)) return useWizard.setState({ toast: 'Finish or stop the run first.' });
  switch (action) {
    case 'new-recovery':
      return startOver();
    case 'open-inventory':
      return openInventory({});
    case 'start-drill':
      return openDialog({ kind: 'drill' });
    case 'sample-run':
      return openRun(SAMPLE_RUN, 'run');
    case 'past-runs':
      return show({ screen: 'history' });
    case 'refresh':
      return refresh();
    case 'export':
      return exportWhatIsShown();
    case 'find':
      return focusSearch();
  }
}

function exportWhatIsShown(): void {
  const state = useWizard.getState();
  const { view, session } = state;
  const run = 'recorded' in view ? (view.recorded?.id ?? state.run?.run) : undefined;
  if (run) save({ document: 'report', run, format: 'html' });
  else if (view.screen === 'review' && planToApprove(state)) save({ document: 'runbook', format: 'md' });
  else if (session.assessment) save({ document: 'diagnosis', format: 'html' });
  else useWizard.setState({ toast: 'There is nothing to export yet.' });
}

function focusSearch(): void {
  const scope = document.querySelector('[role=dialog]') ?? document;
  scope.querySelector<HTMLInputElement>('input[type=search]')?.focus();
}

export function listenForShortcuts(): void {
  addEventListener('keydown', (event) => {
    const typing = event.target instanceof Element && event.target.matches('textarea, select, .input');
    if (event.key === '/' && !typing) {
      event.preventDefault();
      focusSearch();
    } else if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !document.querySelector('[role=dialog]')) {
      // It only moves the focus: no single key press starts a change.
      event.preventDefault();
      document.querySelector<HTMLElement>('main .button:is(.primary, .danger)')?.focus();
    }
  });
}
