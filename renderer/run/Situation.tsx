import type { ReactNode } from 'react';
import { openFollowUps, type RunState } from '../../shared/journal/fold';
import type { FollowUp } from '../../shared/model';
import { countOf } from '../../shared/words';
import { Callout } from '../components/Callout';
import { someOf } from '../components/ShowMoreList';
import { Facts } from '../components/layout';
import { touchedSteps, type Phase } from './phase';

/** What happened, what state the cluster is in now, and the safe next moves. */
export function Situation({ run, phase }: { run: RunState; phase: Phase }): ReactNode {
  const trouble = (tone: 'bad' | 'warn', title: string, ...moves: (string | false | null | undefined)[]): ReactNode => (
    <Callout tone={tone} title={title}>
      <Facts
        rows={[
          ['The cluster now', stateOf(run)],
          ['What to do', moves.filter(Boolean).join(' ')],
        ]}
      />
    </Callout>
  );
  switch (phase.kind) {
    case 'running':
    case 'paused':
      return null;
    case 'failed': {
      const { reason, advice, step } = phase.step;
      const moves = `Retrying is safe: finished work is not repeated. You can also ${step.optional ? 'skip it, or ' : ''}stop here, then resume or undo.`;
      return trouble('bad', reason ?? 'The step failed.', advice, moves);
    }
    case 'interrupted':
      return trouble(
        'warn',
        'It was interrupted, or is being run from somewhere else.',
        'Resume looks at the hosts again and carries on.',
      );
    case 'ended': {
      if (run.problem)
        return trouble(phase.outcome === 'failed' ? 'bad' : 'warn', run.problem.message, run.problem.advice);
      return <FollowUps followUps={openFollowUps(run)} />;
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

function stateOf(run: RunState): string {
  const touched = touchedSteps(run);
  if (touched.length === 0) return 'Nothing was changed.';
  const hosts = [...new Set(touched.flatMap(({ step }) => step.host ?? []))];
  const changes = `${countOf(touched.length, 'step')} made changes${hosts.length > 0 ? `, on ${someOf(hosts)}` : ''}.`;
  const main = run.clusters.find(({ key }) => key === 'main');
  // Until it is observed again, the fold still holds the diagnosis.
  if (!main || run.clusters === run.assessment.clusters) return `${changes} It has not been checked since.`;
  const quorum = { held: 'had quorum', lost: 'had no quorum', unknown: 'could not be judged' }[main.quorum];
  return `When last seen, etcd ${quorum}, with ${main.votersUp} of ${countOf(main.voters, 'voter')} up. ${changes}`;
}
