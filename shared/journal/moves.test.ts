import { expect, test } from 'vitest';
import { lostQuorumJournal } from '../testing/lost-quorum';
import { secondsIn } from '../testing/scenario';
import { foldJournal } from './fold';
import { chooseMoves, movesOf, planMove } from './moves';
import { newestUnfinished, summarize } from './summary';

const journal = lostQuorumJournal();
const cutOff = foldJournal(journal.slice(0, journal.findIndex(({ type }) => type === 'step-changing') + 1));
const kinds = (moves) => moves.map(({ kind }) => kind).join(' ');
const after = (...events) => foldJournal([...journal, ...events.map((event) => ({ ...event, at: secondsIn(900) }))]);

test('an interrupted run has every move, and a finished one none', () => {
  expect([kinds(movesOf(cutOff)), kinds(movesOf(after()))]).toEqual(['resume plan undo', '']);
});

test('a resume is not offered without a host that it needs, or to meet the same refusal', () => {
  const moves = chooseMoves(cutOff, 'failed', { silent: ['n4'], isResumeBarred: false, undo: { gone: ['n4'] } });
  expect(moves).toMatchObject([
    { kind: 'plan', text: expect.stringContaining('If n4 can be brought back') },
    { kind: 'undo', gone: ['n4'], command: `requorum undo ${cutOff.run} --remove n4` },
  ]);
  expect(kinds(chooseMoves(cutOff, 'refused', { silent: [], isResumeBarred: true, undo: null }))).toBe('plan');
});

test('a command is quoted, and holds no variable', () => {
  const { command } = planMove({ inventory: '/my hosts', extraVars: ['a=canary'] });
  expect(command).toBe("requorum recover -i '/my hosts'");
});

test('a clean-up that is killed or fails leaves the run recovered', () => {
  const started = { type: 'pass-started', kind: 'resume' };
  const failed = { type: 'pass-ended', outcome: 'failed', problem: null };
  for (const state of [after(started), after(started, failed)]) expect(state.outcome).toBe('recovered');
});

test('the newest run that changed a cluster decides whether one is unfinished', () => {
  const connect = { inventory: '/hosts' };
  const open = { ...summarize(cutOff), connect };
  const later = (hasChanged) => ({ ...open, left: null, hasChanged });
  expect(newestUnfinished([later(false), open], connect)).toBe(open);
  expect(newestUnfinished([later(true), open], connect)).toBeNull();
  expect(newestUnfinished([open], { host: 'n1' })).toBeNull();
});
