import { ArrowRight, Play, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import type { Move } from '../../shared/journal/events';
import { hasTouched, type RunState } from '../../shared/journal/fold';
import { isPastUndo } from '../../shared/journal/moves';
import { summarize } from '../../shared/journal/summary';
import { Button } from '../components/Button';
import { goBack, openDialog, show } from '../state/actions';
import { isRunning, useWizard, type Recorded } from '../state/store';
import { MoveButtons } from './Moves';

interface Props {
  run: RunState;
  recorded: Recorded | null;
  moves: Move[];
}

/** The Run screen's actions, once the run has ended or was interrupted. */
export function NextMoves({ run, recorded, moves }: Props): ReactNode {
  const toReport = (): void => show({ screen: 'report', recorded });
  if (moves.length > 0) {
    return (
      <>
        <Button variant="quiet" onClick={toReport}>
          See the report
        </Button>
        <span className="grow" />
        <MoveButtons run={run.run} moves={moves} place="bar" />
      </>
    );
  }
  return (
    <>
      <AfterRun run={run} recorded={recorded} />
      <span className="grow" />
      <Button variant="primary" icon={ArrowRight} onClick={toReport}>
        See the report
      </Button>
    </>
  );
}

/** What can still be done with a run that did what it was to do. */
export function AfterRun({ run, recorded }: Omit<Props, 'moves'>): ReactNode {
  const busy = useWizard(isRunning);
  if (recorded?.id === SAMPLE_RUN) return <Button onClick={goBack}>Leave the sample</Button>;
  if (busy) return null;
  return (
    <>
      {hasTouched(run) && !isPastUndo(run) && (
        <Button variant="quiet" icon={Undo2} onClick={() => openDialog({ kind: 'undo', run })}>
          {run.undone ? 'Undo on hosts that are back…' : 'Undo…'}
        </Button>
      )}
      {summarize(run).left === 'clean-up' && (
        <Button variant="quiet" icon={Play} onClick={() => openDialog({ kind: 'resume', run })}>
          Finish the clean-up…
        </Button>
      )}
    </>
  );
}
