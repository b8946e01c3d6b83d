// Where a run stands, in the words that the terminal, the report and the window share.
import { stepsLeft, type RunState } from '../journal/fold';
import { observedOf } from '../journal/observed';
import type { RunSummary } from '../journal/summary';
import { countOf } from '../words';
import type { Status } from './document';
import { dateTime, MEMBER_STATES, OUTCOMES, QUORUM_STATES } from './wording';

export function statusOf({ damage, undone, left, outcome, hasUrgentFollowUps }: RunSummary): Status {
  if (damage) return { status: 'Journal damaged', tone: 'bad' };
  if (undone) return { status: 'Undone', tone: 'quiet' };
  if (left === 'clean-up') return { status: 'Recovered, clean-up open', tone: hasUrgentFollowUps ? 'warn' : 'good' };
  return OUTCOMES[outcome ?? 'unfinished'];
}

/** "Quorum lost at 2027-01-02 03:15:00 UTC. n1: no quorum, n4: unreachable." */
export function observedInWords(state: RunState): string | null {
  const observed = observedOf(state);
  if (!observed) return null;
  const members = observed.members.map(
    ({ host, name, state: seen, isLearner }) =>
      `${host ?? (name || 'a new member')}: ${MEMBER_STATES[seen].status.toLowerCase()}${isLearner ? ' (learner)' : ''}`,
  );
  const quorum = `${QUORUM_STATES[observed.quorum].status} at ${dateTime(observed.at)}.`;
  return members.length > 0 ? `${quorum} ${members.join(', ')}.` : quorum;
}

/** Null unless the run has recovered, and clean-up is left or was the last thing done. */
export function cleanUpInWords(state: RunState): string | null {
  const left = state.outcome === 'recovered' ? stepsLeft(state) : [];
  if (left.length === 0) return state.cleanUp ? 'The clean-up is done.' : null;
  const open = `with ${countOf(left.length, 'step')} left`;
  if (state.cleanUp?.outcome === null) return `The clean-up is under way or was interrupted, ${open}.`;
  if (!state.cleanUp?.problem) return `The clean-up is open, ${open}.`;
  return `The clean-up ${state.cleanUp.outcome === 'failed' ? 'failed' : 'was stopped'}, ${open}.`;
}
