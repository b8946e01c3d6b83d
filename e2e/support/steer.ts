import { expect, test } from '@playwright/test';
import { createEngine } from '../../electron/run/create-engine';

/** Goes step by step. At each pause `onPause` may act, and returns a command, or nothing to go on. */
export async function steer({ connect }, choices, onPause) {
  let failed, plan;
  const failure = new Promise<never>((_, reject) => (failed = reject));
  const answer = async (pause) =>
    engine.command((await onPause(pause, plan)) ?? { kind: 'continue', stepByStep: true, step: pause.step });
  const engine = createEngine({
    ask: async () => null,
    onHost: () => undefined,
    onEvent: (event) => event.type === 'paused' && void answer(event).catch(failed),
  });
  try {
    await engine.connect(connect);
    await engine.diagnose();
    plan = await engine.plan(choices);
    return await Promise.race([engine.recover(plan.id, { stepByStep: true, pauseOnFailure: true }), failure]);
  } finally {
    await engine.close();
  }
}

/**
 * Leaves a run as it is when it breaks off before one of these steps. Its journal goes to `home`, by default one
 * that no later command sees.
 */
export async function breakOff(drill, choices, before: string | string[], home = test.info().outputPath('colleague')) {
  const own = process.env.REQUORUM_HOME;
  process.env.REQUORUM_HOME = home;
  try {
    const stop = ({ step, why }) => ([before].flat().includes(step) || why === 'failed' ? { kind: 'stop' } : undefined);
    const state = await steer(drill, choices, stop);
    expect([state.outcome, state.problem?.message]).toEqual(['partial', 'The operator stopped the run.']);
    return state;
  } finally {
    process.env.REQUORUM_HOME = own;
  }
}
