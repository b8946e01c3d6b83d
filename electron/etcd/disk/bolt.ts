import { Unreadable } from './protobuf';

/** Reads `count` blocks of `size` bytes, starting with block `first`. Short at the end of the file. */
export type ReadBlocks = (size: number, first: number, count: number) => Promise<Buffer>;

interface Item {
  key: Buffer;
  value: Buffer;
  /** Where the value is in the file. */
  offset: number;
}

interface Page {
  bytes: Buffer;
  offset: number;
}

/** A page's number, or the page itself for a bucket that is small enough to sit inside its parent. */
type Bucket = number | Page;

interface Meta {
  pageSize: number;
  root: number;
  pageCount: number;
  transaction: bigint;
}

const MAGIC = 0xed0cdaed;
const HEADER_BYTES = 16;
const ELEMENT_BYTES = 16;
const META_BYTES = 64;
const PAGE_SIZES = [4096, 8192, 16_384, 32_768, 65_536];
const PageFlag = { branch: 1, leaf: 2 } as const;
const MAX_DEPTH = 32;
const MAX_PAGE_BYTES = 256 * 1024 * 1024;
/** For the buckets that are read whole: members, and etcd's own bookkeeping. */
const MAX_BUCKET_PAGES = 256;

/** The few reads of a bbolt file that Requorum needs. Takes no lock, and fetches only the pages on its way. */
export class Bolt {
  private constructor(
    private readonly read: ReadBlocks,
    readonly meta: Meta,
  ) {}

  /** Two headers take turns. The valid one with the later transaction counts. */
  static async open(read: ReadBlocks): Promise<Bolt> {
    let metas = metasIn(await read(4096, 0, 2));
    // Pages are larger on some Arm and POWER hosts.
    if (metas[0]?.pageSize !== 4096) metas = metasIn(await read(65_536, 0, 2));
    const [meta] = metas.sort((a, b) => Number(b.transaction - a.transaction));
    if (!meta) throw new Unreadable('It has no valid header.');
    return new Bolt(read, meta);
  }

  /** How long the file must be, at least. */
  get bytes(): number {
    return this.meta.pageCount * this.meta.pageSize;
  }

  async buckets(): Promise<Map<string, Bucket>> {
    const items = await this.items(this.meta.root);
    return new Map(
      items.map(({ key, value, offset }) => {
        if (value.length < HEADER_BYTES) throw badPage();
        const inline = { bytes: value.subarray(HEADER_BYTES), offset: offset + HEADER_BYTES };
        return [key.toString(), Number(value.readBigUInt64LE()) || inline];
      }),
    );
  }

  async items(bucket: Bucket | undefined): Promise<Item[]> {
    const items: Item[] = [];
    let budget = MAX_BUCKET_PAGES;
    for (let level = bucket === undefined ? [] : [bucket]; level.length > 0;) {
      budget -= level.length;
      if (budget < 0) throw badPage();
      const nodes = await Promise.all(level.map((page) => this.node(page)));
      items.push(...nodes.flatMap((node) => node.items));
      level = nodes.flatMap((node) => node.children);
    }
    return items;
  }

  async lastKey(bucket: Bucket | undefined): Promise<Buffer | null> {
    for (let depth = 0, page = bucket; page !== undefined; depth++) {
      if (depth > MAX_DEPTH) throw badPage();
      const { items, children } = await this.node(page);
      if (items.length > 0) return items.at(-1)?.key ?? null;
      page = children.at(-1);
    }
    return null;
  }

  private async node(bucket: Bucket): Promise<{ items: Item[]; children: number[] }> {
    const { bytes: page, offset: pageOffset } = typeof bucket === 'number' ? await this.page(bucket) : bucket;
    if (page.length < HEADER_BYTES) throw badPage();
    const flags = page.readUInt16LE(8);
    const offsets = Array.from({ length: page.readUInt16LE(10) }, (_, at) => HEADER_BYTES + at * ELEMENT_BYTES);
    if (HEADER_BYTES + offsets.length * ELEMENT_BYTES > page.length) throw badPage();
    if (flags === PageFlag.branch) {
      return { items: [], children: offsets.map((offset) => Number(page.readBigUInt64LE(offset + 8))) };
    }
    if (flags !== PageFlag.leaf) throw badPage();
    const items = offsets.map((offset) => {
      const key = offset + page.readUInt32LE(offset + 4);
      const value = key + page.readUInt32LE(offset + 8);
      const end = value + page.readUInt32LE(offset + 12);
      if (end > page.length) throw badPage();
      return { key: page.subarray(key, value), value: page.subarray(value, end), offset: pageOffset + value };
    });
    return { items, children: [] };
  }

  private async page(id: number): Promise<Page> {
    const { pageSize, pageCount } = this.meta;
    if (id >= pageCount) throw badPage();
    const first = await this.read(pageSize, id, 1);
    if (first.length < pageSize || Number(first.readBigUInt64LE()) !== id) throw badPage();
    const overflow = first.readUInt32LE(12);
    if (id + overflow >= pageCount || overflow * pageSize > MAX_PAGE_BYTES) throw badPage();
    const rest = overflow === 0 ? [] : [await this.read(pageSize, id + 1, overflow)];
    return { bytes: Buffer.concat([first, ...rest]), offset: id * pageSize };
  }
}

function badPage(): Unreadable {
  return new Unreadable('A page is malformed.');
}

function metasIn(head: Buffer): Meta[] {
  return [0, ...PAGE_SIZES].flatMap((offset) => {
    const meta = parseMeta(head.subarray(offset + HEADER_BYTES, offset + HEADER_BYTES + META_BYTES));
    return meta && (offset === 0 || offset === meta.pageSize) ? [meta] : [];
  });
}

function parseMeta(meta: Buffer): Meta | null {
  if (meta.length < META_BYTES || meta.readUInt32LE(0) !== MAGIC || meta.readUInt32LE(4) !== 2) return null;
  const fnv1a = meta
    .subarray(0, 56)
    .reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n);
  if (fnv1a !== meta.readBigUInt64LE(56) || !PAGE_SIZES.includes(meta.readUInt32LE(8))) return null;
  return {
    pageSize: meta.readUInt32LE(8),
    root: Number(meta.readBigUInt64LE(16)),
    pageCount: Number(meta.readBigUInt64LE(40)),
    transaction: meta.readBigUInt64LE(48),
  };
}
