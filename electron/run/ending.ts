// However a pass ends, the cluster is looked at again and the operator gets the ways on.
import { setTimeout as sleep } from 'node:timers/promises';
import { toProblem } from '../../shared/errors';
import type { EventBody, Move } from '../../shared/journal/events';
import { hasTouched, type RunState } from '../../shared/journal/fold';
import { chooseMoves, Impasse } from '../../shared/journal/moves';
import { isSuccess } from '../../shared/journal/outcomes';
import { agree, listOf } from '../../shared/words';
import { UnreachableError, type Fleet } from '../ssh/types';
import { Obstacle } from '../steps/work';
import type { Ending, Pass } from './pass';
import { findProspects } from './prospects';
import { Superseded } from './refusals';

/** An undo starts members without waiting for them. This covers a static pod's start and an election. */
const SETTLE_MS = 20_000;
const START_MS = 300;
const NOTHING = { silent: [], isResumeBarred: true, undo: null };

type Start = Omit<Extract<EventBody, { type: 'pass-started' }>, 'type'>;

/** `work` is the ending itself where there is nothing to run. */
export async function runPass(pass: Pass, start: Start, work: Ending | (() => Promise<Ending>)): Promise<RunState> {
  const { journal, state } = pass;
  try {
    journal.append({ type: 'pass-started', ...start });
    const { outcome, problem, moves } =
      typeof work === 'function'
        ? await watched(pass, start, work)
        : { ...work, moves: chooseMoves(state, work.outcome, NOTHING) };
    journal.append({ type: 'pass-ended', outcome, problem, moves });
    return state;
  } finally {
    await pass.close();
  }
}

async function watched(pass: Pass, { kind }: Start, work: () => Promise<Ending>): Promise<Ending & { moves: Move[] }> {
  const { journal, watcher, state } = pass;
  watcher.start();
  const ending = await work();
  if (kind === 'undo') await sleep(START_MS);
  await watcher.lookNow(kind === 'undo' ? SETTLE_MS : 0);
  if (!journal.failure) return movesAfter(pass, ending);
  return movesAfter(pass, { outcome: hasTouched(state) ? 'failed' : 'refused', problem: toProblem(journal.failure) });
}

export async function movesAfter(pass: Pass, ending: Ending): Promise<Ending & { moves: Move[] }> {
  const { fleet, state, watcher, gone, journal } = pass;
  const { outcome, problem, wouldRepeat = false } = ending;
  if (isSuccess(outcome)) return { ...ending, moves: chooseMoves(state, outcome, NOTHING) };
  const prospects = await findProspects(fleet, state, {
    dead: [...watcher.deadHosts(), ...gone],
    // A clean-up that fails has met something that its plan did not foresee.
    wouldRepeat: wouldRepeat || (state.cleanUp !== null && outcome === 'failed' && !journal.failure),
    wantsUndo: !state.cleanUp,
  });
  // The step that failed may only have seen the effect.
  const unnamed = prospects.silent.filter((host) => !gone.includes(host) && !problem?.message.includes(host));
  const silence = unnamed.length > 0 ? ` ${listOf(unnamed)} ${agree(unnamed, 'does', 'do')} not answer.` : '';
  return {
    outcome,
    problem: problem && { ...problem, message: problem.message + silence },
    moves: chooseMoves(state, outcome, prospects),
  };
}

/** For a resume or an undo that could not start. Errors of other kinds are given back as they are. */
export async function impasseOf(
  error: unknown,
  kind: 'resume' | 'undo',
  fleet: Fleet,
  state: RunState,
): Promise<unknown> {
  const problem = toProblem(error);
  const dead = error instanceof UnreachableError ? [error.host] : [];
  if (problem.kind !== 'refused' && dead.length === 0) return error;
  const isRecovered = state.outcome === 'recovered';
  const wouldRepeat = kind === 'resume' && !(error instanceof Obstacle);
  const found =
    error instanceof Superseded
      ? NOTHING
      : await findProspects(fleet, state, { dead, wouldRepeat, wantsUndo: kind === 'undo' || !isRecovered });
  // An undo that is refused makes a resume no better than it was.
  const wasBarred = kind === 'undo' && (isRecovered || state.moves?.every((move) => move.kind !== 'resume'));
  const prospects = { ...found, isResumeBarred: found.isResumeBarred || Boolean(wasBarred) };
  return new Impasse({ ...problem, kind: 'refused' }, chooseMoves(state, state.outcome && 'refused', prospects));
}
