import './shell.css';
import { Component, useEffect, type ReactNode } from 'react';
import { toProblem, type Problem } from '../../shared/errors';
import { ChooseScreen } from '../choose/ChooseScreen';
import { ClusterPanel } from '../cluster/ClusterPanel';
import { Button } from '../components/Button';
import { ProblemCallout } from '../components/Callout';
import { Loading } from '../components/Loading';
import { ConnectScreen } from '../connect/ConnectScreen';
import { DiagnoseScreen } from '../diagnose/DiagnoseScreen';
import { HistoryScreen } from '../history/HistoryScreen';
import { ReportScreen } from '../report/ReportScreen';
import { ReviewScreen } from '../review/ReviewScreen';
import { RunScreen } from '../run/RunScreen';
import { shownRun, useWizard } from '../state/store';
import { Dialogs } from './Dialogs';
import { Screen } from './Screen';
import { TopBar } from './TopBar';

const TOAST_MS = 6000;

export function App(): ReactNode {
  return (
    <CrashGuard>
      <div className="app">
        <TopBar />
        <div className="workspace">
          <CurrentScreen />
          <ClusterPanel />
        </div>
        <Toast />
        <Dialogs />
      </div>
    </CrashGuard>
  );
}

function CurrentScreen(): ReactNode {
  const ready = useWizard((state) => state.ready);
  const view = useWizard((state) => state.view);
  const run = useWizard(shownRun);
  const cluster = useWizard((state) => (run?.assessment ?? state.session).inventory?.name);
  useEffect(() => void (document.title = cluster ? `${cluster} – Requorum` : 'Requorum'), [cluster]);
  if (!ready) {
    return (
      <Screen title="Requorum">
        <Loading>Starting…</Loading>
      </Screen>
    );
  }
  switch (view.screen) {
    case 'connect':
      return <ConnectScreen />;
    case 'diagnose':
      return <DiagnoseScreen />;
    case 'choose':
      return <ChooseScreen />;
    case 'review':
      return <ReviewScreen />;
    case 'history':
      return <HistoryScreen />;
    case 'run':
      return run ? <RunScreen key={run.run} run={run} recorded={view.recorded} /> : <HistoryScreen />;
    case 'report':
      return run ? <ReportScreen key={run.run} run={run} recorded={view.recorded} /> : <HistoryScreen />;
  }
}

function Toast(): ReactNode {
  const toast = useWizard((state) => state.toast);
  useEffect(() => {
    const timer = setTimeout(() => useWizard.setState({ toast: null }), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const text = useWizard((state) => state.starting) ? 'Connecting to the hosts…' : toast;
  return <div role="status">{text && <p className="toast">{text}</p>}</div>;
}

/** A fault in drawing must not leave a blank window in the middle of an incident. */
class CrashGuard extends Component<{ children: ReactNode }, { problem?: Problem }> {
  override state: { problem?: Problem } = {};

  static getDerivedStateFromError(error: unknown): { problem: Problem } {
    return { problem: { ...toProblem(error), advice: 'A run that is under way carries on. Reload to return to it.' } };
  }

  override render(): ReactNode {
    const { problem } = this.state;
    if (!problem) return this.props.children;
    return (
      <Screen title="The window could not be drawn">
        <ProblemCallout problem={problem} actions={<Button onClick={() => location.reload()}>Reload</Button>} />
      </Screen>
    );
  }
}
