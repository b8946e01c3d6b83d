import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { buildSync } from 'esbuild';
import { draw } from './seed';

type Mode = 'kill' | 'cut';

/** Steps that leave the cluster alone, but write to a host's disk. */
const WRITING = ['snapshot', 'force-copy', 'fetch-snapshot', 'stage-restore'];

/** "before swap", "during swap", "after swap" and so on, for each kind of changing step in a plan. */
export function momentsOf(plan): string[] {
  const writes = plan.steps.filter(({ changes, skip, action }) => !skip && (changes || WRITING.includes(action.kind)));
  const kinds = [...new Set(writes.map(({ action }) => action.kind))];
  return kinds.flatMap((kind) => ['before', 'during', 'after'].map((moment) => `${moment} ${kind}`));
}

function runPass(program: string, job: object) {
  return new Promise<{ struck: string; stderr: string }>((resolve) =>
    execFile(process.execPath, [program, JSON.stringify(job)], (_, stdout, stderr) =>
      resolve({ struck: stdout.trim(), stderr }),
    ),
  );
}

/**
 * Starts a recovery and resumes it again and again, interrupting each pass at the next of `targets` that comes up,
 * until one pass is left alone. Returns the moments that were struck.
 */
export async function recoverUnderFire(home: string, { connect }, choices, mode: Mode, targets: string[]) {
  const program = join(home, 'saboteur.cjs');
  mkdirSync(home, { recursive: true });
  const entryPoints = [join(__dirname, 'saboteur.ts')];
  buildSync({ entryPoints, outfile: program, bundle: true, platform: 'node', external: ['*.node', 'cpu-features'] });
  cpSync(join(__dirname, '../../electron/host/scripts'), join(home, 'scripts'), { recursive: true });

  const struckSoFar: string[] = [];
  for (;;) {
    const [journal] = existsSync(join(home, 'runs')) ? readdirSync(join(home, 'runs')) : [];
    const run = journal?.replace('.jsonl', '');
    const left = targets.filter((target) => !struckSoFar.includes(target));
    const { struck, stderr } = await runPass(program, {
      connect,
      choices,
      run,
      mode,
      targets: left,
      delayMs: draw(5, 60),
    });
    if (!struck) {
      expect(stderr.trim(), `after: ${struckSoFar.join(', ')}`).toBe('{"outcome":"recovered","problem":null}');
      return struckSoFar;
    }
    struckSoFar.push(struck);
    if (mode === 'cut') execFileSync('nft', ['delete table inet chaos']);
    // The worst case: the work was done, and the line that says so never reached the disk.
    if (mode === 'kill' && struck.startsWith('after')) {
      const file = join(home, 'runs', readdirSync(join(home, 'runs'))[0]);
      writeFileSync(file, readFileSync(file, 'utf8').slice(0, -10));
    }
  }
}
