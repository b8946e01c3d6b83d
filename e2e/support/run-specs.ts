// Runs Playwright under a virtual display, in a new network namespace that has no route out.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { baseImage, etcdLayer } from '../../electron/drill/images';
import { Lab } from '../../electron/drill/lab';
import { electronFolder } from './electron-runtime';

const prefix = `${process.env.DRILL_PREFIX ?? 'test'}-${process.pid}`;

async function main() {
  execFileSync(process.execPath, ['electron/build.mjs'], { stdio: 'inherit' });
  // Whatever needs the network comes first.
  electronFolder();
  await Promise.all([baseImage(console.log), etcdLayer('3.4', console.log), etcdLayer('3.5', console.log)]);

  // The display's socket file is shared by the whole machine, so Xvfb is asked for a number that is this run's alone.
  const command = `ip link set lo up && exec xvfb-run -a -n ${process.pid} -s '-screen 0 1600x1200x24' "$@"`;
  const playwright = ['node_modules/.bin/playwright', 'test', '--config', 'e2e/playwright.config.ts'];
  const child = spawn('unshare', ['--net', 'sh', '-c', command, 'sh', ...playwright, ...process.argv.slice(2)], {
    stdio: 'inherit',
    env: { ...process.env, DRILL_PREFIX: prefix },
  });
  // An interrupt reaches Playwright too. This process stays to remove the labs.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);
  const [code] = await once(child, 'exit');
  for (const name of Lab.names()) if (name.startsWith(`${prefix}-`)) await Lab.remove(name);
  process.exit(code ?? 1);
}

void main();
