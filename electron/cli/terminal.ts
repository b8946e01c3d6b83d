import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import pLimit from 'p-limit';
import type { Ask, Question } from '../../shared/model';
import { printable, printableJson } from '../../shared/report/printable';

/** Results go to standard output, and all else to standard error. Text from hosts cannot steer the terminal. */
export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`);
export const printJson = (value: unknown): void => printDocument(printableJson(value));
/** For a rendered report, which is printable already. */
export const printDocument = (document: string): void => void process.stdout.write(document);
export const say = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

export const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY);

async function readLine(prompt: string, hidden: boolean): Promise<string | null> {
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: hidden ? silence : process.stderr, terminal: true });
  const closed = new Promise<null>((resolve) => reader.once('close', () => resolve(null)));
  if (hidden) process.stderr.write(prompt);
  const answer = await Promise.race([reader.question(prompt).catch(() => null), closed]);
  reader.close();
  if (hidden) process.stderr.write('\n');
  return answer;
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await readLine(`${printable(question)} [y/N] `, false))?.trim() ?? '');
}

async function put(question: Question): Promise<string | null> {
  say(`\n${question.detail}`);
  if (question.kind === 'confirm' && question.code) say(`  ${question.code}`);
  if (question.kind === 'host-keys') {
    say(table(question.keys.map(({ host, address, type, fingerprint }) => [' ', host, address, type, fingerprint])));
  }
  if (question.kind === 'confirm' || question.kind === 'host-keys')
    return (await confirm(question.title)) ? 'yes' : null;
  return readLine(`${printable(question.title)}: `, question.kind === 'secret');
}

const inTurn = pLimit(1);

/** Questions come one at a time. Without a terminal, nobody is there to answer. */
export const askInTerminal: Ask = (question) => inTurn(() => (hasTerminal() ? put(question) : null));

export function table(rows: readonly string[][]): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const format = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => format(row).trimEnd()).join('\n');
}
