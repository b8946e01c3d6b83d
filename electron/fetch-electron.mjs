// Runs at install. Electron would otherwise download itself at first launch, in the middle of an incident.
// Requorum works without it, in a browser, so a failed download does not fail the install.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';

const installer = createRequire(import.meta.url).resolve('electron/install.js');
const { status, stderr } = spawnSync(process.execPath, [installer], { encoding: 'utf8', timeout: 10 * 60_000 });
if (status !== 0) {
  console.warn(`Electron was not fetched (${stderr.split('\n')[0] || 'it took too long'}).`);
  console.warn('Requorum will serve its wizard to a browser instead.');
}
