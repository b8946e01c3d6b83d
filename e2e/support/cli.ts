import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

export const BUILT_COMMAND = join(__dirname, '../../dist/requorum.cjs');

export interface CommandResult {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, parsed. */
  json: () => ReturnType<typeof JSON.parse>;
}

/** Await it for the result, or use `child` to watch, answer or interrupt it. */
export type RunningCommand = Promise<CommandResult> & { child: ChildProcessWithoutNullStreams };

export function runBuiltCommand(args: string[], env: NodeJS.ProcessEnv): RunningCommand {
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
