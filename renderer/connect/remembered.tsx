import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { newestUnfinished, type RunSummary } from '../../shared/journal/summary';
import { api } from '../api';
import { IconButton } from '../components/Button';
import { ProblemCallout } from '../components/Callout';
import { Section } from '../components/layout';
import { Age } from '../components/time';
import { useLoaded } from '../components/useLoaded';
import { MoveButtons } from '../run/Moves';
import { UnfinishedRun } from '../run/UnfinishedRun';
import { attempt, connect } from '../state/actions';
import { useMoves } from '../state/moves';

/** At most one for each cluster. Open clean-up is no emergency. */
export function unfinishedAmong(runs: RunSummary[]): RunSummary[] {
  return runs.filter((run) => run.left === 'work' && newestUnfinished(runs, run.connect) === run);
}

export function RunToFinish({ summary, leads }: { summary: RunSummary; leads: boolean }): ReactNode {
  const moves = useMoves(summary.run, summary.moves);
  return (
    <UnfinishedRun
      summary={summary}
      title={`A run on ${summary.cluster} did not finish`}
      buttons={<MoveButtons run={summary.run} moves={moves} place="callout" plain={!leads} />}
    />
  );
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
