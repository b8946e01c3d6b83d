import { expect, test } from 'vitest';
import { whyNotComing } from './crashes';

const crash = (ts) => `{"level":"fatal","ts":"${ts}","msg":"discovery failed","error":"bad \\"url\\""}`;
const judge = (supervisor, ...signs) =>
  whyNotComing(
    { host: 'n3', install: { supervisor } },
    signs.map(([seconds, pid, log = '']) => ({ at: seconds * 1000, pid, log })),
  );

test('two crashes that were seen end the wait, with the last words', () => {
  const reason = judge('systemd', [2, '9'], [4, '', crash(1)], [6, '', crash(2)]);
  expect(reason).toBe('etcd on n3 keeps crashing: discovery failed: bad "url"');
});

test('an old crash, one restart and a kubelet that takes its time do not', () => {
  expect(judge('static-pod', [2, '', crash(1)], [80, '', crash(1)])).toBeNull();
  expect(judge('systemd', [2, '9'], [4, '', crash(1)], [6, '10'])).toBeNull();
  expect(judge('systemd', [2, '', crash(1)], [40, '', crash(1)])).toContain('nothing starts it again');
});
