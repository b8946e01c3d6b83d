import './history.css';
import type { ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import { isSuccess } from '../../shared/journal/outcomes';
import type { RunSummary } from '../../shared/journal/summary';
import { dateTime, QUORUM_STATES } from '../../shared/report/wording';
import { api } from '../api';
import { Button } from '../components/Button';
import { WhenLoaded } from '../components/Loading';
import { ShowMoreList } from '../components/ShowMoreList';
import { Status } from '../components/Status';
import { runIndicator, stepIndicators } from '../components/indicators';
import { Empty } from '../components/layout';
import { useLoaded } from '../components/useLoaded';
import { MoveButtons } from '../run/Moves';
import { Screen } from '../shell/Screen';
import { goBack, openRun } from '../state/actions';
import { isRunning, useWizard } from '../state/store';

export function HistoryScreen(): ReactNode {
  const runs = useLoaded(api.listRuns);
  const underWay = useWizard((state) => isRunning(state) && state.run?.run);
  return (
    <Screen
      title="Past runs"
      lead="Every run on this machine keeps a journal. Open one to read its report, resume it or undo it."
      actions={<Button onClick={goBack}>Back</Button>}
    >
      <WhenLoaded loaded={runs}>
        {(all) =>
          all.length === 0 ? (
            <Empty>
              There are none yet.{' '}
              <Button variant="link" onClick={() => openRun(SAMPLE_RUN, 'run')}>
                Browse a sample run
              </Button>
            </Empty>
          ) : (
            <ShowMoreList items={all} limit={50} className="card divided rows">
              {(summary) => (
                <li key={summary.run}>
                  <PastRun summary={summary} isUnderWay={summary.run === underWay} />
                </li>
              )}
            </ShowMoreList>
          )
        }
      </WhenLoaded>
    </Screen>
  );
}

function PastRun({ summary, isUnderWay }: { summary: RunSummary; isUnderWay: boolean }): ReactNode {
  const { run, cluster, title, createdAt, outcome, undone, observed, damage, moves } = summary;
  const seen = observed && !isUnderWay && `${QUORUM_STATES[observed.quorum].status} when last seen`;
  const row = (
    <>
      <span className="grow">
        <strong className="clip">{title}</strong>{' '}
        <span className="muted small clip">{[cluster, dateTime(createdAt), seen].filter(Boolean).join(' · ')}</span>
      </span>{' '}
      <Status indicator={isUnderWay ? stepIndicators.running : runIndicator(summary)} />
    </>
  );
  if (damage) {
    return (
      <div className="past-run damaged-run stack tight">
        <div className="row">{row}</div>
        <p className="small">{damage}</p>
        <p className="muted small">The hosts show what it did, so a new plan can finish it or take it back.</p>
        <div className="row">
          <MoveButtons run={run} moves={moves} place="callout" plain />
        </div>
      </div>
    );
  }
  return (
    <button
      type="button"
      className="list-row past-run"
      onClick={() => openRun(run, isSuccess(outcome) || undone ? 'report' : 'run')}
    >
      {row}
    </button>
  );
}
