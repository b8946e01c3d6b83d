import type { EtcdSettings, SettingChanges } from '../model';
import { withoutForceFlag } from './force-flag';
import type { ConfigFormat } from './format';

const ASSIGNMENT = /^\s*(\w+)\s*=\s*(.*?)\s*$/;

function variableOf(setting: string): string {
  return `ETCD_${setting.toUpperCase().replaceAll('-', '_')}`;
}

function settingOf(variable: string): string | undefined {
  return /^ETCD_(\w+)$/.exec(variable)?.[1]?.toLowerCase().replaceAll('_', '-');
}

/** etcd's settings among a process's variables. */
export function settingsIn(environment: Iterable<readonly [string, string]>): EtcdSettings {
  const settings = [...environment].map(([variable, value]) => [settingOf(variable), value]);
  return Object.fromEntries(settings.filter(([setting]) => setting));
}

/** Lines as systemd joins them, each with its own line end. */
function logicalLines(text: string): string[] {
  return text.split(/(?<=\n)(?<!^(?!\s*[#;]).*\\\r?\n)/m);
}

function parseLine(line: string): [variable: string, value: string] | undefined {
  const [, variable, value = ''] = ASSIGNMENT.exec(line.replace(/\\\r?\n/g, '')) ?? [];
  const [, quote, quoted = ''] = /^(["'])(.*)\1$/.exec(value) ?? [];
  const text = quote === '"' ? quoted.replace(/\\(["\\$`])/g, '$1') : quote ? quoted : value;
  return variable ? [variable, text] : undefined;
}

/** etcd's settings in a systemd environment file. A later line wins. */
export function parseEnvFile(text: string): [setting: string, value: string][] {
  return logicalLines(text).flatMap((line) => {
    const [variable = '', value = ''] = parseLine(line) ?? [];
    const setting = settingOf(variable);
    return setting ? [[setting, value]] : [];
  });
}

function envLine(setting: string, value: string): string {
  if (/[\r\n]/.test(value)) throw new Error(`The value of ${setting} holds a line break.`);
  const plain = /^[\w=:/,.@[\]+-]*$/.test(value);
  return `${variableOf(setting)}=${plain ? value : `"${value.replace(/["\\$`]/g, '\\$&')}"`}`;
}

export function editEnvFile(text: string, changes: SettingChanges): string {
  const ending = text.includes('\r\n') ? '\r\n' : '\n';
  const missing = new Map(Object.entries(changes));
  const edited = logicalLines(text).map((line) => {
    const [variable = '', current] = parseLine(line) ?? [];
    const setting = settingOf(variable) ?? '';
    const value = changes[setting];
    missing.delete(setting);
    if (value === undefined || value === current) return line;
    return value === null ? '' : envLine(setting, value) + ending;
  });
  const added = [...missing].flatMap(([setting, value]) => (value === null ? [] : envLine(setting, value) + ending));
  const body = edited.join('');
  return body + (added.length > 0 && body && !body.endsWith('\n') ? ending : '') + added.join('');
}

export const envFile: ConfigFormat = { edit: editEnvFile, spell: envLine, withoutForceFlag };
