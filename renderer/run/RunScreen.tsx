import './run.css';
import { CirclePause } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import { isPassOpen, isUndoing, type RunState } from '../../shared/journal/fold';
import { movesOf } from '../../shared/journal/moves';
import { observedOf } from '../../shared/journal/observed';
import { ENDINGS, isSuccess } from '../../shared/journal/outcomes';
import { summarize } from '../../shared/journal/summary';
import { between, figure } from '../../shared/report/wording';
import { countOf, formatDuration, stepLabel } from '../../shared/words';
import { Log, useLogSearch } from '../components/Log';
import { Badge, type Indicator } from '../components/Status';
import { Tabs } from '../components/Tabs';
import { SearchField } from '../components/fields';
import { outcomeIndicators, quorumIndicators, runIndicator, stepIndicators } from '../components/indicators';
import { Progress } from '../components/layout';
import { Stopwatch } from '../components/time';
import { Screen } from '../shell/Screen';
import { isRefused, useMoves } from '../state/moves';
import { isRunning, useWizard, type Recorded } from '../state/store';
import { NextMoves } from './AfterRun';
import { HostLanes } from './HostLanes';
import { Notes } from './Notes';
import { RunActions } from './RunActions';
import { Situation } from './Situation';
import { StepList } from './StepList';
import { hasEnded, phaseOf, type Phase } from './phase';

function heading(run: RunState, phase: Phase): { verdict: Indicator; title: string } {
  switch (phase.kind) {
    case 'running':
      return { verdict: stepIndicators.running, title: isUndoing(run) ? `Undoing: ${run.plan.title}` : run.plan.title };
    case 'paused':
      return { verdict: { label: 'Waiting for you', tone: 'accent', icon: CirclePause }, title: run.plan.title };
    case 'failed':
      return { verdict: { ...stepIndicators.failed, label: 'A step failed' }, title: stepLabel(phase.step.step) };
    case 'interrupted':
      return { verdict: outcomeIndicators.unfinished, title: `The ${isUndoing(run) ? 'undo' : 'run'} did not finish` };
    case 'ended': {
      const verdict = runIndicator(summarize(run));
      if (isUndoing(run))
        return { verdict, title: run.undone ? 'The changes were undone' : 'Not everything was undone' };
      return isSuccess(phase.outcome) && observedOf(run)?.quorum === 'lost'
        ? { verdict: quorumIndicators.lost, title: 'The run ended, but etcd has no quorum' }
        : { verdict, title: ENDINGS[phase.outcome] };
    }
  }
}

export function RunScreen({ run, recorded }: { run: RunState; recorded: Recorded | null }): ReactNode {
  const live = useWizard(isRunning) && !recorded;
  const [search, setSearch] = useState('');
  const log = useLogSearch(run.log, search);
  const phase = phaseOf(run, live);
  const { verdict, title } = heading(run, phase);
  const steps = [...run.steps.values()];
  const ended = steps.filter(hasEnded).length;
  const skipped = steps.filter(({ status }) => status === 'skipped').length;
  const startedAt = run.passes.at(-1)?.startedAt ?? run.createdAt;
  const isOver = phase.kind === 'ended' || phase.kind === 'interrupted';
  const moves = useMoves(run.run, isOver || phase.kind === 'failed' ? movesOf(run) : []);
  const refusal = useWizard((state) => (isRefused(state, run.run) ? state.session.problem : null));
  const actions = isOver ? <NextMoves {...{ run, recorded, moves }} /> : <RunActions {...{ run, phase, moves }} />;

  return (
    <Screen fill verdict={verdict} title={title} actions={actions} explains={refusal}>
      <div className="run-progress" data-tone={verdict.tone}>
        <Progress label="Steps ended" value={ended / Math.max(1, steps.length)} />
        <div className="row small muted">
          {recorded && <Badge>{recorded.id === SAMPLE_RUN ? 'Sample run' : 'Past run'}</Badge>}
          <span className="grow clip">{doing(run, phase)}</span>
          <span className="figure fixed">
            {figure(ended)} of {countOf(steps.length, 'step')}
            {skipped > 0 && `, ${figure(skipped)} skipped`} ·{' '}
            {live && isPassOpen(run) ? (
              <Stopwatch since={startedAt} />
            ) : (
              formatDuration(between(startedAt, run.updatedAt))
            )}
          </span>
        </div>
      </div>
      <Situation {...{ run, phase, moves, refusal }} />
      <Tabs
        label="Run"
        beside={<SearchField label="Search steps and logs" value={search} onChange={setSearch} />}
        tabs={[
          { name: 'Steps', content: <StepList run={run} phase={phase} live={live} log={log} /> },
          { name: 'Hosts', content: <HostLanes run={run} live={live} search={search} /> },
          { name: 'Log', count: log.lines.length, content: <Log label="The run's log" log={log} /> },
          { name: 'Notes', count: run.notes.length, content: <Notes run={run} live={live} /> },
        ]}
      />
    </Screen>
  );
}

function doing(run: RunState, phase: Phase): string {
  const [first, ...others] = phase.kind === 'running' ? phase.steps : [];
  if (first) return stepLabel(first.step) + (others.length > 0 ? `, and ${others.length} more` : '');
  if (phase.kind === 'paused') return `Next: ${stepLabel(phase.step.step)}`;
  if (!run.serviceRestoredAt || isUndoing(run) || observedOf(run)?.quorum === 'lost') return '';
  return `Writes were accepted again after ${formatDuration(between(run.createdAt, run.serviceRestoredAt))}`;
}
