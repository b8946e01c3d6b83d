import { quote } from 'shlex';
import { RequorumError } from '../../shared/errors';
import { redact } from '../ssh/redact';
import type { ExecOptions, Shell } from '../ssh/types';

/** Shell source that is safe to run: every value in it has been quoted. */
export class Script {
  constructor(readonly text: string) {}
}

type Value = string | number | Script | readonly Value[];

function render(value: Value): string {
  if (value instanceof Script) return value.text;
  return typeof value === 'object' ? value.map(render).join(' ') : quote(String(value));
}

/** Builds a script. Values become single words, lists become several, and scripts are spliced in. */
export function sh(parts: TemplateStringsArray, ...values: Value[]): Script {
  const indent = /^\n( *)/.exec(parts[0] ?? '')?.[1] ?? '';
  const source = parts.map((part) => part.replaceAll(`\n${indent}`, '\n'));
  const text = source.map((part, index) => (index === 0 ? part : render(values[index - 1] ?? '') + part)).join('');
  return new Script(text.trim());
}

export function lines(scripts: readonly Script[]): Script {
  return new Script(scripts.map((script) => script.text).join('\n'));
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
