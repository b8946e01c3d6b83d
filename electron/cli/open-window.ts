import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { toProblem } from '../../shared/errors';
import { launchEnvironment, type Launch } from '../api/launch';
import { ENDING_SIGNALS, say } from './terminal';

/** Looks where the `electron` package would, which cannot be asked: it would start a download. */
export function findElectron(packageRoot: string): string | null {
  try {
    const folder = dirname(createRequire(join(packageRoot, 'package.json')).resolve('electron'));
    const pathFile = join(folder, 'path.txt');
    const name = existsSync(pathFile) ? readFileSync(pathFile, 'utf8') : 'electron';
    const binary = join(process.env.ELECTRON_OVERRIDE_DIST_PATH ?? join(folder, 'dist'), name);
    return existsSync(binary) ? binary : null;
  } catch {
    return null;
  }
}

function hasDisplay(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  const hasDesktop = process.platform === 'darwin' || process.platform === 'win32';
  return hasDesktop ? !SSH_CONNECTION : Boolean(DISPLAY || WAYLAND_DISPLAY);
}

/** Shows the desktop app until it is closed. Resolves to the reason why that was not possible, or else to null. */
export async function showWindow(launch: Launch | null, sandbox: boolean): Promise<string | null> {
  const root = dirname(__dirname);
  if (!hasDisplay()) return 'There is no display.';
  const electron = findElectron(root);
  if (!electron) return `Electron is not installed. To fetch it, run "npm run postinstall" in ${root}.`;
  if (sandbox && process.getuid?.() === 0) {
    return "Chromium's sandbox cannot run as root. Use an ordinary account, or --no-sandbox to do without it.";
  }
  if (!sandbox) say("The window runs without Chromium's sandbox.");

  // Terminals inside editors set ELECTRON_RUN_AS_NODE.
  const { ELECTRON_RUN_AS_NODE, ...environment } = process.env;
  const app = spawn(electron, [root, ...(sandbox ? [] : ['--no-sandbox'])], {
    stdio: 'inherit',
    env: { ...environment, ...launchEnvironment(launch) },
  });
  // The app decides how to end. The terminal's own signals reach it directly; this process stays to clean up after it.
  let wasToldToEnd = false;
  const onSignal = (signal: NodeJS.Signals): void => {
    wasToldToEnd = true;
    if (signal === 'SIGTERM') app.kill(signal);
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, onSignal);
  try {
    await once(app, 'exit');
    return app.exitCode === 0 || wasToldToEnd
      ? null
      : `The window ended with ${app.signalCode ?? `status ${app.exitCode}`}.`;
  } catch (error) {
    return `Electron did not start: ${toProblem(error).message}.`;
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
  }
}
