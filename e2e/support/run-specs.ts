// Runs Playwright under a virtual display, in a new network namespace that has no route out.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { baseImage, etcdLayer } from '../../electron/drill/images';
import { kubernetesLayer } from '../../electron/drill/kubeadm/image';
import { Lab } from '../../electron/drill/lab';
import { electronFolder } from './electron-runtime';
import { exitWith } from './exit';
import { loginTools } from './login-tools';

const family = process.env.DRILL_PREFIX ?? 'test';
const prefix = `${family}-${process.pid}`;

/** Removes this run's labs, and those of earlier runs that were killed. */
async function removeLabs() {
  for (const name of Lab.names().filter((name) => name.startsWith(`${family}-`))) {
    const run = Number.parseInt(name.slice(family.length + 1));
    if (run === process.pid || (run > 0 && !existsSync(`/proc/${run}`))) await Lab.remove(name);
  }
}

async function main() {
  execFileSync(process.execPath, ['electron/build.mjs'], { stdio: 'inherit' });
  // Whatever needs the network comes first.
  electronFolder();
  await Promise.all([
    baseImage(console.log),
    etcdLayer('3.4', console.log),
    etcdLayer('3.5', console.log),
    loginTools(),
    kubernetesLayer(console.log),
  ]);

  const command = `ip link set lo up && exec xvfb-run -a -s '-screen 0 1600x1200x24' "$@"`;
  const playwright = ['node_modules/.bin/playwright', 'test', '--config', 'e2e/playwright.config.ts'];
  const child = spawn('unshare', ['--net', 'sh', '-c', command, 'sh', ...playwright, ...process.argv.slice(2)], {
    stdio: 'inherit',
    env: { ...process.env, DRILL_PREFIX: prefix },
  });
  // An interrupt reaches Playwright too. This process stays to remove the labs.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);
  const [code] = await once(child, 'exit');
  await removeLabs();
  process.exit(code ?? 1);
}

main().catch(exitWith);
