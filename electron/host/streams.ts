import type { Shell } from '../ssh/types';
import { run, Script } from './script';
import { PassThrough, type Readable } from 'node:stream';

/** What a script prints, as fast as it is read. Bytes pass from host to host this way, and only through memory. */
export function outputOf(shell: Shell, script: Script): Readable {
  const stream = new PassThrough();
  const onStdout = (chunk: Buffer): Promise<void> =>
    new Promise((resolve, reject) => {
      stream.once('close', reject).write(chunk, (error) => {
        stream.off('close', reject);
        return error ? reject(error) : resolve();
      });
    });
  run(shell, script, { onStdout }).then(
    () => stream.end(),
    (error: Error) => stream.destroy(error),
  );
  return stream;
}
