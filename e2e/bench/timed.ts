import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { connectFlags } from '../../electron/drill/scenario';
import { seconds } from './measure';

/** Runs a whole `recover`, and reads the times since the approval from its journal. */
export async function timedRecovery(requorum, home: string, drill, flags: string[]) {
  const command = requorum(['recover', ...connectFlags(drill.connect), ...flags, '--yes', '--json']);
  let peakKiB = 0;
  const watcher = setInterval(() => {
    const status = readFileSync(`/proc/${command.child.pid}/status`, 'utf8');
    peakKiB = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? peakKiB);
  }, 200);
  command.child.once('exit', () => clearInterval(watcher));
  const launched = Date.now();
  const whole = await seconds(() => command);
  const result = await command;
  expect(result.code, result.stderr).toBe(0);

  const journal = readFileSync(join(home, 'runs', `${result.json().run}.jsonl`), 'utf8');
  const events = journal
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const approved = Date.parse(events[0].at);
  const since = (event) => (Date.parse(event.at) - approved) / 1000;
  const last = (type, step = /(?:)/) => events.findLast((event) => event.type === type && step.test(event.step ?? ''));
  if (process.env.BENCH_PROFILE) {
    for (const ended of events.filter(({ type }) => type === 'step-ended')) {
      const started = events.find(({ type, step }) => type === 'step-started' && step === ended.step);
      console.log(`    ${since(started).toFixed(2)} to ${since(ended).toFixed(2)}  ${ended.step}`);
    }
  }
  return {
    whole,
    beforeApproval: (approved - launched) / 1000,
    peakMiB: peakKiB / 1024,
    until: (type: string, step?: RegExp) => since(last(type, step)),
    untilLogged: (text: string) => since(events.find((event) => event.text === text)),
  };
}
