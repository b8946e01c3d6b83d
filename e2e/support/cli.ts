import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { expectShownCommandsRan } from './shown';

export const BUILT_COMMAND = join(__dirname, '../../dist/requorum.cjs');
export const YES = ['--yes', '--json'];

interface CommandResult {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, parsed. */
  json: () => ReturnType<typeof JSON.parse>;
}

/** Await it for the result, or use `child` to watch, answer or interrupt it. */
export type RunningCommand = Promise<CommandResult> & { child: ChildProcessWithoutNullStreams };

export function runBuiltCommand(args: string[], env?: NodeJS.ProcessEnv): RunningCommand {
  const child = spawn(process.execPath, [BUILT_COMMAND, ...args], { env: { ...process.env, ...env } });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const json = () => {
    if (!stdout) throw new Error(`requorum ${args[0]} printed no JSON: ${stderr}`);
    return JSON.parse(stdout);
  };
  const result = once(child, 'close').then(([code]) => ({ code, stdout, stderr, json }));
  return Object.assign(result, { child });
}

/** For a command that was given `--json`. Resolves to its report. */
export async function expectOutcome(command, outcome = 'recovered') {
  const result = await command;
  const report = result.json();
  expect([report.outcome, report.steps.filter(({ status }) => status === 'failed')], result.stderr).toEqual([
    outcome,
    [],
  ]);
  expect(result.code).toBe(outcome === 'recovered' ? 0 : 1);
  expectShownCommandsRan(report.run);
  return report;
}

export const statusOf = (report, id: string) => report.steps.find((step) => step.id === id)?.status;

/** An undo succeeds, and leaves a run that is no longer a recovery. */
export async function expectUndone(command) {
  const { code, stderr, json } = await command;
  expect([code, json().undone, json().outcome], stderr).toEqual([0, true, 'partial']);
  return json();
}
