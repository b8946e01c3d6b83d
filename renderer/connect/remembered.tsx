import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RunSummary } from '../../shared/journal/summary';
import { isSuccess } from '../../shared/journal/outcomes';
import { api } from '../api';
import { Button, IconButton } from '../components/Button';
import { Callout, ProblemCallout } from '../components/Callout';
import { Section } from '../components/layout';
import { Age } from '../components/time';
import { useLoaded } from '../components/useLoaded';
import { attempt, connect, openDialog, openRun, readRun } from '../state/actions';

/** A later run on the same cluster supersedes an earlier one, and skipped clean-up is no emergency. */
function unfinished(runs: RunSummary[]): RunSummary[] {
  const latest = runs.filter((run) => runs.find(({ cluster }) => cluster === run.cluster) === run);
  return latest.filter(({ resumable, outcome }) => resumable && !isSuccess(outcome));
}

export function UnfinishedRuns(): ReactNode {
  const { value: runs = [], problem } = useLoaded(api.listRuns);
  if (problem) return <ProblemCallout problem={problem} />;
  return unfinished(runs).map(({ run, cluster, title, createdAt }) => (
    <Callout
      key={run}
      tone="warn"
      title={`A run on ${cluster} did not finish`}
      actions={
        <>
          <Button onClick={() => attempt(async () => openDialog({ kind: 'resume', run: await readRun(run) }))}>
            Resume…
          </Button>
          <Button variant="quiet" onClick={() => openRun(run, 'run')}>
            See what happened
          </Button>
        </>
      }
    >
      <p>
        {title}, started <Age of={createdAt} />.
      </p>
    </Callout>
  ));
}

export function RecentClusters(): ReactNode {
  const { value: recent = [], problem } = useLoaded(api.recentClusters);
  const [forgotten, setForgotten] = useState<string[]>([]);
  if (problem) return <ProblemCallout problem={problem} />;
  const clusters = recent.filter(({ id }) => !forgotten.includes(id));
  if (clusters.length === 0) return null;
  const forget = async (id: string): Promise<void> => {
    await api.forgetCluster(id);
    setForgotten((ids) => [...ids, id]);
  };
  return (
    <Section title="Recent clusters">
      <ul className="card divided rows">
        {clusters.map(({ id, name, usedAt, connect: options }) => (
          <li key={id} className="recent row">
            <button type="button" className="list-row" onClick={() => connect(options)}>
              <strong className="clip">{name}</strong>
              <span className="mono muted clip grow">{options.inventory ?? options.host}</span>
              <span className="muted small fixed">
                <Age of={usedAt} />
              </span>
            </button>
            <IconButton label={`Forget ${name}`} icon={X} onClick={() => attempt(() => forget(id))} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
