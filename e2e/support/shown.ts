import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { foldJournal } from '../../shared/journal/fold';
import { parseJournal } from '../../electron/run/journal';

/** In a plan, a word in capitals stands for a value that is known only during the run. */
const PLACEHOLDER = /'?\b(?:CURRENT|REVISION|[A-Z]+_ID)\b'?/;

const oneLine = (script: string) => script.replace(/^# .*\n/, '').replace(/\s+/g, ' ');

function isPartOf(shown: string, ran: string) {
  const parts = oneLine(shown).split(PLACEHOLDER);
  return new RegExp(parts.map((part) => part.replace(/[^\w ]/g, '\\$&')).join('\\S+')).test(oneLine(ran));
}

/** Every command that the plan showed for a step that was done is, word for word, in a script that the step ran. */
export function expectShownCommandsRan(run: string) {
  const file = join(process.env.REQUORUM_HOME ?? '', 'runs', `${run}.jsonl`);
  const { steps } = foldJournal(parseJournal(readFileSync(file, 'utf8'), file));
  const neverRan = [...steps.values()].flatMap(({ step, status, attempts }) => {
    const ran = attempts.flatMap(({ log }) => log.filter(({ kind }) => kind === 'command').map(({ text }) => text));
    const certain = step.commands.filter((shown) => !shown.startsWith('# If '));
    const missing = status === 'done' ? certain.filter((shown) => !ran.some((one) => isPartOf(shown, one))) : [];
    return missing.map((command) => `${step.id}: ${command}`);
  });
  expect(neverRan, 'commands that the plan showed, and that never ran').toEqual([]);
}
