import type { LogEntry } from '../../shared/journal/fold';

/** A host's own log has text only. */
export type LogSource = Pick<LogEntry, 'text'> & Partial<LogEntry>;

export interface LogLine {
  entry: LogSource;
  text: string;
  /** The first line of its entry. */
  opens: boolean;
}

/** A longer line goes on in the next row, because laying it out whole would stall the window. */
const ROW_CHARACTERS = 1000;

/** Turns a growing log into the rows that match a search. Each entry is read once, however often the log grows. */
export class LogSearch {
  readonly lines: LogLine[] = [];
  /** The steps that logged a line that was searched for. */
  readonly steps = new Set<string>();
  private next = 0;
  private readonly needle: string;

  constructor(
    private readonly entries: readonly LogSource[],
    readonly search: string,
  ) {
    this.needle = search.toLowerCase();
  }

  catchUp(): this {
    for (const entry of this.entries.slice(this.next)) this.add(entry);
    this.next = this.entries.length;
    return this;
  }

  private add(entry: LogSource): void {
    const all = this.needle === '' || entry.host?.toLowerCase() === this.needle;
    if (!all && !entry.text.toLowerCase().includes(this.needle)) return;
    if (this.needle && entry.step) this.steps.add(entry.step);
    let opens = true;
    for (const line of entry.text.trimEnd().split(/\r?\n/)) {
      if (!all && !line.toLowerCase().includes(this.needle)) continue;
      for (let start = 0; start === 0 || start < line.length; start += ROW_CHARACTERS) {
        this.lines.push({ entry, text: line.slice(start, start + ROW_CHARACTERS), opens });
        opens = false;
      }
    }
  }
}
