import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { RequorumError } from '../../shared/errors';
import { listOf } from '../../shared/words';
import { run, sh, succeeds } from '../host';
import type { ExecOptions, ExecResult, Shell } from '../ssh/types';

export type Progress = (text: string) => void;
export const quiet: Progress = () => undefined;

export const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** The deadline for downloads and image builds. */
export const SLOW = { timeoutMs: 30 * 60_000 };

/** Runs a script with `sh`, behind a command that places it, such as nsenter. */
export async function execute(wrapper: string[], script: string, options: ExecOptions = {}): Promise<ExecResult> {
  const { stdin = '', onStdout, timeoutMs = 120_000 } = options;
  const child = spawn('env', [`PATH=${PATH}`, 'LC_ALL=C', ...wrapper, 'sh', '-c', script], { detached: true });
  const deadline = setTimeout(() => {
    if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    child.stdout.destroy(new RequorumError('failed', `A command did not end in time: ${script.slice(0, 200)}`));
  }, timeoutMs);
  // A script is free to end without reading its input.
  pipeline(stdin instanceof Readable ? stdin : Readable.from([stdin]), child.stdin).catch(() => undefined);
  const handOver = async (): Promise<Buffer> => {
    for await (const chunk of child.stdout) {
      deadline.refresh();
      await onStdout?.(chunk as Buffer);
    }
    return Buffer.alloc(0);
  };
  try {
    const output = onStdout ? handOver() : buffer(child.stdout);
    const [stdout, stderr] = await Promise.all([output, text(child.stderr), once(child, 'exit')]);
    return { code: child.exitCode ?? 137, stdout, stderr };
  } finally {
    clearTimeout(deadline);
  }
}

/** The machine that the drill runs on. */
export const machine: Shell = { exec: (script, options) => execute([], script, options) };

/** Why this machine cannot run a drill, or null if it can. */
export function whyNoDrills(): RequorumError | null {
  if (process.platform !== 'linux') {
    return new RequorumError('input', 'Drills need Linux.', 'Run them as root in a Debian virtual machine.');
  }
  if (process.getuid?.() === 0) return null;
  return new RequorumError('input', 'Drills need root, because they boot hosts.', 'Run the command again with sudo.');
}

export function requireLinuxRoot(): void {
  const reason = whyNoDrills();
  if (reason) throw reason;
}

/** Installs those of the Debian packages that the machine lacks. */
export async function installPackages(names: string[], progress: Progress): Promise<void> {
  if (!(await succeeds(machine, sh`command -v apt-get`))) {
    const advice = 'Run them in a Debian virtual machine.';
    throw new RequorumError('input', 'Drills are built with apt, which this machine lacks.', advice);
  }
  const list = await run(machine, sh`dpkg-query -W -f ${'${db:Status-Status} ${Package} ${Provides} \n'}`);
  const installed = new Set(list.match(/^installed .*/gm)?.flatMap((line) => line.split(/[ ,]/)));
  const missing = names.filter((name) => !installed.has(name));
  if (missing.length === 0) return;
  progress(`Installing ${listOf(missing)}`);
  // One unreachable third-party source fails the update, but need not fail the install.
  const install = sh`
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qqy --no-install-recommends ${missing}`;
  await run(machine, install, SLOW);
}

/** Polls until the check neither throws nor gives `false`. */
export async function until(
  what: string,
  check: () => unknown,
  { timeoutMs = 90_000, hopeless = (): boolean => false } = {},
): Promise<void> {
  const end = Date.now() + timeoutMs;
  let cause = '';
  for (let pause = 20; Date.now() < end && !hopeless(); pause = Math.min(250, pause * 1.3)) {
    try {
      if ((await check()) !== false) return;
    } catch (error) {
      cause = ` ${String(error)}`;
    }
    await sleep(pause);
  }
  throw new RequorumError('failed', `Gave up waiting for ${what}.${cause}`);
}

/** Like Promise.all, but nothing is still under way when it rejects, so that clean-up can follow. */
export async function together<Tasks extends Promise<unknown>[] | []>(
  tasks: Tasks,
): Promise<{ -readonly [At in keyof Tasks]: Awaited<Tasks[At]> }> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
