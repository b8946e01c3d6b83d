import { expect, test } from 'vitest';
import { machine } from '../drill/machine';
import { unreachable } from '../ssh/failures';
import { batching } from './batch';

function counted(exec = machine.exec) {
  const scripts = [];
  return { scripts, shell: batching({ exec: (script, options) => (scripts.push(script), exec(script, options)) }) };
}
const outcome = ({ code, stdout, stderr }) => [code, String(stdout), stderr];

test('scripts that begin together are sent once, and each gets its own bytes', async () => {
  const { scripts, shell } = counted();
  const results = await Promise.all(
    ['X=1; printf "é\\0"; exit', 'printf "$X" # a comment', 'echo 0'].map((s) => shell.exec(s)),
  );
  expect(results.map(outcome)).toEqual([
    [0, 'é\0', ''],
    [0, '', ''],
    [0, '0\n', ''],
  ]);
  expect(scripts).toHaveLength(1);
});

test('one that fails runs again by itself, for its own words', async () => {
  const { scripts, shell } = counted();
  const results = await Promise.all(['set -e; echo why >&2; false; echo late', 'echo b'].map((s) => shell.exec(s)));
  expect(results.map(outcome)).toEqual([
    [1, '', 'why\n'],
    [0, 'b\n', ''],
  ]);
  expect(scripts).toHaveLength(2);
});

test('one that hangs hides no other', async () => {
  const { shell } = counted();
  const [before, hanging, behind] = [
    shell.exec('echo a'),
    shell.exec('sleep 60', { timeoutMs: 100 }),
    shell.exec('echo c'),
  ];
  await expect(hanging).rejects.toThrow('did not end in time');
  expect([outcome(await before), outcome(await behind)]).toEqual([
    [0, 'a\n', ''],
    [0, 'c\n', ''],
  ]);
});

test('a host that is out of reach is tried once', async () => {
  const failure = unreachable('n1', 'no-answer', 'n1 gave no answer.', '');
  const { scripts, shell } = counted(() => Promise.reject(failure));
  const results = await Promise.allSettled([shell.exec('a'), shell.exec('b')]);
  expect(results.map(({ reason }) => reason)).toEqual([failure, failure]);
  expect(scripts).toHaveLength(1);
});
