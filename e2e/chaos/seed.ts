import fc from 'fast-check';

export const SEED = Number(process.env.SEED ?? 1);
const numbers = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: 10_000 });
let drawn = 0;

/** The next whole number in this range. The same seed gives the same numbers. */
export function draw(least: number, most: number) {
  return least + (numbers[drawn++ % numbers.length] % (most - least + 1));
}

export function pick<T>(items: T[], count: number) {
  const left = [...items];
  return Array.from({ length: count }, () => left.splice(draw(0, left.length - 1), 1)[0]);
}
