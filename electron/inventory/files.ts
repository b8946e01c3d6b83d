import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { RequorumError, toProblem } from '../../shared/errors';
import type { Ask } from '../../shared/model';
import { formatBytes } from '../../shared/words';
import { badInput, LIMITS } from './entries';

// Reads are synchronous: for thousands of small host_vars files, that is several times faster.

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ENOENT'
      ? new RequorumError('input', `${path} does not exist on this machine.`, 'Check the path.')
      : new RequorumError('input', `Cannot read ${path}: ${toProblem(error).message}`, 'Check its permissions.');
  }
}

export function inspect(path: string): Stats {
  return reading(path, () => statSync(path));
}

/** Sorted, and without hidden files and editors' backups. */
export function listFolder(path: string): string[] {
  return reading(path, () => readdirSync(path))
    .filter((name) => !name.startsWith('.') && !name.endsWith('~'))
    .sort();
}

export function readText(file: string, stats = inspect(file)): string {
  if (!stats.isFile()) throw new RequorumError('input', `${file} is not a regular file.`, 'Give the path of a file.');
  if (stats.size > LIMITS.fileBytes) {
    const message = `${file} is ${formatBytes(stats.size)}, over the limit of ${formatBytes(LIMITS.fileBytes)}.`;
    throw new RequorumError('input', message, 'Check that it is the right file.');
  }
  const text = reading(file, () => readFileSync(file, 'utf8')).replace(/^\uFEFF/, '');
  if (text.includes('\uFFFD') || text.includes('\0')) {
    // Like Ansible, put up with stray bytes in comments.
    const index = splitLines(text).findIndex((line) => line.includes('\0') || /^(?!\s*[#;]).*\uFFFD/.test(line));
    if (index >= 0) throw badInput({ file, line: index + 1 }, 'this is not UTF-8 text.', 'Save the file as UTF-8.');
  }
  return text;
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

export function isScript(text: string): boolean {
  return text.startsWith('#!');
}

/** Shows a script to the operator. Only their consent yields the function that runs it. */
export async function approveScript(
  file: string,
  text: string,
  ask: Ask,
  alternative: string,
): Promise<(...args: string[]) => Promise<string>> {
  const detail = `${file} is a program. It would run on this machine, with your rights.`;
  if ((await ask({ kind: 'confirm', title: 'Run this script?', detail, code: text })) !== 'yes') {
    throw new RequorumError('refused', `${file} is a script, and running it was not approved.`, alternative);
  }
  return async (...args) => {
    try {
      return (await promisify(execFile)(file, args, { maxBuffer: LIMITS.fileBytes, timeout: 120_000 })).stdout;
    } catch (error) {
      throw new RequorumError('input', `The script failed: ${toProblem(error).message.trim()}`, alternative);
    }
  };
}
