import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { RequorumError } from '../../shared/errors';
import { redact } from '../ssh/redact';
import type { ExecOptions, Shell } from '../ssh/types';

/** Shell source that is safe to run: every value in it has been quoted. */
export class Script {
  constructor(
    /** What a plan shows. */
    readonly body: string,
    /** The source of the functions that it calls. */
    readonly libraries: readonly string[] = [],
  ) {}

  /** What runs. */
  get text(): string {
    return [...this.libraries, this.body].join('\n');
  }
}

/** The name of a function in a file of scripts/. Any script that it is spliced into begins with that file. */
export function shellFunction(file: string, name: string): Script {
  const source = readFileSync(join(__dirname, 'scripts', file), 'utf8');
  return new Script(name, [source.replace(/^ *(#.*)?\n/gm, '').trim()]);
}

type Value = string | number | Script | readonly Value[];

function render(value: Value): string {
  if (value instanceof Script) return value.body;
  return typeof value === 'object' ? value.map(render).join(' ') : quote(String(value));
}

function librariesOf(value: Value): readonly string[] {
  if (value instanceof Script) return value.libraries;
  return typeof value === 'object' ? [...new Set(value.flatMap(librariesOf))] : [];
}

/** Builds a script. Values become single words, lists become several, and scripts are spliced in. */
export function sh(parts: TemplateStringsArray, ...values: Value[]): Script {
  const indent = /^\n( *)/.exec(parts[0] ?? '')?.[1] ?? '';
  const source = parts.map((part) => part.replaceAll(`\n${indent}`, '\n'));
  const text = source.map((part, index) => (index === 0 ? part : render(values[index - 1] ?? '') + part)).join('');
  return new Script(text.trim(), librariesOf(values));
}

export function lines(scripts: readonly Script[]): Script {
  return new Script(scripts.map((script) => script.body).join('\n'), librariesOf(scripts));
}

/** Runs a script that stops at its first failing command, and returns what it printed. */
export async function run(shell: Shell, script: Script, options?: ExecOptions): Promise<string> {
  const { code, stdout, stderr } = await shell.exec(`set -e\n${script.text}`, options);
  if (code === 0) return stdout.toString();
  throw new RequorumError('failed', complaintOf(stderr, code));
}

/** What a host printed, as facts may hold it. */
export function redactedBy(shell: Shell, text: string): string {
  return (shell.redact ?? redact)(text);
}

/** Why a command failed. It is redacted before it is cut, since a piece of a log line cannot be told from other text. */
export function complaintOf(stderr: string, code: number): string {
  return redact(stderr).trim().slice(-1000) || `A command ended with status ${code}.`;
}

export async function succeeds(shell: Shell, script: Script): Promise<boolean> {
  return (await shell.exec(script.text)).code === 0;
}

/** A command with a remark for the plan: "If it stalls", or "On n2". */
export function remarked(remark: string, command: Script): Script {
  return new Script(`# ${remark.replace(/\s/g, ' ')}:\n${command.body}`, command.libraries);
}

export const CURL = sh`curl -q -gsS --noproxy '*'`;
