import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Folder } from '../../shared/api';
import { RequorumError, toProblem } from '../../shared/errors';
import { absolutePath } from '../home';

export async function listFolder(given: string): Promise<Folder> {
  const path = absolutePath(given);
  const found = await readdir(path, { withFileTypes: true }).catch((error: unknown) => {
    throw new RequorumError(
      'input',
      `${path} cannot be listed: ${toProblem(error).message}.`,
      'Choose another folder.',
    );
  });
  const entries = await Promise.all(
    found.map(async (entry) => {
      const entryPath = join(path, entry.name);
      const target = entry.isSymbolicLink() ? await stat(entryPath).catch(() => entry) : entry;
      return { name: entry.name, path: entryPath, isFolder: target.isDirectory() };
    }),
  );
  entries.sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || a.name.localeCompare(b.name));
  return { path, parent: dirname(path) === path ? null : dirname(path), entries };
}
