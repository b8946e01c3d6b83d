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
