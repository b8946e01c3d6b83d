import { resolve } from 'node:path';
import type { ConnectOptions } from '../../shared/model';
import { badInput, toJson, type Entry, type Variables } from './entries';
import { parseVariables } from './parse/yaml';
import { readLayers, type Layer } from './vars-files';

const ASSIGNMENT = /\s*([\w.-]+)=(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|((?:\{\{.*?\}\}|\S)*))(?:\s+|$)/sy;

/** Names that may be stored. Anything else could be a password, or be what a password's template refers to. */
const HARMLESS =
  /^(ansible_(ssh_)?(host|port|user|private_key_file)|ansible_(connection|become|become_user)|(access_)?ip6?|etcd_member_name|cluster_name|dns_domain|supplementary_addresses_in_ssl_keys|loadbalancer_apiserver|\w+_(user|port|host|domain|domain_name|address|ip|dir|file|path))$/;
const SSH_ARGUMENTS = /^ansible_ssh_(common_|extra_)?args$/;

function parseInline(text: string): Variables {
  if (/^\s*[[{]/.test(text)) return parseVariables(text, null);
  const variables: Variables = new Map();
  for (ASSIGNMENT.lastIndex = 0; ASSIGNMENT.lastIndex < text.trimEnd().length;) {
    const [, name, double, single, bare] = ASSIGNMENT.exec(text) ?? [];
    if (!name) throw badInput(null, 'expected name=value, JSON or @file.', 'Quote a value that contains spaces.');
    variables.set(name, { value: (double ?? single)?.replace(/\\(['"\\])/g, '$1') ?? bare ?? '', source: null });
  }
  return variables;
}

/** Later layers win. */
export function parseExtraVars(extraVars: string[]): Layer[] {
  return extraVars.flatMap((text) => (text.startsWith('@') ? readLayers(resolve(text.slice(1))) : [parseInline(text)]));
}

function isHarmless([name, { value }]: [string, Entry]): boolean {
  if (SSH_ARGUMENTS.test(name))
    return typeof value === 'string' && !/sshpass|password=|token|secret|:\S+@/i.test(value);
  return HARMLESS.test(name);
}

/** The options as they may be stored. What is left out is asked for again when it is needed. */
export function withoutSecrets(options: ConnectOptions): ConnectOptions {
  if (!options.extraVars) return options;
  const extraVars = options.extraVars.flatMap((text) => {
    if (text.startsWith('@')) return [`@${resolve(text.slice(1))}`];
    const variables = [...parseInline(text)];
    const kept = variables.filter(isHarmless);
    if (kept.length === 0) return [];
    return [kept.length === variables.length ? text : JSON.stringify(toJson({ value: new Map(kept), source: null }))];
  });
  return { ...options, extraVars };
}
