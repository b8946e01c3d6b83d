import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { absolutePath, expandHome } from '../home';
import { badInput } from './entries';
import { readText, splitLines } from './files';
import { SETTINGS } from './settings';

const NAME = 'ansible.cfg';

/** What is taken from ansible.cfg. Flags and variables beat all of it. */
export interface AnsibleConfig {
  user?: string;
  port?: number;
  privateKey?: string;
  vaultPasswordFile?: string;
}

/** Anyone could have put a file into a world-writable folder. Windows reports no such mode. */
function configIn(folder: string): string[] {
  return process.platform !== 'win32' && statSync(folder).mode & 0o002 ? [] : [join(folder, NAME)];
}

/** Ansible would be run from Kubespray's checkout, but a desktop launch has no useful working folder. */
function checkoutConfig(folder: string): string[] {
  if (existsSync(join(folder, 'cluster.yml')) && existsSync(join(folder, NAME))) return configIn(folder);
  return dirname(folder) === folder ? [] : checkoutConfig(dirname(folder));
}

function findConfig(inventoryFolder: string): string | undefined {
  const named = process.env.ANSIBLE_CONFIG && absolutePath(process.env.ANSIBLE_CONFIG);
  return [
    ...(named ? [join(named, NAME), named] : []),
    ...configIn(process.cwd()),
    ...checkoutConfig(inventoryFolder),
    join(homedir(), `.${NAME}`),
    join('/etc/ansible', NAME),
  ].find((file) => existsSync(file) && statSync(file).isFile());
}

/** As in Ansible, only the first file that is found counts. */
export function readAnsibleConfig(inventoryFolder: string): AnsibleConfig {
  const file = findConfig(inventoryFolder);
  const config: AnsibleConfig = {};
  if (!file) return config;
  let section = '';
  for (const [index, line] of splitLines(readText(file)).entries()) {
    section = /^\s*\[(.*?)\]/.exec(line)?.[1]?.trim().toLowerCase() ?? section;
    const [, key = '', written = ''] = /^\s*(\w+)\s*[=:](.*)/.exec(line) ?? [];
    const value = (written.split(/\s[;#]/)[0] ?? '').trim().replace(/^(["'])(.*)\1$/, '$2');
    if (section !== 'defaults' || !value) continue;
    const checked = ({ clean, label }: (typeof SETTINGS)['user' | 'port']): string => {
      const text = clean(value);
      if (text === null) throw badInput({ file, line: index + 1 }, `${key} is not a valid ${label}.`, 'Correct it.');
      return text;
    };
    const path = (): string => {
      const filled = value.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => process.env[name] ?? whole);
      return resolve(dirname(file), expandHome(filled));
    };
    const name = key.toLowerCase();
    if (name === 'remote_user') config.user = checked(SETTINGS.user);
    if (name === 'remote_port') config.port = Number(checked(SETTINGS.port));
    if (name === 'private_key_file') config.privateKey = path();
    if (name === 'vault_password_file') config.vaultPasswordFile = path();
  }
  return config;
}
