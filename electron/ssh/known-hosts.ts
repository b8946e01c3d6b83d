import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { memo } from '../../shared/memo';
import { fileVersion, readText, trimmedLines } from './files';
import { matchesList } from './patterns';

export interface KnownKey {
  marker: '' | '@revoked' | '@cert-authority';
  /** The public key in base64. */
  key: string;
  file: string;
  line: number;
}

export function keyType(key: string): string {
  const blob = Buffer.from(key, 'base64');
  return blob.length < 4 ? '' : blob.toString('latin1', 4, 4 + blob.readUInt32BE(0));
}

export function fingerprint(key: string): string {
  return `SHA256:${createHash('sha256').update(key, 'base64').digest('base64').replace(/=+$/, '')}`;
}

function hashName(name: string, salt: string): string {
  return `|1|${salt}|${createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64')}`;
}

/** One file. It grows by appending, and then only the new lines are read, and tried against each name. */
class Index {
  version: string | null = null;
  text = '';
  private lines = 0;
  private readonly byName = new Map<string, KnownKey[]>();
  /** Hashed names and wildcards, which have to be tried one by one. */
  private readonly others: { matches(name: string): boolean; known: KnownKey }[] = [];
  private readonly searches = new Map<string, { tried: number; found: KnownKey[] }>();

  constructor(private readonly file: string) {}

  extendTo(text: string): void {
    const lines = trimmedLines(text.slice(this.text.length));
    lines.forEach((line, at) => this.add(line, this.lines + at + 1));
    this.lines += lines.length - 1;
    this.text = text;
  }

  lookup(name: string): KnownKey[] {
    const search = memo(this.searches, name, () => ({ tried: 0, found: [] }));
    for (const { matches, known } of this.others.slice(search.tried)) if (matches(name)) search.found.push(known);
    search.tried = this.others.length;
    return [...(this.byName.get(name) ?? []), ...search.found];
  }

  private add(text: string, line: number): void {
    const fields = text.split(/\s+/);
    const marker = text.startsWith('@') ? fields.shift()?.toLowerCase() : '';
    const [names, , key] = fields;
    // Like ssh, pass over lines that make no sense.
    if (!names || !key || names.startsWith('#')) return;
    if (marker !== '' && marker !== '@revoked' && marker !== '@cert-authority') return;
    const known: KnownKey = { marker, key, file: this.file, line };
    const patterns = names.toLowerCase().split(',');
    const salt = /^\|1\|([^|]+)\|/.exec(names)?.[1];
    if (salt) this.others.push({ known, matches: (name) => hashName(name, salt) === names });
    else if (/[*?!]/.test(names)) this.others.push({ known, matches: (name) => matchesList(patterns, name) });
    else for (const name of patterns) memo(this.byName, name, () => []).push(known);
  }
}

/** known_hosts files. Each is read again when it changes, so a correction needs no restart. */
export class KnownHosts {
  private readonly indexes = new Map<string, Index>();

  /** `name` is `host`, or `[host]:port`, in lower case. */
  lookup(files: readonly string[], name: string): KnownKey[] {
    return files.flatMap((file) => this.current(file).lookup(name));
  }

  private current(file: string): Index {
    const version = fileVersion(file);
    const earlier = this.indexes.get(file);
    if (earlier?.version === version) return earlier;
    const text = readText(file) ?? '';
    const index = earlier?.text.endsWith('\n') && text.startsWith(earlier.text) ? earlier : new Index(file);
    index.extendTo(text);
    index.version = version;
    this.indexes.set(file, index);
    return index;
  }
}

export function knownHostsLine(name: string, key: string, hashed: boolean): string {
  return `${hashed ? hashName(name, randomBytes(20).toString('base64')) : name} ${keyType(key)} ${key}\n`;
}

export function appendKnownHosts(file: string, lines: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const lastLineIsOpen = /[^\n]/.test((readText(file) ?? '').slice(-1));
  appendFileSync(file, lastLineIsOpen ? `\n${lines}` : lines, { mode: 0o600 });
}
