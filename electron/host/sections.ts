import { RequorumError } from '../../shared/errors';
import type { Shell } from '../ssh/types';
import { Framing } from './frames';
import { complaintOf, lines, Script, sh } from './script';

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

type Scripts<Name extends string> = Record<Name, Script | Conditional>;
type Sections<Name extends string> = Record<Name, Section>;
type Texts<Name extends string> = Record<Name, string>;

function mapValues<Name extends string, A, B>(all: Record<Name, A>, map: (one: A, at: number) => B): Record<Name, B> {
  return Object.fromEntries(Object.entries<A>(all).map(([name, one], at) => [name, map(one, at)])) as Record<Name, B>;
}

/** Sections that are left empty, with no process started for them, on a host where they have nothing to read. */
export function onlyIf<Name extends string>(condition: Script, scripts: Record<Name, Script>): Scripts<Name> {
  return mapValues(scripts, (script) => ({ condition, script }));
}

/** Two frames: the output, then the errors. */
function asSection(part: Script | Conditional, { end }: Framing): Script {
  const { condition, script } = part instanceof Script ? { condition: sh`:`, script: part } : part;
  return sh`said=; if ${condition}; then said=$(exec 2>&1 >&8 8>&-\n${script}\n); fi 8>&1; ${end}; printf %s "$said"; ${end}`;
}

/**
 * Runs several quick scripts in one round trip. One has failed if its status is not 0, or if it wrote to standard
 * error, which is the only sign of a failure inside a pipeline. So a script must itself allow for what may be absent.
 */
export async function trySections<Name extends string>(shell: Shell, scripts: Scripts<Name>): Promise<Sections<Name>> {
  const framing = new Framing();
  const script = lines(Object.values<Script | Conditional>(scripts).map((part) => asSection(part, framing)));
  const { stdout } = await shell.exec(script.text, { timeoutMs: PROBE_TIMEOUT_MS });
  const frames = framing.split(stdout);
  return mapValues(scripts, (_, index) => {
    const [printed, said] = frames.slice(2 * index);
    if (!printed || !said) throw new RequorumError('failed', 'The answer was cut short.');
    if (printed.output.includes(0)) throw new RequorumError('failed', 'The answer held binary data.');
    const errors = said.output.toString().replace(LOADER_NOISE, '').trim();
    const failure = errors || printed.status !== 0 ? complaintOf(errors, printed.status) : null;
    return { text: printed.output.toString().trim(), failure };
  });
}

/** What each script printed. Throws if one failed with nothing to show, which must not pass for "absent". */
export async function readSections<Name extends string>(shell: Shell, scripts: Scripts<Name>): Promise<Texts<Name>> {
  return mapValues(await trySections(shell, scripts), (section) => section.text || wholeText(section));
}

/** For scripts where a part of the answer would mislead. Throws if any failed. */
export async function readWholeSections<Name extends string>(shell: Shell, all: Scripts<Name>): Promise<Texts<Name>> {
  return mapValues(await trySections(shell, all), wholeText);
}

export function wholeText({ text, failure }: Section): string {
  if (failure !== null) throw new RequorumError('failed', failure);
  return text;
}

/** What each section printed. One that failed is recorded as a gap, under the name that `subjects` gives it. */
export async function checkSections<Name extends string>(
  check: Check,
  sections: Record<NoInfer<Name>, Section>,
  subjects: Record<Name, string>,
): Promise<Record<Name, string>> {
  const texts = (Object.keys(subjects) as Name[]).map(async (name) => [
    name,
    await check(subjects[name], sections[name].text, async () => wholeText(sections[name])),
  ]);
  return Object.fromEntries(await Promise.all(texts)) as Record<Name, string>;
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}

/** Resolves to `fallback`, and records the gap, if the check fails. One hanging command must not hide the rest. */
export type Check = <T>(what: string, fallback: T, check: () => Promise<T>) => Promise<T>;
