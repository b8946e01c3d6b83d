import { Activity, Check, History, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { Button } from '../components/Button';
import { MenuButton } from '../components/MenuButton';
import { goBack, refresh, show } from '../state/actions';
import { planToApprove } from '../state/planning';
import { isRunning, recordedIn, shownRun, useWizard, type Wizard } from '../state/store';
import { themes, useTheme } from './theme';

const stages = ['connect', 'diagnose', 'choose', 'review', 'run', 'report'] as const;
type Stage = (typeof stages)[number];

function canVisit(stage: Stage, state: Wizard): boolean {
  const { session, view } = state;
  if (stage === 'run' || stage === 'report') return state.run !== null || 'recorded' in view;
  if (isRunning(state)) return false;
  if (stage === 'connect') return true;
  if (recordedIn(view)) return false;
  if (stage === 'diagnose') return session.inventory !== null;
  return stage === 'choose' ? session.assessment !== null : planToApprove(state) !== null;
}

function visit(stage: Stage): void {
  const { view, session } = useWizard.getState();
  if (stage === 'run' || stage === 'report') show({ screen: stage, recorded: recordedIn(view) });
  else if (stage === 'diagnose' && !session.assessment && !session.activity) refresh();
  else show({ screen: stage });
}

export function TopBar(): ReactNode {
  const awayFromRun = useWizard((state) => isRunning(state) && !!state.run && shownRun(state) !== state.run);
  const theme = useTheme((state) => state.theme);
  return (
    <header className="top-bar">
      <div className="brand row">
        <img src="icon.svg" alt="" />
        <span>Requorum</span>
      </div>
      <Rail />
      <div className="top-tools row">
        {awayFromRun ? (
          <Button icon={Activity} onClick={goBack}>
            Back to the run
          </Button>
        ) : (
          <Button variant="quiet" icon={History} aria-label="Past runs" onClick={() => show({ screen: 'history' })}>
            Past runs
          </Button>
        )}
        <MenuButton
          label="Theme"
          icon={SunMoon}
          variant="icon"
          current={theme}
          items={themes.map((name) => ({ label: name, run: () => useTheme.setState({ theme: name }) }))}
        />
      </div>
    </header>
  );
}

function Rail(): ReactNode {
  const view = useWizard((state) => state.view);
  const open = useWizard(useShallow((state) => stages.map((stage) => canVisit(stage, state))));
  const current = stages.findIndex((stage) => stage === view.screen);
  return (
    <nav aria-label="Stages">
      <ol className="rail">
        {stages.map((stage, index) => (
          <li key={stage}>
            <button
              type="button"
              aria-current={index === current ? 'step' : undefined}
              data-passed={index < current || undefined}
              disabled={!open[index] && index !== current}
              onClick={() => visit(stage)}
            >
              <span className="rail-mark" aria-hidden>
                {index < current ? <Check strokeWidth={3} /> : index + 1}
              </span>
              <span className="rail-name">{stage.charAt(0).toUpperCase() + stage.slice(1)}</span>
            </button>
          </li>
        ))}
      </ol>
    </nav>
  );
}
