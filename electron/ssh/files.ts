import { readFileSync, statSync } from 'node:fs';
import { RequorumError, toProblem } from '../../shared/errors';
import { formatBytes } from '../../shared/words';

const LIMIT_BYTES = 32 * 1024 * 1024;

/** Changes whenever the file does. Null where there is no regular file, as with the null device. */
export function fileVersion(path: string): string | null {
  try {
    const stats = statSync(path);
    return stats.isFile() ? `${stats.mtimeMs} ${stats.size}` : null;
  } catch {
    return null;
  }
}

/** The text of an SSH file, or null if there is none. */
export function readText(path: string): string | null {
  if (fileVersion(path) === null) return null;
  try {
    if (statSync(path).size > LIMIT_BYTES) throw new Error(`it is larger than ${formatBytes(LIMIT_BYTES)}`);
    const text = new TextDecoder().decode(readFileSync(path));
    if (text.includes('\0')) throw new Error('it is not UTF-8 text');
    return text;
  } catch (error) {
    const advice = 'Check that it is the right file, that you may read it, and that it is saved as UTF-8.';
    throw new RequorumError('input', `${path} cannot be read: ${toProblem(error).message}.`, advice);
  }
}

export function trimmedLines(text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => line.trim());
}
