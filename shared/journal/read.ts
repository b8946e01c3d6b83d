import * as z from 'zod';
import { RequorumError } from '../errors';
import { JOURNAL_VERSION, type JournalEvent, type Line, type Migration, type Reading } from './events';
import { eventSchema } from './schema';
import { fromVersion1 } from './version-1';

/** The first turns version 1 into version 2, and so on. */
const MIGRATIONS: Migration[] = [fromVersion1];

let schema: z.ZodType | undefined;

/** A last line without its line end was cut off by a crash. No change had followed it, so it is left out. */
export function readEvents(text: string, file: string, reading: Reading): JournalEvent[] {
  const damaged = (index: number, where = ''): RequorumError =>
    new RequorumError('input', `Line ${index + 1} of ${file} is damaged${where}.`);
  // Blank lines are kept as null, so that an index is a line's number.
  const rows = text
    .split('\n')
    .slice(0, -1)
    .map((row, index) => {
      try {
        return row.trim() ? (Object(JSON.parse(row.trim())) as Line) : null;
      } catch {
        throw damaged(index);
      }
    });
  const lines = rows.filter((line) => line !== null);
  const versionOf = (line: Line): number => Number(line.version ?? lines[0]?.version);
  if (lines.some((line) => versionOf(line) > JOURNAL_VERSION)) {
    throw new RequorumError('input', `${file} was written by a newer Requorum.`, 'Upgrade to open it.');
  }
  MIGRATIONS.forEach((migrate, index) => {
    const older = lines.filter((line) => versionOf(line) <= index + 1);
    migrate(older, { ...reading, isContinued: reading.isContinued || older.length < lines.length });
  });
  // What zod returns is not used: it would lack the fields that the schema does not know.
  rows.forEach((line, index) => {
    const issue = line && (schema ??= eventSchema()).safeParse(line).error?.issues[0];
    if (issue) throw damaged(index, ` at ${z.core.toDotPath(issue.path)}. ${issue.message}`);
  });
  return lines as JournalEvent[];
}
