import { randomBytes } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { RequorumError } from '../../../shared/errors';
import { exists } from '../../host/presence';
import { complaintOf, run, sh, type Script } from '../../host/script';
import type { ExecOptions, Shell } from '../../ssh/types';

const STATUS_DIGITS = 3;

type Deadline = Pick<ExecOptions, 'timeoutMs'>;

interface Request {
  onData: (chunk: Buffer) => void;
  resolve: (status: number) => void;
  reject: (error: unknown) => void;
}

/** A shell that stays open, so that each further read costs one round trip and not a new channel and sudo. */
export class Session {
  /** Ends each answer. It is random, so no file holds it. */
  private readonly boundary = randomBytes(16).toString('hex');
  private readonly input = new PassThrough();
  private readonly waiting: Request[] = [];
  private held: Buffer = Buffer.alloc(0);
  private ended: Error | null = null;

  private constructor(shell: Shell, options: Deadline) {
    const loop = sh`
      set +e
      newline='
      '
      while IFS= read -r request; do
        (eval "eval $request") </dev/null
        printf '%s%03d' ${this.boundary} $?
      done`;
    void run(shell, loop, { ...options, stdin: this.input, onStdout: (chunk) => this.receive(chunk) })
      .then(
        () => new RequorumError('failed', 'The shell on the host ended in the middle of a read.'),
        (error: Error) => error,
      )
      .then((error) => {
        this.ended = error;
        for (const request of this.waiting.splice(0)) request.reject(error);
      });
  }

  static async use<T>(shell: Shell, work: (session: Session) => Promise<T>, options: Deadline = {}): Promise<T> {
    const session = new Session(shell, options);
    try {
      return await work(session);
    } finally {
      session.input.end();
    }
  }

  /** Resolves to the script's exit status. Calls may overlap, and are answered in order. */
  stream(script: Script, onData: (chunk: Buffer) => void): Promise<number> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      this.waiting.push({ onData, resolve, reject });
      const oneLine = script.text.replaceAll("'", `'\\''`).replaceAll('\n', `'"$newline"'`);
      this.input.write(`'${oneLine}'\n`);
    });
  }

  /** What the script printed. Throws with its last words if it failed. */
  async text(script: Script): Promise<string> {
    const chunks: Buffer[] = [];
    const status = await this.stream(sh`exec 2>&1\n${script}`, (chunk) => chunks.push(chunk));
    const printed = Buffer.concat(chunks).toString();
    if (status === 0) return printed;
    throw new RequorumError('failed', complaintOf(printed.trim().split('\n').at(-1) ?? '', status));
  }

  /** Throws where that cannot be told. */
  async has(path: string): Promise<boolean> {
    return (await this.text(sh`! ${exists(path)} || echo yes`)).endsWith('yes\n');
  }

  /** What the script printed, or null if it failed. */
  async output(script: Script): Promise<Buffer | null> {
    const chunks: Buffer[] = [];
    return (await this.stream(script, (chunk) => chunks.push(chunk))) === 0 ? Buffer.concat(chunks) : null;
  }

  private receive(chunk: Buffer): void {
    const trailer = this.boundary.length + STATUS_DIGITS;
    let data = Buffer.concat([this.held, chunk]);
    for (
      let at = data.indexOf(this.boundary);
      at >= 0 && at + trailer <= data.length;
      at = data.indexOf(this.boundary)
    ) {
      this.deliver(data.subarray(0, at));
      this.waiting.shift()?.resolve(Number(data.toString('latin1', at + this.boundary.length, at + trailer)));
      data = data.subarray(at + trailer);
    }
    const safe = Math.max(0, data.length - trailer);
    this.deliver(data.subarray(0, safe));
    this.held = data.subarray(safe);
  }

  private deliver(data: Buffer): void {
    const request = this.waiting[0];
    if (!request || data.length === 0) return;
    try {
      request.onData(data);
    } catch (error) {
      request.onData = () => {};
      request.reject(error);
    }
  }
}

/** A read that failed says nothing about what the file holds. */
export function cannotRead(path: string): RequorumError {
  return new RequorumError('failed', `${path} cannot be read.`, 'Check the disk that it is on.');
}

/** Prints `count` blocks of a file, or as many as it has. */
export function blocks(path: string, size: number, first: number, count: number | Script): Script {
  return sh`dd if=${path} bs=${size} skip=${first} count=${count} 2>/dev/null`;
}
