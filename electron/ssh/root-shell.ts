import { randomUUID } from 'node:crypto';
import { PassThrough, Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { RequorumError } from '../../shared/errors';
import { formatBytes, formatDuration } from '../../shared/words';
import { LOGIN_LIMIT_MS, type Channel } from './connection';
import { Deadline } from './deadline';
import { deferred, ignore } from './deferred';
import { connectionLost, lastLines, unreachable } from './failures';
import type { SecretAttempt } from './prompts';
import { PASSWORD_PROMPT, READY, request, SERVE_LOOP } from './protocol';
import { EndOfStream, MarkerReader } from './reader';
import type { ExecOptions, ExecResult } from './types';

const DEFAULT_TIMEOUT_MS = 30_000;
/** The shell reads inline input a byte at a time, so more than this is streamed. */
const INLINE_INPUT_BYTES = 32 * 1024;
/** Each frame of a stream costs the host a process. */
const FRAME_BYTES = 1024 * 1024;
/** So after a large frame, the next gets a moment to fill. Small ones are a dialogue, and go at once. */
const GATHER = { afterBytes: 8 * 1024, ms: 5 };
const STDOUT_LIMIT_BYTES = 256 * 1024 * 1024;
const STDERR_LIMIT_BYTES = 1024 * 1024;

/** sudo is set to `requiretty`. */
export class NeedsTerminal extends Error {}

/** One channel on which sudo has run once. It runs scripts one after another. */
export class RootShell {
  /** False once it can take no further script. */
  usable = true;
  /** Of a script that was sent and has not been seen to end: its session id on the host, once that is known. */
  session: Promise<number> | null = null;
  private readonly output = new PassThrough();
  private readonly reader = new MarkerReader(this.output);
  /** The end of what was said outside any script, to explain a failure. */
  private strayOutput = '';
  /** Fails the work in hand. It is `ignore` when there is none, and then late output is dropped. */
  private abort: (error: unknown) => void = ignore;

  constructor(
    private readonly host: string,
    private readonly channel: Channel,
  ) {
    channel.stdin.on('error', ignore);
    channel.stderr.on('data', this.keepStrayOutput);
    channel.stdout.once('end', () => (this.usable = false)).pipe(this.output);
  }

  /** Reads past whatever login scripts print, and answers sudo. */
  async becomeRoot(user: string, password: SecretAttempt): Promise<void> {
    const denied = (message: string, advice: string): Error => unreachable(this.host, 'sudo-denied', message, advice);
    const failed = (what: string): Error =>
      denied(
        `${user} logged in to ${this.host}, but ${what}: ${lastLines(this.strayOutput) || 'nothing was printed'}.`,
        `Log in as a user who may run any command with sudo, or as root. Try "sudo true" there.`,
      );
    const deadline = new Deadline(LOGIN_LIMIT_MS, () => this.abort(failed('sudo did not finish')));
    const answerSudo = async (): Promise<void> => {
      while ((await this.reader.until([`${READY}\n`, PASSWORD_PROMPT], this.keepStrayOutput)) === PASSWORD_PROMPT) {
        const answer = await deadline.excluding(password.next());
        if (answer === null) {
          const problem = password.tried ? 'rejected the password of' : 'needs a password for';
          const advice = 'Give the password when asked (-K), or set ansible_become_password.';
          throw denied(`sudo on ${this.host} ${problem} ${user}.`, advice);
        }
        this.channel.stdin.write(`${answer}\n`);
      }
    };
    try {
      await this.abortable(answerSudo(), deadline);
    } catch (error) {
      if (!(error instanceof EndOfStream)) throw error;
      if (/must have a tty/.test(this.strayOutput)) throw new NeedsTerminal(lastLines(this.strayOutput));
      throw this.strayOutput.trim() ? failed('could not become root') : connectionLost(this.host);
    }
    password.accepted();
    this.strayOutput = '';
    this.channel.stdin.write(SERVE_LOOP);
  }

  async exec(
    script: string,
    { timeoutMs = DEFAULT_TIMEOUT_MS, stdin = '', onStdout }: ExecOptions,
  ): Promise<ExecResult> {
    const deadline = new Deadline(timeoutMs, () => {
      const what = onStdout || stdin instanceof Readable ? 'made no progress for' : 'did not finish within';
      const message = `A command on ${this.host} ${what} ${formatDuration(timeoutMs)}.`;
      this.abort(new RequorumError('failed', message, 'Check the load and the disks of that host, then try again.'));
    });
    const token = `~${randomUUID()}`;
    if (stdin instanceof Readable || Buffer.byteLength(stdin) > INLINE_INPUT_BYTES) {
      this.channel.stdin.write(request(token, script, null));
      if (stdin instanceof Readable) this.send(stdin, () => deadline.restart());
      else this.send(Readable.from([stdin]), ignore);
    } else this.channel.stdin.write(request(token, script, stdin));

    const collected: Buffer[] = [];
    let size = 0;
    const take = async (chunk: Buffer): Promise<void> => {
      if (onStdout) return Promise.resolve(onStdout(chunk)).then(() => deadline.restart());
      size += chunk.length;
      if (size <= STDOUT_LIMIT_BYTES) return void collected.push(chunk);
      throw new RequorumError('failed', `A command on ${this.host} printed over ${formatBytes(STDOUT_LIMIT_BYTES)}.`);
    };
    try {
      const ending = await this.abortable(this.receive(token, take), deadline);
      return { ...ending, stdout: Buffer.concat(collected) };
    } catch (error) {
      if (!(error instanceof EndOfStream)) throw error;
      this.session = null;
      if (!this.strayOutput.trim()) throw connectionLost(this.host);
      throw new RequorumError('failed', `${this.host} cannot run commands: ${lastLines(this.strayOutput)}.`);
    }
  }

  /** Fails whatever is under way, and leaves a script that has started to run to its end. */
  close(): void {
    this.usable = false;
    this.session = null;
    this.abort(connectionLost(this.host));
    this.channel.stdout.unpipe(this.output).resume();
    this.output.end();
    this.channel.close();
  }

  private readonly keepStrayOutput = (chunk: Buffer): void => {
    this.strayOutput = (this.strayOutput + chunk.toString()).slice(-2000);
  };

  private async abortable<T>(work: Promise<T>, deadline: Deadline): Promise<T> {
    const aborted = deferred<never>();
    this.abort = aborted.reject;
    try {
      return await Promise.race([work, aborted.promise]);
    } catch (error) {
      this.usable = false;
      throw error;
    } finally {
      deadline.stop();
      this.abort = ignore;
    }
  }

  private async receive(token: string, take: (chunk: Buffer) => Promise<void>): Promise<Omit<ExecResult, 'stdout'>> {
    this.session = this.reader
      .until([token], this.keepStrayOutput)
      .then(async () => Number(await this.reader.text('\n', 20)));
    await this.session;
    this.strayOutput = '';
    await this.reader.until([token], (chunk) => (this.abort === ignore ? undefined : take(chunk)));
    const ending = await this.reader.text(token, STDERR_LIMIT_BYTES);
    this.session = null;
    if (ending.endsWith(' spent')) this.usable = false;
    const split = ending.lastIndexOf('\n');
    return { code: Number.parseInt(ending.slice(split + 1)), stderr: ending.slice(0, split) };
  }

  /** The closing frame is sent only after a clean end of the source. */
  private send(source: Readable, progress: () => void): void {
    const { stdin } = this.channel;
    const frames = new Writable({
      highWaterMark: FRAME_BYTES,
      writev(writes, done) {
        const chunks = writes.map(({ chunk }) => chunk as Buffer).filter(({ length }) => length > 0);
        const bytes = chunks.reduce((sum, { length }) => sum + length, 0);
        const last = chunks.pop();
        progress();
        if (!last) return done();
        for (const chunk of [`${bytes}\n`, ...chunks]) stdin.write(chunk);
        const gathered = bytes < GATHER.afterBytes ? Promise.resolve() : sleep(GATHER.ms);
        // A write fails when the script has ended without reading it all. Its status says the rest.
        stdin.write(last, (error) => error || void gathered.then(() => done()));
      },
      final: (done) => void stdin.write('0\n', () => done()),
    });
    pipeline(source, frames).catch((error: unknown) => this.abort(error));
  }
}
