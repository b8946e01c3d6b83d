export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** A promise that is settled from outside. Nobody has to be listening when it fails. */
export function deferred<T = void>(): Deferred<T> {
  const result = {} as Deferred<T>;
  result.promise = new Promise<T>((resolve, reject) => Object.assign(result, { resolve, reject }));
  result.promise.catch(ignore);
  return result;
}

export function ignore(): void {}

/** The value kept under a key, made on first use. */
export function remembered<K, V>(values: Map<K, V>, key: K, make: () => V): V {
  if (!values.has(key)) values.set(key, make());
  return values.get(key) as V;
}

/** Lets a limited number of jobs run at once, in order of arrival. */
export class Gate {
  private running = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly limit: number) {}

  get idle(): boolean {
    return this.running === 0;
  }

  async run<T>(job: () => Promise<T>): Promise<T> {
    if (this.running < this.limit) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await job();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A time limit that can start over, and that stands still while the operator is being asked something. */
export class Deadline {
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private limitMs: number,
    private readonly expire: () => void,
  ) {
    this.restart();
  }

  restart(limitMs = this.limitMs): void {
    this.limitMs = limitMs;
    clearTimeout(this.timer);
    if (this.stopped) return;
    // When this process was busy, the answer may already be waiting in a socket: let that be read first.
    const check = (): unknown => setImmediate(() => !this.stopped && this.timer === timer && this.expire());
    const timer = setTimeout(check, Math.min(limitMs, LONGEST_TIMER_MS));
    this.timer = timer;
  }

  async excluding<T>(wait: Promise<T>): Promise<T> {
    clearTimeout(this.timer);
    try {
      return await wait;
    } finally {
      this.restart();
    }
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }
}
