import { useState, type ReactNode } from 'react';
import type { Gone } from '../../shared/journal/events';
import { stepsLeft, type RunState, type StepState } from '../../shared/journal/fold';
import type { Step } from '../../shared/model';
import { agree, listOf, stepLabel } from '../../shared/words';
import { Dialog } from '../components/Dialog';
import { ShowMoreList } from '../components/ShowMoreList';
import { Checkbox, Option, TextField } from '../components/fields';
import { closeDialog, tellRun } from '../state/actions';
import { resume, undo } from '../state/moves';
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
      action={{ label: 'Resume', run: () => resume(run, stepByStep) }}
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

/** What only the operator can vouch for, where an undo goes without some hosts. */
function termsOf({ gone, confirmOff, acceptDataLoss }: Gone): string[] {
  const [names, is] = [listOf(gone), agree(gone, 'is', 'are')];
  return [
    `${names} ${is} gone`,
    ...(confirmOff ? [`${names} ${is} powered off or isolated`] : []),
    ...(acceptDataLoss ? [`I accept that any write that reached only ${names} is lost`] : []),
  ];
}

export function UndoDialog({ run, without }: { run: RunState; without?: Gone }): ReactNode {
  const terms = without ? termsOf(without) : [];
  const [given, setGiven] = useState<Record<string, boolean>>({});
  const disabled = !terms.every((term) => given[term]);
  return (
    <Dialog
      title={`Undo the run on ${run.assessment.inventory.name}?`}
      onClose={closeDialog}
      action={{ label: 'Undo the run', danger: true, disabled, run: () => undo(run, without) }}
    >
      <p>
        This puts back the data and files from before the run, and with them whatever was wrong. It is refused where it
        would drop newer writes.
      </p>
      {terms.length > 0 && (
        <div className="options" role="group" aria-label="What only you can know">
          {terms.map((term) => (
            <Option
              key={term}
              title={term}
              checked={!!given[term]}
              onChange={(is) => setGiven({ ...given, [term]: is })}
            />
          ))}
        </div>
      )}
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
