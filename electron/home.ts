import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where runs and settings are kept. */
export function stateFolder(): string {
  const { REQUORUM_HOME, LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (REQUORUM_HOME) return resolve(REQUORUM_HOME);
  if (process.platform === 'win32') return join(LOCALAPPDATA ?? homedir(), 'Requorum');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Requorum');
  return join(XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'requorum');
}
