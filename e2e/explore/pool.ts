import { spawn } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { Lab } from '../../electron/drill/lab';
import type { Incident } from './incident';
import type { Result } from './play';

const DEADLINE_MS = 30 * 60_000;
const NO_WRITES = { acknowledged: 0, lost: 0, statedLosses: 0, destroyed: 0 };

/** Plays incidents side by side, each in its own process, network and lab. */
export class Pool {
  private readonly bundle: string;
  private readonly worker: string;
  private readonly running = new Map<string, () => void>();
  private labs = 0;

  /** Copies the product and the explorer, so that a build or an edit meanwhile changes nothing. */
  constructor(
    product: string,
    private readonly folder: string,
  ) {
    this.bundle = join(folder, 'product/requorum.cjs');
    cpSync(product, this.bundle);
    // Early releases have no such folder.
    const scripts = join(dirname(product), 'scripts');
    if (existsSync(scripts)) cpSync(scripts, join(folder, 'product/scripts'), { recursive: true });
    this.worker = join(folder, 'explorer/worker.cjs');
    const entryPoints = [join(__dirname, 'worker.ts')];
    const external = ['*.node', 'cpu-features'];
    buildSync({ entryPoints, outfile: this.worker, bundle: true, platform: 'node', external });
    cpSync(join(__dirname, '../../electron/host/scripts'), join(folder, 'explorer/scripts'), { recursive: true });
  }

  async play(incident: Incident, title: string) {
    const began = Date.now();
    const name = `${process.env.DRILL_PREFIX ?? 'explore'}-${process.pid}-${++this.labs}`;
    const folder = join(this.folder, title);
    const job = JSON.stringify({ incident, name, bundle: this.bundle, folder });
    const isolated = ['--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
    // In a group of its own, so that the product ends with it.
    const child = spawn('unshare', [...isolated, process.execPath, this.worker, job], { detached: true });
    const kill = () => void (child.exitCode === null && child.signalCode === null && process.kill(-child.pid!, 9));
    this.running.set(name, kill);
    const deadline = setTimeout(kill, DEADLINE_MS);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
    clearTimeout(deadline);
    await Lab.remove(name);
    this.running.delete(name);
    const failure = { invariant: 0, message: stderr.trim().slice(-1000) || 'It was killed.' };
    const result: Result = stdout ? JSON.parse(stdout) : { failure, plans: 0, mended: [], writes: NO_WRITES };
    return { ...result, incident, folder, seconds: Math.round((Date.now() - began) / 1000) };
  }

  /** Each `play` then takes its lab down. */
  interrupt() {
    for (const kill of this.running.values()) kill();
  }
}

export type Played = Awaited<ReturnType<Pool['play']>>;
