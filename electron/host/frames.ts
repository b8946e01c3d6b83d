import { randomBytes } from 'node:crypto';
import { sh } from './script';

const STATUS_DIGITS = 3;

interface Frame {
  output: Buffer;
  status: number;
}

/** Tells apart what several scripts print on one stream. The boundary is random, so no output holds it. */
export class Framing {
  private readonly boundary = randomBytes(16).toString('hex');
  private held: Buffer = Buffer.alloc(0);

  /** Ends a frame, with the status of the command before it. */
  readonly end = sh`printf '%s%03d' ${this.boundary} $?`;

  /** Takes the stream piece by piece. Gives the output as it comes, and a status where a frame ends. */
  *read(chunk: Buffer): Generator<Buffer | number> {
    const trailer = this.boundary.length + STATUS_DIGITS;
    let data = Buffer.concat([this.held, chunk]);
    for (;;) {
      const at = data.indexOf(this.boundary);
      if (at < 0 || at + trailer > data.length) break;
      yield data.subarray(0, at);
      yield Number(data.toString('latin1', at + this.boundary.length, at + trailer));
      data = data.subarray(at + trailer);
    }
    const safe = Math.max(0, data.length - trailer);
    this.held = data.subarray(safe);
    yield data.subarray(0, safe);
  }

  /** The frames that have ended, given the stream in one piece. */
  split(stream: Buffer): Frame[] {
    const parts = [...this.read(stream)];
    return parts.flatMap((status, at) =>
      typeof status === 'number' ? { output: parts[at - 1] as Buffer, status } : [],
    );
  }
}
