import { BrowserWindow, ipcMain, nativeTheme, screen, type IpcMainEvent } from 'electron';
import { join } from 'node:path';
import * as z from 'zod';
import type { Link } from '../api/link';
import { SettingsFile } from '../api/settings-file';
import { MESSAGE_CHANNEL, OPEN_CHANNEL } from './channels';
import { ORIGIN, SAFE_PREFERENCES } from './harden';

const sizeSchema = z.object({
  width: z.number().int(),
  height: z.number().int(),
  maximized: z.boolean(),
});
const FIRST_SIZE = { width: 1280, height: 840, maximized: false };

/** Opens the wizard as the operator left it. The position is the window manager's to choose: screens come and go. */
export function openWindow(): BrowserWindow {
  const file = new SettingsFile('window.json', sizeSchema);
  const size = file.read() ?? FIRST_SIZE;
  const room = screen.getPrimaryDisplay().workAreaSize;
  const window = new BrowserWindow({
    title: 'Requorum',
    icon: join(__dirname, 'icon.png'),
    width: Math.min(size.width, room.width),
    height: Math.min(size.height, room.height),
    minWidth: 640,
    minHeight: 480,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#0f1116' : '#f7f8fa',
    webPreferences: { ...SAFE_PREFERENCES, preload: join(__dirname, 'preload.cjs') },
  });
  if (size.maximized) window.maximize();
  window.on('close', () => {
    const { width, height } = window.getNormalBounds();
    file.write({ width, height, maximized: window.isMaximized() });
  });
  // The session lives in this process, so a page that crashed loses nothing.
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason !== 'launch-failed' && reason !== 'clean-exit') setImmediate(() => window.reload());
  });
  void window.loadURL(`${ORIGIN}/`);
  return window;
}

/** Serves the API to the wizard's own top frame, and to no other sender. */
export function linkWindow({ webContents }: BrowserWindow, openLink: (post: (message: string) => void) => Link): void {
  const isWizard = ({ sender, senderFrame }: IpcMainEvent) =>
    sender === webContents && senderFrame?.parent === null && senderFrame.origin === ORIGIN;
  let link: Link | undefined;
  ipcMain.on(OPEN_CHANNEL, (event) => {
    if (!isWizard(event)) return;
    link?.close();
    link = openLink((message) => webContents.send(MESSAGE_CHANNEL, message));
  });
  ipcMain.on(MESSAGE_CHANNEL, (event, message: unknown) => {
    if (isWizard(event)) link?.receive(message);
  });
  webContents.on('render-process-gone', () => link?.close());
  webContents.on('destroyed', () => link?.close());
}
