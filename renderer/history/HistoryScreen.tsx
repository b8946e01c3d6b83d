import './history.css';
import type { ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import { isSuccess } from '../../shared/journal/outcomes';
import { dateTime } from '../../shared/report/wording';
import { api } from '../api';
import { Button } from '../components/Button';
import { WhenLoaded } from '../components/Loading';
import { ShowMoreList } from '../components/ShowMoreList';
import { Status } from '../components/Status';
import { outcomeIndicators, stepIndicators } from '../components/indicators';
import { Empty } from '../components/layout';
import { useLoaded } from '../components/useLoaded';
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
              {({ run, cluster, title, createdAt, outcome, undone }) => (
                <li key={run}>
                  <button
                    type="button"
                    className="list-row past-run"
                    onClick={() => openRun(run, isSuccess(outcome) || undone ? 'report' : 'run')}
                  >
                    <span className="grow">
                      <strong className="clip">{title}</strong>{' '}
                      <span className="muted small clip">
                        {cluster} · {dateTime(createdAt)}
                      </span>
                    </span>{' '}
                    <Status
                      indicator={run === underWay ? stepIndicators.running : outcomeIndicators[outcome ?? 'unfinished']}
                    />
                  </button>
                </li>
              )}
            </ShowMoreList>
          )
        }
      </WhenLoaded>
    </Screen>
  );
}
