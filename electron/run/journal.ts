import { randomBytes } from 'node:crypto';
import { closeSync, fdatasync, mkdirSync, openSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { RequorumError, toProblem } from '../../shared/errors';
import { JOURNAL_VERSION, type EventBody, type JournalEvent } from '../../shared/journal/events';
import { applyEvent, foldJournal, type RunState } from '../../shared/journal/fold';
import { readEvents } from '../../shared/journal/read';
import { stateFolder } from '../home';
import { redact } from '../ssh/redact';

export const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{4}$/;

/** Ids sort by time: 20270102-031500-9f2c. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/[-:]/g, '').replace('T', '-').slice(0, 15);
  return `${time}-${randomBytes(2).toString('hex')}`;
}

const runsFolder = (): string => join(stateFolder(), 'runs');

function fileOf(run: string): string {
  if (!RUN_ID.test(run)) throw unknownRun(run);
  return join(runsFolder(), `${run}.jsonl`);
}

function unknownRun(run: string): RequorumError {
  return new RequorumError('input', `There is no run "${run}" in ${runsFolder()}.`, 'Leave it out to use the latest.');
}

/** Newest first. */
export async function listRunIds(): Promise<string[]> {
  const names = await readdir(runsFolder()).catch(() => []);
  const ids = names.map((name) => name.replace(/\.jsonl$/, '')).filter((id) => RUN_ID.test(id));
  return ids.sort().reverse();
}

export async function readJournal(run: string): Promise<JournalEvent[]> {
  const text = await readFile(fileOf(run), 'utf8').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? unknownRun(run) : error;
  });
  return parseJournal(text, fileOf(run));
}

/** Of a journal that may be damaged further on. */
export async function readFirstEvent(run: string): Promise<Extract<JournalEvent, { type: 'run-created' }> | null> {
  try {
    const text = await readFile(fileOf(run), 'utf8');
    const [first] = parseJournal(text.slice(0, text.indexOf('\n') + 1), fileOf(run));
    return first?.type === 'run-created' ? first : null;
  } catch {
    return null;
  }
}

function cannotWrite(error: unknown): RequorumError {
  const message = `The journal in ${runsFolder()} cannot be written, so no further change is made. ${toProblem(error).message}.`;
  return new RequorumError('failed', message, 'Make room there, or move the folder and set REQUORUM_HOME.');
}

export function parseJournal(text: string, file: string, isContinued = false): JournalEvent[] {
  return readEvents(text, file, { redact, isContinued });
}

/** A run's append-only file, and the state that it folds to. */
export class Journal {
  /** Set once a write has failed. The state goes on in memory, and the file ends as after a crash. */
  failure: RequorumError | null = null;
  private isClosed = false;

  private constructor(
    private readonly descriptor: number,
    readonly state: RunState,
    private readonly onEvent: (event: JournalEvent) => void,
    /** A file of an older version is never rewritten. Each line that is added to it says its own. */
    private readonly stamp?: { version: number },
  ) {}

  static create(first: Extract<EventBody, { type: 'run-created' }>, onEvent: Journal['onEvent']): Journal {
    const event = { at: new Date().toISOString(), ...first };
    let descriptor: number | undefined;
    try {
      mkdirSync(runsFolder(), { recursive: true, mode: 0o700 });
      descriptor = openSync(fileOf(first.run), 'ax', 0o600);
      writeFileSync(descriptor, `${JSON.stringify(event)}\n`);
    } catch (error) {
      if (descriptor === undefined) throw cannotWrite(error);
      closeSync(descriptor);
      rmSync(fileOf(first.run));
      throw cannotWrite(error);
    }
    onEvent(event);
    return new Journal(descriptor, foldJournal([event]), onEvent);
  }

  /** Replays what the file holds to `onEvent`. */
  static reopen(run: string, onEvent: Journal['onEvent']): Journal {
    const bytes = readFileSync(fileOf(run));
    const events = parseJournal(bytes.toString(), fileOf(run), true);
    const state = foldJournal(events);
    truncateSync(fileOf(run), bytes.lastIndexOf('\n') + 1);
    events.forEach((event) => onEvent(event));
    const isOlder = events.some((event) => event.type === 'run-created' && event.version < JOURNAL_VERSION);
    return new Journal(openSync(fileOf(run), 'a'), state, onEvent, isOlder ? { version: JOURNAL_VERSION } : undefined);
  }

  /** It never throws, since timers call it too. `sync` does, and comes before every change. */
  append(body: EventBody): void {
    // Work that a step gave up may outlive its pass.
    if (this.isClosed) return;
    const event = { at: new Date().toISOString(), ...body };
    applyEvent(this.state, event);
    try {
      if (!this.failure) writeFileSync(this.descriptor, `${JSON.stringify({ ...event, ...this.stamp })}\n`);
    } catch (error) {
      this.failure = cannotWrite(error);
    }
    this.onEvent(event);
  }

  async sync(): Promise<void> {
    await promisify(fdatasync)(this.descriptor).catch((error: unknown) => (this.failure ??= cannotWrite(error)));
    if (this.failure) throw this.failure;
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await this.sync().catch(() => {});
    closeSync(this.descriptor);
  }
}
