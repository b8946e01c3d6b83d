/** Bytes that are not what etcd writes. The message is a sentence, and never quotes them: they may be a Secret's. */
export class Unreadable extends Error {}

const VARINT = 0;
const BYTES = 2;
const EMPTY = Buffer.alloc(0);

/** One protobuf message, in the two wire types that etcd's files use. Absent fields read as zero or empty. */
export class Message {
  /** Three numbers for each field: its tag, and where its value starts and ends. */
  private readonly fields: number[] = [];
  private cursor = 0;

  constructor(private readonly buffer: Buffer) {
    while (this.cursor < buffer.length) {
      const tag = this.varint();
      let start = this.cursor;
      const value = this.varint();
      if (tag % 8 === BYTES) {
        start = this.cursor;
        this.cursor += value;
      }
      if (tag < 8 || (tag % 8 !== VARINT && tag % 8 !== BYTES) || this.cursor > buffer.length) throw malformed();
      this.fields.push(tag, start, this.cursor);
    }
  }

  number(field: number): number {
    const at = this.find(field * 8 + VARINT);
    if (at < 0) return 0;
    this.cursor = this.fields[at + 1] ?? 0;
    const value = this.varint();
    if (!Number.isSafeInteger(value)) throw malformed();
    return value;
  }

  /** A 64-bit ID, in hexadecimal. */
  id(field: number): string {
    return this.slice(this.find(field * 8 + VARINT))
      .reduceRight((value, byte) => (value << 7n) | BigInt(byte & 0x7f), 0n)
      .toString(16);
  }

  /** Tells an empty message from an absent one. */
  has(field: number): boolean {
    return this.find(field * 8 + BYTES) >= 0;
  }

  bytes(field: number): Buffer {
    return this.slice(this.find(field * 8 + BYTES));
  }

  text(field: number): string {
    return this.bytes(field).toString();
  }

  texts(field: number): string[] {
    return this.fields.flatMap((tag, at) =>
      at % 3 === 0 && tag === field * 8 + BYTES ? [this.slice(at).toString()] : [],
    );
  }

  message(field: number): Message {
    return new Message(this.bytes(field));
  }

  private find(tag: number): number {
    let at = this.fields.length - 3;
    while (at >= 0 && this.fields[at] !== tag) at -= 3;
    return at;
  }

  private slice(at: number): Buffer {
    return at < 0 ? EMPTY : this.buffer.subarray(this.fields[at + 1], this.fields[at + 2]);
  }

  private varint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 64; scale *= 128) {
      const byte = this.buffer[this.cursor++];
      if (byte === undefined) break;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw malformed();
  }
}

function malformed(): Unreadable {
  return new Unreadable('A record is malformed.');
}

function encodeVarint(value: bigint): number[] {
  return value < 0x80n ? [Number(value)] : [Number(value & 0x7fn) | 0x80, ...encodeVarint(value >> 7n)];
}

/** Encodes values by field number. */
export function encode(fields: Record<number, number | bigint | Buffer>): Buffer {
  return Buffer.concat(
    Object.entries(fields).flatMap(([field, value]) => {
      const isBytes = typeof value === 'object';
      const tag = encodeVarint(BigInt(Number(field) * 8 + (isBytes ? BYTES : VARINT)));
      const head = Buffer.from([...tag, ...encodeVarint(BigInt(isBytes ? value.length : value))]);
      return isBytes ? [head, value] : [head];
    }),
  );
}
