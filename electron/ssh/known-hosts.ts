import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileVersion, readText, splitLines } from './files';
import { matchesList } from './patterns';
import { remembered } from './waiting';

export interface KnownKey {
  marker: '' | '@revoked' | '@cert-authority';
  /** The public key in base64. */
  key: string;
  file: string;
  line: number;
}

interface Index {
  version: string | null;
  byName: Map<string, KnownKey[]>;
  /** Hashed names and wildcards, which have to be tried one by one. */
  others: { matches(name: string): boolean; known: KnownKey }[];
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

function readIndex(file: string): Index {
  const index: Index = { version: fileVersion(file), byName: new Map(), others: [] };
  splitLines(readText(file) ?? '').forEach((text, at) => {
    const fields = text.split(/\s+/);
    const marker = text.startsWith('@') ? fields.shift()?.toLowerCase() : '';
    const [names, , key] = fields;
    // Like ssh, pass over lines that make no sense.
    if (!names || !key || names.startsWith('#')) return;
    if (marker !== '' && marker !== '@revoked' && marker !== '@cert-authority') return;
    const known: KnownKey = { marker, key, file, line: at + 1 };
    const patterns = names.toLowerCase().split(',');
    const salt = /^\|1\|([^|]+)\|/.exec(names)?.[1];
    if (salt) index.others.push({ known, matches: (name) => hashName(name, salt) === names });
    else if (/[*?!]/.test(names)) index.others.push({ known, matches: (name) => matchesList(patterns, name) });
    else for (const name of patterns) remembered(index.byName, name, () => []).push(known);
  });
  return index;
}

/** known_hosts files. Each is read again when it changes, so a correction needs no restart. */
export class KnownHosts {
  private readonly indexes = new Map<string, Index>();

  /** `name` is `host`, or `[host]:port`, in lower case. */
  lookup(files: readonly string[], name: string): KnownKey[] {
    return files.flatMap((file) => {
      if (this.indexes.get(file)?.version !== fileVersion(file)) this.indexes.delete(file);
      const { byName, others } = remembered(this.indexes, file, () => readIndex(file));
      return [...(byName.get(name) ?? []), ...others.filter(({ matches }) => matches(name)).map(({ known }) => known)];
    });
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
