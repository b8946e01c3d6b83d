import { UnreachableError, type ExecOptions, type ExecResult, type Shell } from '../ssh/types';
import { Framing } from './frames';

/** Once the host has printed nothing for this long, one script is taken to hang. */
const STALL_MS = 3000;
const LIMIT_BYTES = 16 * 2 ** 20;

interface Queued {
  script: string;
  options: ExecOptions;
  resolve(result: ExecResult | Promise<ExecResult>): void;
}

/**
 * Sends the scripts that begin at the same moment as one, since each further root shell costs the host a sudo.
 * Only for scripts that change nothing: one that fails or hangs, and all behind a hanging one, run again by themselves.
 */
export function batching(shell: Shell): Shell {
  const queue: Queued[] = [];
  return {
    ...shell,
    exec(script, options = {}) {
      if (options.stdin !== undefined || options.onStdout) return shell.exec(script, options);
      if (queue.length === 0) queueMicrotask(() => void send(shell, queue.splice(0)));
      return new Promise((resolve) => queue.push({ script, options, resolve }));
    },
  };
}

async function send(shell: Shell, batch: Queued[]): Promise<void> {
  const framing = new Framing();
  const joined = batch.map(({ script }) => `(\n${script}\n) 2>/dev/null; ${framing.end.text}`);
  const chunks: Buffer[] = [];
  let bytes = 0;
  const onStdout = (chunk: Buffer): void => {
    chunks.push(chunk);
    if ((bytes += chunk.length) > LIMIT_BYTES) throw new Error('A script prints without end.');
  };
  try {
    await shell.exec(joined.join('\n'), { timeoutMs: STALL_MS, onStdout });
  } catch (error) {
    if (error instanceof UnreachableError) return batch.forEach(({ resolve }) => resolve(Promise.reject(error)));
  }
  const frames = framing.split(Buffer.concat(chunks));
  for (const [at, { script, options, resolve }] of batch.entries()) {
    const frame = frames[at];
    resolve(frame?.status === 0 ? { code: 0, stdout: frame.output, stderr: '' } : shell.exec(script, options));
  }
}
