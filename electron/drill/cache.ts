import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { run, sh } from '../host';
import { machine, requireLinuxRoot, SLOW } from './machine';

/** Images and running labs. Only root may enter: images hold set-uid programs, and labs hold keys. */
export const DRILL_HOME = '/var/cache/requorum-drill';

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

/** The kernel drops the lock when its holder dies, so it is never stale. */
async function withLock(file: string, work: () => Promise<void>): Promise<void> {
  const holder = spawn('flock', [file, 'sh', '-c', 'echo held; exec cat'], { stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    await once(holder.stdout, 'readable');
    await work();
  } finally {
    holder.stdin.end();
    holder.stdout.destroy();
  }
}

/** A folder that is filled once for the whole machine, and again whenever its recipe changes. */
export async function cached(
  name: string,
  recipe: string,
  fill: (folder: string) => Promise<unknown>,
): Promise<string> {
  requireLinuxRoot();
  const folder = join(DRILL_HOME, 'images', `${name}-${digest(recipe)}`);
  if (existsSync(folder)) return folder;
  await mkdir(join(DRILL_HOME, 'images'), { recursive: true, mode: 0o700 });
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(folder)) return;
    const draft = `${folder}.draft`;
    await run(machine, sh`rm -rf --one-file-system ${draft}; mkdir -m 755 ${draft}`, SLOW);
    await fill(draft);
    await rename(draft, folder);
  });
  return folder;
}
