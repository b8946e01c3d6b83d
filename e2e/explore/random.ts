import { createHash } from 'node:crypto';

/** The same seed gives the same numbers, and neighbouring seeds have nothing in common. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed: number) {}

  between(least: number, most: number) {
    const number = createHash('sha256').update(`${this.seed} ${this.drawn++}`).digest().readUInt32BE();
    return least + (number % (most - least + 1));
  }

  chance(percent: number) {
    return this.between(1, 100) <= percent;
  }

  oneOf<T>(items: readonly T[]) {
    return items[this.between(0, items.length - 1)];
  }

  someOf<T>(items: readonly T[], count: number) {
    const left = [...items];
    return Array.from({ length: count }, () => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}
