import { app, Menu, shell, type BrowserWindow, type MenuItemConstructorOptions as Item } from 'electron';
import type { MenuAction } from '../../shared/api';
import { stateFolder } from '../home';

const separator: Item = { type: 'separator' };

export function installMenus(window: BrowserWindow, send: (action: MenuAction) => void): void {
  const isMac = process.platform === 'darwin';
  const action = (id: MenuAction, label: string, accelerator?: string): Item => ({
    id,
    label,
    accelerator,
    click: () => send(id),
  });
  const roles = (...names: Item['role'][]): Item[] => names.map((role) => ({ role }));

  const file = [
    action('new-recovery', '&New Recovery', 'CmdOrCtrl+N'),
    action('open-inventory', '&Open Inventory…', 'CmdOrCtrl+O'),
    action('past-runs', '&Past Runs', 'CmdOrCtrl+Shift+O'),
    separator,
    action('export', '&Export…', 'CmdOrCtrl+E'),
    { label: 'Show Stored Runs and Settings', click: () => void shell.openPath(stateFolder()) },
    separator,
    ...roles(isMac ? 'close' : 'quit'),
  ];
  const edit = [
    ...roles('undo', 'redo'),
    separator,
    ...roles('cut', 'copy', 'paste', 'selectAll'),
    separator,
    action('find', '&Find', 'CmdOrCtrl+F'),
  ];
  const view = [
    action('refresh', '&Check Hosts Again', 'CmdOrCtrl+R'),
    separator,
    ...roles('resetZoom', 'zoomIn', 'zoomOut'),
    separator,
    ...roles('togglefullscreen'),
  ];
  const help = [
    action('start-drill', 'Start a &Drill…'),
    action('sample-run', 'Browse a &Sample Run'),
    ...(isMac ? [] : [separator, ...roles('about')]),
  ];

  app.setAboutPanelOptions({ applicationName: 'Requorum', applicationVersion: app.getVersion() });
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(isMac ? roles('appMenu') : []),
      { label: '&File', submenu: file },
      { label: '&Edit', submenu: edit },
      { label: '&View', submenu: view },
      ...(isMac ? roles('windowMenu') : []),
      { label: '&Help', role: 'help', submenu: help },
    ]),
  );
  window.webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
    if (isEditable) Menu.buildFromTemplate(roles('cut', 'copy', 'paste', 'selectAll')).popup({ window });
    else if (selectionText) Menu.buildFromTemplate(roles('copy')).popup({ window });
  });
}
