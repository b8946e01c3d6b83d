import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { ConnectOptions } from '../shared/model';

/** Where runs and settings are kept. */
export function stateFolder(): string {
  const { REQUORUM_HOME, LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (REQUORUM_HOME) return resolve(REQUORUM_HOME);
  if (process.platform === 'win32') return join(LOCALAPPDATA ?? homedir(), 'Requorum');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Requorum');
  return join(XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'requorum');
}

/** Expands a leading tilde, which no shell has done in `--flag=~/file` or in the window. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}

export function absolutePath(path: string): string {
  return resolve(expandHome(path));
}

const PATH_OPTIONS = ['inventory', 'privateKey', 'vaultPasswordFile', 'sshConfig', 'knownHosts'] as const;

/** Runs and recent clusters remember these options, for use from any folder. */
export function withAbsolutePaths(given: ConnectOptions): ConnectOptions {
  const options = { ...given };
  for (const key of PATH_OPTIONS) if (given[key]) options[key] = absolutePath(given[key]);
  options.extraVars &&= options.extraVars.map((text) =>
    text.startsWith('@') ? `@${absolutePath(text.slice(1))}` : text,
  );
  return options;
}
