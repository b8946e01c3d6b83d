import { app, type BrowserWindow } from 'electron';
import { join } from 'node:path';
import type { ConnectOptions } from '../../shared/model/connection';
import { Backend } from '../api/backend';
import { takeLaunchOptions } from '../api/launch';
import { openLink } from '../api/link';
import { services } from '../api/services';
import { Site } from '../api/site';
import { stateFolder } from '../home';
import { desktopShell } from './dialogs';
import { hardenApp, hardenSession } from './harden';
import { installMenus } from './menu';
import { announceRuns, closeWithCare, keepAwakeDuringRuns } from './run-habits';
import { linkWindow, openWindow } from './window';

const launchOptions = takeLaunchOptions();

// The single-instance lock lives here too, so there is one window for each state folder.
app.setPath('userData', join(stateFolder(), 'window'));
app.setAppUserModelId('org.requorum.app');
hardenApp();

if (app.requestSingleInstanceLock({ launchOptions })) {
  void app.whenReady().then(start);
} else {
  console.error('Requorum is open already, so its window was brought forward.');
  app.exit();
}

function start(): void {
  const site = new Site(join(__dirname, 'renderer'));
  hardenSession(site);
  const window = openWindow();
  const backend = new Backend(services, desktopShell(window, site));
  linkWindow(window, (post) => openLink(backend.api, backend.feed, post));
  installMenus(window, (action) => backend.feed.menu(action));
  keepAwakeDuringRuns(backend);
  announceRuns(window, backend);
  closeWithCare(window, backend);
  backend.open(launchOptions);
  app.on('second-instance', (_event, _argv, _folder, data) => {
    bringForward(window);
    backend.open((data as { launchOptions: ConnectOptions | null }).launchOptions);
  });
}

function bringForward(window: BrowserWindow): void {
  if (window.isMinimized()) window.restore();
  window.show();
}
