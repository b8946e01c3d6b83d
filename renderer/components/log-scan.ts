import type { LogEntry } from '../../shared/journal/fold';

/** A host's own log has text only. */
export type LogSource = Pick<LogEntry, 'text'> & Partial<LogEntry>;

export interface LogLine {
  entry: LogSource;
  text: string;
  /** The first line of its entry. */
  opens: boolean;
}

const SLICE_MS = 6;
const CHARACTERS_BETWEEN_LOOKS = 10_000;
/** A longer line goes on in the next row, because laying it out whole would stall the window. */
const ROW_CHARACTERS = 1000;

/** Turns a growing log into the rows that match a search, for a few milliseconds of each frame. */
export class LogScan {
  readonly lines: LogLine[] = [];
  /** The steps that logged a line that was searched for. */
  readonly steps = new Set<string>();
  private next = 0;
  private nextFrame = 0;
  private listener: (() => void) | undefined;
  private readonly needle: string;

  constructor(
    private readonly entries: readonly LogSource[],
    search: string,
  ) {
    this.needle = search.toLowerCase();
  }

  get done(): boolean {
    return this.next === this.entries.length;
  }

  readonly position = (): number => this.next;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listener = listener;
    return () => cancelAnimationFrame(this.nextFrame);
  };

  readonly catchUp = (): void => {
    cancelAnimationFrame(this.nextFrame);
    const deadline = performance.now() + SLICE_MS;
    while (!this.done && performance.now() < deadline) {
      // Reading the clock costs more than a short entry does.
      for (let room = CHARACTERS_BETWEEN_LOOKS; room > 0 && !this.done; this.next++) {
        const entry = this.entries[this.next] as LogSource;
        this.add(entry);
        room -= entry.text.length + 1;
      }
    }
    if (!this.done) this.nextFrame = requestAnimationFrame(this.catchUp);
    this.listener?.();
  };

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
