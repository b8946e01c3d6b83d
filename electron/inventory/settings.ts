import { isIP } from 'node:net';
import { split } from 'shlex';
import type { Source } from '../../shared/model';
import { placeOf, type Encrypted } from './entries';
import type { Host } from './graph';
import { isHostName } from './parse/patterns';
import { textOf, Unresolved } from './template/values';
import { Evaluation, type VariableStore } from './variables';

interface Setting {
  /** Strongest first. Where both are set, Ansible's SSH plugin prefers the old name. */
  variables: string[];
  label: string;
  /** The value in its clean form, or null if it is not what `label` says. */
  clean(text: string): string | null;
}

/** In `[group:vars]`, a comment after a bare word becomes part of the value. */
const word = (text: string): string =>
  text
    .replace(/\s#.*/s, '')
    .trim()
    .replace(/^[\u201c\u2018](.*)[\u201d\u2019]$/, '$1');
const matching = (pattern: RegExp) => (text: string) => (pattern.test(word(text)) ? word(text) : null);
const asIs = (text: string): string => text;

function address(text: string): string | null {
  const bare = word(text).replace(/^\[(.*)\]$/, '$1');
  // Resolvers read 010.0.0.1 as octal and 10.1 as 10.0.0.1, which would reach some other machine.
  return isIP(bare) || (isHostName(bare) && !/[:@%]|^[\d.]+$/.test(bare)) ? bare : null;
}

function port(text: string): string | null {
  const number = Number(/^\d+(?=(\.0)?$)/.exec(word(text))?.[0]);
  return number >= 1 && number <= 65535 ? String(number) : null;
}

function sshArguments(text: string): string | null {
  try {
    split(text);
    return text;
  } catch {
    return null;
  }
}

export const SETTINGS = {
  address: { variables: ['ansible_ssh_host', 'ansible_host'], label: 'host name or IP address', clean: address },
  port: { variables: ['ansible_ssh_port', 'ansible_port'], label: 'port number', clean: port },
  user: {
    variables: ['ansible_ssh_user', 'ansible_user'],
    label: 'user name',
    clean: matching(/^(?!-)[\p{L}\p{M}\p{N}_.@\\+:-]+\$?$/u),
  },
  memberName: { variables: ['etcd_member_name'], label: 'member name', clean: matching(/^[^\s,=]+$/) },
  bindAddress: { variables: ['ip', 'ip6'], label: 'IP address', clean: address },
  accessAddress: { variables: ['access_ip', 'access_ip6'], label: 'IP address', clean: address },
  connection: { variables: ['ansible_connection'], label: 'connection type', clean: word },
  becomeMethod: { variables: ['ansible_become_method'], label: 'become method', clean: word },
  privateKey: {
    variables: ['ansible_ssh_private_key_file', 'ansible_private_key_file'],
    label: 'path of a private key',
    clean: word,
  },
  password: {
    variables: ['ansible_ssh_password', 'ansible_ssh_pass', 'ansible_password'],
    label: 'SSH password',
    clean: asIs,
  },
  sudoPassword: {
    variables: ['ansible_sudo_pass', 'ansible_become_pass', 'ansible_become_password'],
    label: 'sudo password',
    clean: asIs,
  },
  sshArgs: { variables: ['ansible_ssh_args'], label: 'list of ssh arguments', clean: sshArguments },
  commonArgs: { variables: ['ansible_ssh_common_args'], label: 'list of ssh arguments', clean: sshArguments },
  extraArgs: { variables: ['ansible_ssh_extra_args'], label: 'list of ssh arguments', clean: sshArguments },
} satisfies Record<string, Setting>;

export type SettingName = keyof typeof SETTINGS;

export interface Reading {
  text: string | null;
  source: Source | null;
  /** Set if the value is there but cannot be worked out. */
  problem: string | null;
  /** Encrypted text that the value needs, or that could set it. */
  locked: Encrypted[];
  /** Set on the problem of a host that has `ansible_connection=local` and no address of its own. */
  local?: true;
}

export function readSetting(store: VariableStore, host: Host, name: SettingName): Reading {
  const { variables, label, clean } = SETTINGS[name];
  const evaluation = new Evaluation(store);
  for (const variable of variables) {
    evaluation.locked = [];
    const entry = evaluation.find(host, variable);
    if (!entry) continue;
    const { source } = entry;
    try {
      const written = textOf(evaluation.resolve(host, entry));
      if (written === '') continue;
      const text = clean(written);
      if (text === null) throw new Unresolved(`it is not a valid ${label}`);
      return { text, source, problem: null, locked: evaluation.locked };
    } catch (error) {
      if (!(error instanceof Unresolved)) throw error;
      const problem = `${placeOf(source)}: ${variable} cannot be used, because ${error.message}.`;
      return { text: null, source, problem, locked: evaluation.locked };
    }
  }
  return { text: null, source: null, problem: null, locked: evaluation.locked };
}
