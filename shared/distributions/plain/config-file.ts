import { isMap, isScalar, parseDocument, type Document, type Pair, type YAMLMap } from 'yaml';
import type { ConfigFormat } from '../../formats/format';
import type { EtcdSettings, SettingChanges } from '../../model';
import { folderOf } from '../../paths';

/** The flag's prefix for each section. etcd reads these settings there and nowhere else. */
const SECTIONS = { 'client-transport-security': '', 'peer-transport-security': 'peer-' };
const TLS_SETTING = /^(peer-)?((?:client-)?(?:cert|key)-file|trusted-ca-file|auto-tls)$/;

/** As etcd reads it: "yes" is true, a key may have any letter case, and the last of a repeated key counts. */
function parse(text: string): Document & { contents: YAMLMap } {
  const document = parseDocument(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' });
  if (document.errors.length === 0 && isMap(document.contents)) return document as Document & { contents: YAMLMap };
  // The text is not quoted, since it may hold secrets.
  const line = document.errors[0]?.linePos?.[0].line ?? 1;
  throw new Error(`etcd's configuration file is not a YAML mapping, at line ${line}. Correct it, and look again.`);
}

const keyOf = ({ key }: Pair): string => String(isScalar(key) ? key.value : key).toLowerCase();

/** By the names of their flags. An empty value is none. */
export function settingsInYaml(text: string): EtcdSettings {
  const entriesOf = (mapping: unknown): [string, unknown][] =>
    Object.entries(mapping ?? {}).map(([key, value]) => [key.toLowerCase(), value]);
  const entries = entriesOf(parse(text).toJS()).flatMap(([key, value]): [string, unknown][] => {
    if (!Object.hasOwn(SECTIONS, key)) return TLS_SETTING.test(key) ? [] : [[key, value]];
    return entriesOf(value).map(([name, inner]) => [SECTIONS[key as keyof typeof SECTIONS] + name, inner]);
  });
  const scalars = entries.filter(([, value]) => typeof value !== 'object' && value !== '');
  return Object.fromEntries(scalars.map(([setting, value]) => [setting, String(value)]));
}

export function logFolders(text: string): string[] {
  const outputs: unknown[] = [parse(text).toJS()['log-outputs']].flat();
  return outputs.map(String).flatMap((output) => (output.startsWith('/') ? folderOf(output) : []));
}

/** JSON stays JSON, and line ends stay as they were. */
function print(document: Document, original: string): string {
  const text = /^\s*\{/.test(original)
    ? `${JSON.stringify(document, null, 2)}\n`
    : document.toString({ lineWidth: 0, flowCollectionPadding: false });
  return original.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text;
}

/** Writes strings, as all that a plan changes are names, paths and URLs. */
function edit(text: string, changes: SettingChanges): string {
  const [document, before] = [parse(text), settingsInYaml(text)];
  const changed = Object.entries(changes).filter(([setting, value]) => (before[setting] ?? null) !== value);
  for (const [setting, value] of changed) {
    const [, peer, inner] = TLS_SETTING.exec(setting) ?? [];
    const section = `${peer ? 'peer' : 'client'}-transport-security`;
    const mapping = inner
      ? document.contents.items.findLast((pair) => keyOf(pair) === section)?.value
      : document.contents;
    if (!isMap(mapping)) throw new Error(`etcd's configuration file has no ${section} to put ${setting} in.`);
    const [key, pairs] = [inner ?? setting, mapping.items as Pair[]];
    const last = value === null ? undefined : pairs.findLast((pair) => keyOf(pair) === key);
    mapping.items = pairs.filter((pair) => pair === last || keyOf(pair) !== key);
    if (isScalar(last?.value)) last.value.value = value;
    else if (last) last.value = document.createNode(value);
    else if (value !== null) mapping.items.push(document.createPair(key, value));
  }
  const edited = changed.length === 0 ? text : print(document, text);
  // An alias or a merge key can lead an edit astray.
  const [after, wanted] = [settingsInYaml(edited), { ...before, ...changes }];
  const astray = Object.keys({ ...after, ...wanted }).find((key) => (after[key] ?? null) !== (wanted[key] ?? null));
  if (astray) throw new Error(`${astray} cannot be edited alone in etcd's configuration file. Spell it out there.`);
  return edited;
}

export const configFile: ConfigFormat = {
  edit,
  spell: (setting, value) => `${setting}: ${value}`,
  withoutForceFlag: (text) =>
    settingsInYaml(text)['force-new-cluster'] === 'true' ? edit(text, { 'force-new-cluster': null }) : text,
};
