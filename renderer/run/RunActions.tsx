import { ArrowRight, FastForward, Pause, Play, RefreshCw, RotateCw, Square, StepForward, Undo2 } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import { summarize, type RunState } from '../../shared/journal/fold';
import { isSuccess } from '../../shared/journal/outcomes';
import { Button } from '../components/Button';
import { goBack, openDialog, refresh, show, tellRun } from '../state/actions';
import { isRunning, useWizard, type Recorded } from '../state/store';
import { SkipDialog } from './dialogs';
import { isUndoing, touchedSteps, type Phase } from './phase';

interface Props {
  run: RunState;
  phase: Phase;
  recorded: Recorded | null;
}

export function RunActions({ run, phase, recorded }: Props): ReactNode {
  const sitting = run.sittings.length;
  const [stoppedSitting, setStoppedSitting] = useState<number>();
  const [skipping, setSkipping] = useState(false);
  const stepByStep = useWizard((state) => state.stepByStep);
  const waitingOn = 'step' in phase ? phase.step.step : null;
  // The second half of a double click, or a held key, would approve a step that nobody has read.
  const go = (pace: boolean): Pick<ComponentProps<'button'>, 'onClick' | 'onKeyDown'> => ({
    onKeyDown: (event) => {
      if (event.repeat && event.key === 'Enter') event.preventDefault();
    },
    onClick: (event) => {
      if (event.detail > 1) return;
      useWizard.setState({ stepByStep: pace });
      tellRun({ kind: 'continue', stepByStep: pace, step: waitingOn?.id ?? null });
    },
  });
  const stop = (): void => {
    setStoppedSitting(sitting);
    tellRun({ kind: 'stop' });
  };
  const stopping = stoppedSitting === sitting;

  if (phase.kind === 'interrupted' || phase.kind === 'ended') {
    const finished = isSuccess(run.outcome);
    const replan = !finished && !recorded && touchedSteps(run).length === 0;
    const resume = !finished && !replan && recorded?.id !== SAMPLE_RUN && summarize(run).resumable;
    return (
      <>
        <AfterRun run={run} recorded={recorded} />
        <span className="grow" />
        <Button
          variant={replan || resume ? 'plain' : 'primary'}
          icon={replan || resume ? undefined : ArrowRight}
          onClick={() => show({ screen: 'report', recorded })}
        >
          See the report
        </Button>
        {replan && (
          <Button variant="primary" icon={RefreshCw} onClick={refresh}>
            Diagnose again
          </Button>
        )}
        {resume && (
          <Button variant="primary" icon={Play} onClick={() => openDialog({ kind: 'resume', run })}>
            Resume…
          </Button>
        )}
      </>
    );
  }

  if (isUndoing(run)) return <span className="muted">An undo runs to its end.</span>;

  return (
    <>
      <Button icon={Square} busy={stopping} onClick={stop}>
        {stopping ? 'Stopping' : waitingOn ? 'Stop here' : 'Stop after this step'}
      </Button>
      <span className="grow" />
      {waitingOn?.optional && <Button onClick={() => setSkipping(true)}>Skip…</Button>}
      {!waitingOn && !stepByStep && (
        <Button icon={Pause} {...go(true)}>
          Pause after this step
        </Button>
      )}
      {phase.kind !== 'failed' && stepByStep && (
        <Button icon={FastForward} {...go(false)}>
          Run the rest
        </Button>
      )}
      {(waitingOn || stepByStep) && (
        <Button
          variant="primary"
          icon={phase.kind === 'failed' ? RotateCw : StepForward}
          busy={!waitingOn}
          {...go(phase.kind === 'paused' || stepByStep)}
        >
          {phase.kind === 'failed' ? 'Retry' : 'Run this step'}
        </Button>
      )}
      {skipping && waitingOn && <SkipDialog step={waitingOn} onClose={() => setSkipping(false)} />}
    </>
  );
}

/** What can still be done with a run that is over. */
export function AfterRun({ run, recorded }: Omit<Props, 'phase'>): ReactNode {
  const busy = useWizard(isRunning);
  if (recorded?.id === SAMPLE_RUN) return <Button onClick={goBack}>Leave the sample</Button>;
  if (busy) return null;
  return (
    <>
      {touchedSteps(run).length > 0 && (
        <Button variant="quiet" icon={Undo2} onClick={() => openDialog({ kind: 'undo', run })}>
          Undo…
        </Button>
      )}
      {run.outcome === 'recovered' && summarize(run).resumable && (
        <Button variant="quiet" icon={Play} onClick={() => openDialog({ kind: 'resume', run })}>
          Finish skipped steps…
        </Button>
      )}
    </>
  );
}
