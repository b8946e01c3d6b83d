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
