import { RequorumError } from '../../shared/errors';
import { lines, Script, sh } from '../ssh/script';
import type { Shell } from '../ssh/types';

export const PROBE_TIMEOUT_MS = 10_000;

interface Conditional {
  condition: Script;
  script: Script;
}

/** Sections that are left empty, with no process started for them, on a host where they have nothing to read. */
export function onlyIf<Name extends string>(
  condition: Script,
  scripts: Record<Name, Script>,
): Record<Name, Conditional> {
  const entries = Object.entries<Script>(scripts).map(([name, script]) => [name, { condition, script }]);
  return Object.fromEntries(entries) as Record<Name, Conditional>;
}

function asSection(part: Script | Conditional): Script {
  const { condition, script } = part instanceof Script ? { condition: sh`:`, script: part } : part;
  // NUL ends each section, since no text file can forge it.
  return sh`if ${condition}; then (\n${script}\n) fi 2>/dev/null; printf '\\0'`;
}

/** Runs several quick scripts in one round trip, and returns what each printed. One that fails prints less. */
export async function readSections<Name extends string>(
  shell: Shell,
  scripts: Record<Name, Script | Conditional>,
): Promise<Record<Name, string>> {
  const names = Object.keys(scripts) as Name[];
  const script = lines(names.map((name) => asSection(scripts[name])));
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
