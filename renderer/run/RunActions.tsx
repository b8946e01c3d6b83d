import { FastForward, Pause, Square, StepForward } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import type { Move } from '../../shared/journal/events';
import { isUndoing, type RunState } from '../../shared/journal/fold';
import { Button } from '../components/Button';
import { tellRun } from '../state/actions';
import { useWizard } from '../state/store';
import { MoveButtons } from './Moves';
import { SkipDialog } from './dialogs';
import type { Phase } from './phase';

export function retry({ paused }: RunState): void {
  tellRun({ kind: 'continue', stepByStep: useWizard.getState().stepByStep, step: paused?.step ?? null });
}

/** Steers a run that is under way. */
export function RunActions({ run, phase, moves }: { run: RunState; phase: Phase; moves: Move[] }): ReactNode {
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
      {phase.kind === 'failed' ? (
        <MoveButtons run={run.run} moves={moves} place="bar" onRetry={() => retry(run)} />
      ) : (
        (waitingOn || stepByStep) && (
          <Button variant="primary" icon={StepForward} busy={!waitingOn} {...go(true)}>
            Run this step
          </Button>
        )
      )}
      {skipping && waitingOn && <SkipDialog step={waitingOn} onClose={() => setSkipping(false)} />}
    </>
  );
}
