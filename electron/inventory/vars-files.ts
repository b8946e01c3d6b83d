import { existsSync } from 'node:fs';
import { extname, join } from 'node:path';
import { memo } from '../../shared/memo';
import { Encrypted, type Variables } from './entries';
import { inspect, listFolder, readText } from './files';
import { parseVariables } from './parse/yaml';
import { isEncrypted } from './vault';

/** The variables of one file or section. An encrypted file stays shut until something needs it. */
export type Layer = Variables | Encrypted;

const EXTENSIONS = ['', '.yml', '.yaml', '.json'];

/** A file, or every variables file under a folder. Later layers win. */
export function readLayers(file: string): Layer[] {
  const stats = inspect(file);
  if (stats.isDirectory()) {
    return listFolder(file).flatMap((name) => (EXTENSIONS.includes(extname(name)) ? readLayers(join(file, name)) : []));
  }
  const text = readText(file, stats);
  return [isEncrypted(text) ? new Encrypted(text, { file, line: 1 }) : parseVariables(text, file)];
}

/** group_vars or host_vars, listed once. Files that belong to no host or group are never read. */
export function varsFolder(folder: string | null): (owner: string) => Layer[] {
  if (folder === null || !existsSync(folder)) return () => [];
  const names = new Set(listFolder(folder));
  const read = new Map<string, Layer[]>();
  return (owner) =>
    memo(read, owner, () => {
      const name = EXTENSIONS.map((extension) => owner + extension).find((candidate) => names.has(candidate));
      return name ? readLayers(join(folder, name)) : [];
    });
}
