import type { ReactNode } from 'react';
import type { Problem } from '../../shared/errors';
import type { Move } from '../../shared/journal/events';
import { openFollowUps, type RunState } from '../../shared/journal/fold';
import { observedOf } from '../../shared/journal/observed';
import type { FollowUp } from '../../shared/model';
import { cleanUpInWords, observedInWords } from '../../shared/report/standing';
import { QUORUM_STATES } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Callout } from '../components/Callout';
import { someOf } from '../components/ShowMoreList';
import { Facts } from '../components/layout';
import { moveRows } from './Moves';
import { retry } from './RunActions';
import { touchedSteps, type Phase } from './phase';

interface Props {
  run: RunState;
  phase: Phase;
  moves: Move[];
  /** Why a resume or an undo could not start just now. */
  refusal: Problem | null;
}

interface Trouble {
  tone: 'bad' | 'warn' | 'accent';
  message: string;
  advice?: string | null;
}

/** What happened, what was last seen of the cluster, and the ways on. */
export function Situation(props: Props): ReactNode {
  const { run, phase, moves } = props;
  const trouble = troubleOf(props);
  const followUps = phase.kind === 'ended' && !props.refusal && !(run.cleanUp ?? run).problem ? openFollowUps(run) : [];
  const onRetry = phase.kind === 'failed' ? () => retry(run) : undefined;
  return (
    <>
      {trouble && (
        <Callout tone={trouble.tone} title={trouble.message}>
          {trouble.advice && <p className="lines">{trouble.advice}</p>}
          <Facts
            rows={[
              ['Last seen', observedInWords(run) ?? 'The cluster has not been seen since the run began.'],
              ['Changed', changesOf(run)],
              ['Clean-up', run.cleanUp?.problem && cleanUpInWords(run)],
            ]}
          />
          <div className="moves" role="group" aria-label="Ways on">
            <Facts rows={moveRows({ run: run.run, moves, onRetry })} />
          </div>
        </Callout>
      )}
      <FollowUps followUps={followUps} />
    </>
  );
}

function troubleOf({ run, phase, moves, refusal }: Props): Trouble | null {
  if (refusal) return { tone: 'bad', ...refusal };
  switch (phase.kind) {
    case 'running':
    case 'paused':
      return null;
    case 'failed':
      return { tone: 'bad', message: phase.step.reason ?? 'The step failed.', advice: phase.step.advice };
    case 'interrupted':
      return { tone: 'warn', message: 'It was interrupted, or is being run from somewhere else.' };
    case 'ended': {
      const { outcome, problem } = run.cleanUp ?? run;
      if (problem) return { tone: outcome === 'failed' ? 'bad' : 'warn', ...problem };
      if (moves.length === 0) return null;
      const quorum = observedOf(run)?.quorum ?? 'unknown';
      if (run.undone)
        return {
          tone: quorum === 'held' ? 'accent' : 'warn',
          message: `${QUORUM_STATES[quorum].status} after the undo.`,
        };
      return { tone: 'warn', message: cleanUpInWords(run) ?? 'The cluster still needs work.' };
    }
  }
}

function FollowUps({ followUps }: { followUps: FollowUp[] }): ReactNode {
  if (followUps.length === 0) return null;
  const urgent = followUps.filter((followUp) => followUp.urgent);
  const shown = (urgent.length > 0 ? urgent : followUps).slice(0, 2);
  const rest = followUps.length - shown.length;
  return (
    <Callout
      tone={urgent.length > 0 ? 'warn' : 'accent'}
      title={urgent.length > 0 ? 'Do this now' : 'Left for you to do'}
    >
      {shown.map(({ text }, index) => (
        <p key={index} className="small">
          {text}
        </p>
      ))}
      {rest > 0 && <p className="small">The report lists {countOf(rest, 'more follow-up')}.</p>}
    </Callout>
  );
}

function changesOf(run: RunState): string | null {
  const touched = touchedSteps(run);
  if (touched.length === 0) return run.passes.some(({ kind }) => kind === 'undo') ? null : 'Nothing was changed.';
  const hosts = [...new Set(touched.flatMap(({ step }) => step.host ?? []))];
  return `${countOf(touched.length, 'step')} made changes${hosts.length > 0 ? `, on ${someOf(hosts)}` : ''}.`;
}
