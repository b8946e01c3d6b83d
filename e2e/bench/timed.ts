import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { connectFlags } from '../../electron/drill/scenario';
import { seconds } from './measure';

/** Not a number once the process has ended. */
export function peakMiBOf(pid: number) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** The times since the approval, from the journal of the latest run. */
export function latestRun(home: string) {
  const file = readdirSync(join(home, 'runs')).sort().at(-1)!;
  const events = readFileSync(join(home, 'runs', file), 'utf8')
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
    approved,
    until: (type: string, step?: RegExp) => since(last(type, step)),
    untilLogged: (text: string) => since(events.find((event) => event.text === text)),
  };
}

/** Runs a whole `recover`. */
export async function timedRecovery(requorum, home: string, drill, flags: string[]) {
  const command = requorum(['recover', ...connectFlags(drill.connect), ...flags, '--yes', '--json']);
  let peakMiB = 0;
  const watcher = setInterval(() => (peakMiB = peakMiBOf(command.child.pid) || peakMiB), 200);
  command.child.once('exit', () => clearInterval(watcher));
  const launched = Date.now();
  const whole = await seconds(() => command);
  const result = await command;
  expect(result.code, result.stderr).toBe(0);
  const run = latestRun(home);
  return { ...run, whole, beforeApproval: (run.approved - launched) / 1000, peakMiB };
}
