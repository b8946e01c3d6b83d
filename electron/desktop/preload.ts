import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { DesktopBridge } from '../../shared/api';
import { MESSAGE_CHANNEL, OPEN_CHANNEL } from './channels';

const bridge: DesktopBridge = {
  post: (message) => ipcRenderer.send(MESSAGE_CHANNEL, message),
  listen(receive) {
    ipcRenderer.on(MESSAGE_CHANNEL, (_event, message: string) => receive(message));
    ipcRenderer.send(OPEN_CHANNEL);
  },
  // Before Electron 29 there is no webUtils, and the path is on the file itself.
  pathOf: (file) => webUtils?.getPathForFile(file) ?? (file as File & { path: string }).path,
};

contextBridge.exposeInMainWorld('requorum', bridge);
