import { setImmediate as settle } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { applyEvent, foldJournal } from '../../shared/journal/fold';
import { lostQuorumJournal } from '../../shared/testing/lost-quorum';
import { Runner } from './runner';

vi.mock('../steps', () => ({ workOf: ({ step }) => ({ apply: step.apply }) }));
vi.mock('./ending', () => ({ movesAfter: async () => ({ moves: [] }) }));

function start(stepByStep, apply = async () => undefined) {
  const [created] = lostQuorumJournal();
  const step = (id, after) => ({ id, after, apply, action: { kind: 'any' }, guards: [], changes: true });
  const state = foldJournal([{ ...created, plan: { ...created.plan, steps: [step('a', []), step('b', ['a'])] } }]);
  const journal = { append: (event) => applyEvent(state, event), sync: async () => undefined };
  const pass = { state, journal, scopeOf: (step) => ({ step }), redact: (text) => text, findBackups() {} };
  const runner = new Runner(pass, { stepByStep, pauseOnFailure: true });
  void runner.run();
  /** Returns how often each step has been started. */
  return async (command) => {
    await settle();
    runner.command({ kind: 'continue', ...command });
    await settle();
    return [...state.steps.values()].map(({ attempts }) => attempts.length);
  };
}

test('approving a step twice does not approve the next, and nor does a change of pace', async () => {
  const go = start(true);
  expect(await go({ stepByStep: true, step: 'a' })).toEqual([1, 0]);
  expect(await go({ stepByStep: true, step: 'a' })).toEqual([1, 0]);
  expect(await go({ stepByStep: false })).toEqual([1, 0]);
  expect(await go({ stepByStep: true, step: 'b' })).toEqual([1, 1]);
});

test('asking for a pause does not retry a step that has just failed', async () => {
  const go = start(false, () => Promise.reject(new Error('It broke.')));
  expect(await go({ stepByStep: true, step: null })).toEqual([1, 0]);
  expect(await go({ stepByStep: true, step: 'a' })).toEqual([2, 0]);
});
