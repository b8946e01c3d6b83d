import { RequorumError } from '../../shared/errors';
import { lines, sh, type Script } from '../ssh/script';
import type { Shell } from '../ssh/types';

export const PROBE_TIMEOUT_MS = 10_000;

/** Runs several quick scripts in one round trip, and returns what each printed. One that fails prints less. */
export async function readSections<Name extends string>(
  shell: Shell,
  scripts: Record<Name, Script>,
): Promise<Record<Name, string>> {
  const names = Object.keys(scripts) as Name[];
  // NUL ends each section, since no text file can forge it.
  const script = lines(names.map((name) => sh`(\n${scripts[name]}\n) 2>/dev/null; printf '\\0'`));
  const { stdout } = await shell.exec(script.text, { timeoutMs: PROBE_TIMEOUT_MS });
  const outputs = stdout.toString().split('\0');
  if (outputs.length !== names.length + 1) throw new RequorumError('failed', 'The answer held binary data.');
  return Object.fromEntries(names.map((name, index) => [name, outputs[index]?.trim()])) as Record<Name, string>;
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}

/** Resolves to `fallback`, and records the gap, if the look fails. One hanging command must not hide the rest. */
export type Look = <T>(what: string, fallback: T, look: () => Promise<T>) => Promise<T>;
