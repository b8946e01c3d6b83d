import { RequorumError } from '../../shared/errors';
import { complaintOf, lines, Script, sh } from './script';
import type { Shell } from '../ssh/types';

export const PROBE_TIMEOUT_MS = 10_000;

interface Conditional {
  condition: Script;
  script: Script;
}

/** What a script printed, which may be only a part if it failed. */
export interface Section {
  text: string;
  failure: string | null;
}

/** The loader says this before every program, on a host whose /etc/ld.so.preload names a library that is gone. */
const LOADER_NOISE = /^ERROR: ld\.so: .*\n?/gm;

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
  // NUL ends each part, since no text file can forge it.
  return sh`said=; if ${condition}; then said=$(exec 2>&1 >&8 8>&-\n${script}\n); fi 8>&1; printf '\\0%s\\0%s\\0' $? "$said"`;
}

/**
 * Runs several quick scripts in one round trip. One has failed if its status is not 0, or if it wrote to standard
 * error, which is the only sign of a failure inside a pipeline. So a script must itself allow for what may be absent.
 */
export async function trySections<Name extends string>(
  shell: Shell,
  scripts: Record<Name, Script | Conditional>,
): Promise<Record<Name, Section>> {
  const names = Object.keys(scripts) as Name[];
  const script = lines(names.map((name) => asSection(scripts[name])));
  const { stdout } = await shell.exec(script.text, { timeoutMs: PROBE_TIMEOUT_MS });
  const parts = stdout.toString().split('\0');
  if (parts.length !== 3 * names.length + 1) throw new RequorumError('failed', 'The answer held binary data.');
  const sections = names.map((name, index) => {
    const [text = '', status, said = ''] = parts.slice(3 * index);
    const errors = said.replace(LOADER_NOISE, '').trim();
    return [
      name,
      { text: text.trim(), failure: errors || status !== '0' ? complaintOf(errors, Number(status)) : null },
    ];
  });
  return Object.fromEntries(sections) as Record<Name, Section>;
}

/** What each script printed. Throws if one failed with nothing to show, which must not pass for "absent". */
export async function readSections<Name extends string>(
  shell: Shell,
  scripts: Record<Name, Script | Conditional>,
): Promise<Record<Name, string>> {
  return textsOf(await trySections(shell, scripts), (section) => section.text || wholeText(section));
}

/** For scripts where a part of the answer would mislead. Throws if any failed. */
export async function readWholeSections<Name extends string>(
  shell: Shell,
  scripts: Record<Name, Script | Conditional>,
): Promise<Record<Name, string>> {
  return textsOf(await trySections(shell, scripts), wholeText);
}

function textsOf<Name extends string>(
  sections: Record<Name, Section>,
  textOf: (section: Section) => string,
): Record<Name, string> {
  const texts = Object.entries<Section>(sections).map(([name, section]) => [name, textOf(section)]);
  return Object.fromEntries(texts) as Record<Name, string>;
}

export function wholeText({ text, failure }: Section): string {
  if (failure !== null) throw new RequorumError('failed', failure);
  return text;
}

/** What each section printed. One that failed is recorded as a gap, under the name that `subjects` gives it. */
export async function lookAtSections<Name extends string>(
  look: Look,
  sections: Record<NoInfer<Name>, Section>,
  subjects: Record<Name, string>,
): Promise<Record<Name, string>> {
  const texts = (Object.keys(subjects) as Name[]).map(async (name) => [
    name,
    await look(subjects[name], sections[name].text, async () => wholeText(sections[name])),
  ]);
  return Object.fromEntries(await Promise.all(texts)) as Record<Name, string>;
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}

/** Resolves to `fallback`, and records the gap, if the look fails. One hanging command must not hide the rest. */
export type Look = <T>(what: string, fallback: T, look: () => Promise<T>) => Promise<T>;
