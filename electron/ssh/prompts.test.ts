import { setImmediate as settle } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { answerHost, KeptSecrets, loginPassword, Prompts } from './prompts';

const need = (host) => loginPassword('ops', host, null);
const typing = (...answers) => vi.fn(async () => answers.shift() ?? null);
const hosts = Array.from({ length: 20 }, (_, index) => `n${index}`);

/** Returns what was sent to the host. */
async function logIn(prompts, host) {
  const attempt = prompts.attempt(need(host));
  const sent = [];
  while (sent.at(-1) !== 'right' && sent.at(-1) !== null) {
    sent.push(await attempt.next());
    await settle();
  }
  attempt.accepted();
  return sent;
}

test.each([false, true])('a typo reaches one host of twenty (asked ahead: %s)', async (ahead) => {
  const ask = typing('typo', 'right');
  const prompts = new Prompts(ask);
  if (ahead) await Promise.all(hosts.map((host) => prompts.askAhead(need(host))));
  const sent = await Promise.all(hosts.map((host) => logIn(prompts, host)));
  expect(sent.flat()).toEqual(['typo', ...hosts.map(() => 'right')]);
  expect(ask).toHaveBeenCalledTimes(2);
});

test('a host that dies without a verdict frees the others, and its password is not passed on', async () => {
  const prompts = new Prompts(typing('typo', 'right'));
  const dying = prompts.attempt(need('a'));
  await dying.next();
  const waiting = logIn(prompts, 'b');
  await settle();
  dying.end();
  expect(await waiting).toEqual(['right']);
});

test('what is typed for a host that died meanwhile goes to the next', async () => {
  const ask = vi.fn(async () => (dying.end(), 'right'));
  const prompts = new Prompts(ask);
  const dying = prompts.attempt(need('a'));
  expect(await Promise.all([dying.next(), logIn(prompts, 'b')])).toEqual([null, ['right']]);
  expect(ask).toHaveBeenCalledTimes(1);
});

test('an accepted password outlives its fleet, and a one-time code does not', async () => {
  const kept = new KeptSecrets();
  const code = (prompts) => answerHost(prompts, 'a', prompts.attempt(need('a')), 'One-time password:');
  const first = new Prompts(typing('typo', 'right', '123456'), kept);
  await logIn(first, 'a');
  expect(await code(first)).toBe('123456');
  const second = new Prompts(typing(), kept);
  expect([await logIn(second, 'b'), await code(second), second.secrets()]).toEqual([['right'], null, ['right']]);
});
