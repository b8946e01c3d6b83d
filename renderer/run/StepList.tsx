import { useEffect, useRef, type ReactNode } from 'react';
import type { Attempt, RunState, StepState } from '../../shared/journal/fold';
import { between, clock } from '../../shared/report/wording';
import { formatDuration } from '../../shared/words';
import { Disclosure } from '../components/Disclosure';
import { Log, useLogSearch } from '../components/Log';
import { ShowMoreList } from '../components/ShowMoreList';
import { StatusIcon } from '../components/Status';
import { stepIndicators } from '../components/indicators';
import { Empty } from '../components/layout';
import type { LogSearch } from '../components/log-search';
import { Stopwatch } from '../components/time';
import { hostColumn, StepHost, StepPlan, STEPS_SHOWN } from '../review/PlannedSteps';
import { indicatorOf, type Phase } from './phase';

interface Props {
  run: RunState;
  phase: Phase;
  live: boolean;
  /** The whole log, searched. */
  log: LogSearch;
}

export function StepList({ run, phase, live, log }: Props): ReactNode {
  const { search } = log;
  const viewport = useRef<HTMLDivElement>(null);
  const held = 'step' in phase ? phase.step : undefined;
  const current = held ?? (phase.kind === 'running' ? phase.steps[0] : undefined);
  const needle = search.toLowerCase();
  const found = [...run.steps.values()].filter(
    ({ step: { id, title, host }, reason }) =>
      log.steps.has(id) || `${title} ${host ?? ''} ${reason ?? ''}`.toLowerCase().includes(needle),
  );
  // In a very long plan, the step that matters must not hide behind "Show more".
  const steps =
    current && found.indexOf(current) >= STEPS_SHOWN ? [current, ...found.filter((each) => each !== current)] : found;

  const opensItself = (state: StepState): boolean =>
    state === held || state.status === 'failed' || (log.steps.size <= 5 && log.steps.has(state.step.id));

  useEffect(() => {
    const list = viewport.current;
    const row = list?.querySelector<HTMLElement>('[data-current]');
    // Whoever is reading a step is left alone, unless the run needs them.
    if (!current || !list || !row || (!held && list.matches(':hover, :focus-within'))) return;
    list.scrollTo({ top: row.offsetTop - (held ? 0 : list.clientHeight / 3) });
  }, [current, held, search]);

  if (steps.length === 0) return <Empty>{search ? 'No step matches.' : 'This run has no steps.'}</Empty>;
  return (
    <div ref={viewport} className="card scroller" style={hostColumn(run.plan.steps)}>
      <ShowMoreList key={search} items={steps} limit={STEPS_SHOWN} className="steps divided rows">
        {(state, index) => (
          <li
            key={state.step.id}
            data-current={state === current || undefined}
            data-new-host={state.step.host !== steps[index - 1]?.step.host || undefined}
          >
            <Disclosure className="step" open={opensItself(state)} summary={<StepSummary state={state} live={live} />}>
              <StepDetails state={state} search={log.steps.has(state.step.id) ? search : ''} />
            </Disclosure>
          </li>
        )}
      </ShowMoreList>
    </div>
  );
}

function StepSummary({ state, live }: { state: StepState; live: boolean }): ReactNode {
  const { step, status, reason, waiting, attempts } = state;
  const indicator = indicatorOf(state, live);
  const last = attempts.at(-1);
  const running = status === 'running' && live;
  const percent = typeof waiting?.progress === 'number' ? ` (${Math.round(waiting.progress * 100)}%)` : '';
  const note = running && waiting ? `Waiting for ${waiting.what}${percent}` : reason;
  return (
    <>
      <StatusIcon indicator={indicator} />
      <StepHost step={step} />{' '}
      <span className="grow">
        <span className={status === 'not-started' ? 'muted' : undefined}>{step.title}</span>{' '}
        {note && <span className="step-note muted small">{note}</span>}
      </span>{' '}
      <span className="fixed small toned" data-tone={status === 'done' ? 'quiet' : indicator.tone}>
        {indicator.label}
      </span>{' '}
      <span className="step-time muted small figure">
        {last && running && <Stopwatch since={last.startedAt} />}
        {last?.endedAt && status !== 'skipped' && formatDuration(between(last.startedAt, last.endedAt))}
      </span>
    </>
  );
}

export function StepDetails({ state: { step, attempts }, search }: { state: StepState; search: string }): ReactNode {
  if (attempts.every(({ log }) => log.length === 0)) return <StepPlan step={step} />;
  return (
    <>
      {attempts.map((attempt, index) => (
        <AttemptLog key={index} attempt={attempt} number={attempts.length > 1 ? index + 1 : null} search={search} />
      ))}
      <Disclosure className="bare" summary={<span className="small">What the plan says</span>}>
        <StepPlan step={step} />
      </Disclosure>
    </>
  );
}

function AttemptLog(props: { attempt: Attempt; number: number | null; search: string }): ReactNode {
  const { attempt, number, search } = props;
  const { pass, startedAt, result, reason } = attempt;
  const log = useLogSearch(attempt.log, search);
  const name = pass === 'undo' ? 'Undo' : `Attempt ${number ?? 1}`;
  return (
    <div className="stack tight">
      {number && (
        <p className="muted small">
          {[name, `${clock(startedAt)} UTC`, result && stepIndicators[result].label, reason]
            .filter(Boolean)
            .join(' · ')}
        </p>
      )}
      {attempt.log.length > 0 && <Log label={`Log: ${name}`} log={log} maxRows={12} />}
    </div>
  );
}
