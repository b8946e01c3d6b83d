import { FastForward, Pause, RotateCw, Square, StepForward } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { isUndoing, type RunState } from '../../shared/journal/fold';
import { Button } from '../components/Button';
import { tellRun } from '../state/actions';
import { useWizard } from '../state/store';
import { SkipDialog } from './dialogs';
import type { Phase } from './phase';

/** Steers a run that is under way. */
export function RunActions({ run, phase }: { run: RunState; phase: Phase }): ReactNode {
  const pass = run.passes.length;
  const [stoppedPass, setStoppedPass] = useState<number>();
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
    setStoppedPass(pass);
    tellRun({ kind: 'stop' });
  };
  const stopping = stoppedPass === pass;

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
