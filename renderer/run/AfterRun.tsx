import { ArrowRight, Play, RefreshCw, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import { hasTouched, type RunState } from '../../shared/journal/fold';
import { summarize } from '../../shared/journal/summary';
import { isSuccess } from '../../shared/journal/outcomes';
import { Button } from '../components/Button';
import { goBack, openDialog, refresh, show } from '../state/actions';
import { isRunning, useWizard, type Recorded } from '../state/store';

interface Props {
  run: RunState;
  recorded: Recorded | null;
}

/** The Run screen's actions, once the run has ended or was interrupted. */
export function NextMoves({ run, recorded }: Props): ReactNode {
  const finished = isSuccess(run.outcome) || run.undone;
  const replan = !finished && !recorded && !hasTouched(run);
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

/** What can still be done with a run that is over. */
export function AfterRun({ run, recorded }: Props): ReactNode {
  const busy = useWizard(isRunning);
  if (recorded?.id === SAMPLE_RUN) return <Button onClick={goBack}>Leave the sample</Button>;
  if (busy) return null;
  return (
    <>
      {hasTouched(run) && (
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
