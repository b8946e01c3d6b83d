import { app, type BrowserWindow } from 'electron';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Backend } from '../api/backend';
import { takeLaunch, type Launch } from '../api/launch';
import { openLink } from '../api/link';
import { PageFiles } from '../api/page-files';
import { services } from '../api/services';
import { stateFolder } from '../home';
import { desktopDialogs } from './dialogs';
import { announceRuns, confirmCloseDuringRuns, keepAwakeDuringRuns } from './during-runs';
import { hardenApp, hardenSession } from './harden';
import { installMenus } from './menu';
import { linkWindow, openWindow } from './window';

const launch = takeLaunch();

// The single-instance lock lives here too, so there is one window for each state folder.
const userData = join(stateFolder(), 'window');
mkdirSync(userData, { recursive: true, mode: 0o700 });
app.setPath('userData', userData);
app.setAppUserModelId('org.requorum.app');
hardenApp();

// A drill lasts only as long as the command that made it, so it is not handed over: that command serves it instead.
if (app.requestSingleInstanceLock({ launch: launch?.drill ? null : launch })) {
  void app.whenReady().then(start);
} else {
  console.error('Requorum is open already, so its window was brought forward.');
  app.exit(launch?.drill ? 1 : 0);
}

function start(): void {
  const files = new PageFiles(join(__dirname, 'renderer'));
  hardenSession(files);
  const window = openWindow();
  const backend = new Backend(services, desktopDialogs(window, files));
  linkWindow(window, (post) => openLink(backend.api, backend.feed, post));
  installMenus(window, (action) => backend.feed.menu(action));
  keepAwakeDuringRuns(backend);
  announceRuns(window, backend);
  confirmCloseDuringRuns(window, backend);
  backend.open(launch);
  app.on('second-instance', (_event, _argv, _folder, data) => {
    bringForward(window);
    backend.open((data as { launch: Launch | null }).launch);
  });
}

function bringForward(window: BrowserWindow): void {
  if (window.isMinimized()) window.restore();
  window.show();
}
