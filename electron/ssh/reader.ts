export class EndOfStream extends Error {}

/** How many of the last bytes could be the start of the marker. */
function overlap(data: Buffer, marker: Buffer): number {
  let length = Math.min(data.length, marker.length - 1);
  while (length > 0 && marker.compare(data, data.length - length, data.length, 0, length) !== 0) length--;
  return length;
}

/** Reads a stream up to markers, holding no more than one chunk. */
export class MarkerReader {
  private rest: Buffer = Buffer.alloc(0);
  private readonly chunks: AsyncIterator<Buffer>;

  constructor(source: AsyncIterable<Buffer>) {
    this.chunks = source[Symbol.asyncIterator]();
  }

  /** Hands over all that precedes the first of the markers, and returns that marker. */
  async until(markers: readonly string[], take: (chunk: Buffer) => void | Promise<void>): Promise<string> {
    const patterns = markers.map((marker) => Buffer.from(marker));
    for (;;) {
      const data = this.rest;
      const [first] = patterns
        .map((pattern) => ({ pattern, at: data.indexOf(pattern) }))
        .filter(({ at }) => at >= 0)
        .sort((a, b) => a.at - b.at);
      const end = first?.at ?? data.length - Math.max(...patterns.map((pattern) => overlap(data, pattern)));
      this.rest = data.subarray(end + (first?.pattern.length ?? 0));
      if (end > 0) await take(data.subarray(0, end));
      if (first) return first.pattern.toString();
      const next = await this.chunks.next();
      if (next.done) throw new EndOfStream();
      this.rest = this.rest.length > 0 ? Buffer.concat([this.rest, next.value]) : next.value;
    }
  }

  /** The text before the marker: at most its last `limit` bytes. */
  async text(marker: string, limit: number): Promise<string> {
    let kept: Buffer = Buffer.alloc(0);
    await this.until([marker], (chunk) => void (kept = Buffer.concat([kept, chunk]).subarray(-limit)));
    return kept.toString();
  }
}
