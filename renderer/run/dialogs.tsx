import { useState, type ReactNode } from 'react';
import { stepsLeft, type RunState, type StepState } from '../../shared/journal/fold';
import type { Step } from '../../shared/model';
import { stepLabel } from '../../shared/words';
import { api } from '../api';
import { Dialog } from '../components/Dialog';
import { ShowMoreList } from '../components/ShowMoreList';
import { Checkbox, TextField } from '../components/fields';
import { closeDialog, startRun, tellRun } from '../state/actions';
import { useWizard } from '../state/store';
import { touchedSteps } from './phase';

export function SkipDialog({ step, onClose }: { step: Step; onClose: () => void }): ReactNode {
  const [reason, setReason] = useState('');
  const skip = (): void => {
    tellRun({ kind: 'skip', step: step.id, reason });
    onClose();
  };
  return (
    <Dialog
      title="Skip this step?"
      onClose={onClose}
      action={{ label: 'Skip the step', disabled: !reason.trim(), run: skip }}
    >
      <p>
        <strong>{stepLabel(step)}</strong>
      </p>
      {step.followUp && <p className="muted">It will be left to you: {step.followUp.text}</p>}
      <TextField label="Reason" hint="It goes into the report." autoFocus value={reason} onChange={setReason} />
    </Dialog>
  );
}

export function ResumeDialog({ run }: { run: RunState }): ReactNode {
  const [stepByStep, setStepByStep] = useState(false);
  // The session's options override the run's if both name one inventory.
  const open = useWizard(({ session }) => session.connect);
  const { acceptNewHostKeys } = {
    ...run.connect,
    ...(open?.inventory && open.inventory === run.connect.inventory ? open : {}),
  };
  return (
    <Dialog
      title={`Resume the run on ${run.assessment.inventory.name}?`}
      onClose={closeDialog}
      action={{ label: 'Resume', run: () => startRun(stepByStep, (pace) => api.resume(run.run, pace)) }}
    >
      <p>Requorum looks at the hosts again, and then does what is left of “{run.plan.title}”.</p>
      <Steps steps={stepsLeft(run)} detail={({ reason }) => reason} />
      {acceptNewHostKeys && (
        <p className="muted">This run trusts new host keys without asking. A changed key is still refused.</p>
      )}
      <Checkbox checked={stepByStep} onChange={setStepByStep}>
        Step by step
      </Checkbox>
    </Dialog>
  );
}

export function UndoDialog({ run }: { run: RunState }): ReactNode {
  return (
    <Dialog
      title={`Undo the run on ${run.assessment.inventory.name}?`}
      onClose={closeDialog}
      action={{ label: 'Undo the run', danger: true, run: () => startRun(false, () => api.undo(run.run)) }}
    >
      <p>
        This puts back the data and files from before the run, and with them whatever was wrong. It is refused where it
        would drop newer writes.
      </p>
      <Steps steps={touchedSteps(run).reverse()} detail={({ step }) => step.undo} />
    </Dialog>
  );
}

function Steps({ steps, detail }: { steps: StepState[]; detail: (step: StepState) => string | null }): ReactNode {
  return (
    <ShowMoreList items={steps} limit={5} className="card divided">
      {(state) => (
        <li key={state.step.id} className="left-over">
          {stepLabel(state.step)}
          <p className="muted small">{detail(state)}</p>
        </li>
      )}
    </ShowMoreList>
  );
}
