import { PassThrough } from 'node:stream';
import { RequorumError } from '../../../shared/errors';
import { complaintOf, EXISTS, Framing, run, sh, type Script } from '../../host';
import type { ExecOptions, Shell } from '../../ssh/types';

type Timeout = Pick<ExecOptions, 'timeoutMs'>;

interface Request {
  onData: (chunk: Buffer) => void;
  resolve: (status: number) => void;
  reject: (error: unknown) => void;
}

/** A shell that stays open, so that each further read costs one round trip and not a new channel and sudo. */
export class Session {
  private readonly framing = new Framing();
  private readonly input = new PassThrough();
  private readonly waiting: Request[] = [];
  private ended: Error | null = null;

  private constructor(shell: Shell, options: Timeout) {
    const loop = sh`
      set +e
      newline='
      '
      while IFS= read -r request; do
        (eval "eval $request") </dev/null
        ${this.framing.end}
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

  static async use<T>(shell: Shell, work: (session: Session) => Promise<T>, options: Timeout = {}): Promise<T> {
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
    return (await this.text(sh`! ${EXISTS} ${path} || echo yes`)).endsWith('yes\n');
  }

  /** What the script printed, or null if it failed. */
  async output(script: Script): Promise<Buffer | null> {
    const chunks: Buffer[] = [];
    return (await this.stream(script, (chunk) => chunks.push(chunk))) === 0 ? Buffer.concat(chunks) : null;
  }

  private receive(chunk: Buffer): void {
    for (const part of this.framing.read(chunk)) {
      if (typeof part === 'number') this.waiting.shift()?.resolve(part);
      else this.deliver(part);
    }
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
export function printBlocks(path: string, size: number, first: number, count: number | Script): Script {
  return sh`dd if=${path} bs=${size} skip=${first} count=${count} 2>/dev/null`;
}
