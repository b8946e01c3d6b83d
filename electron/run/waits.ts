import { setTimeout as sleep } from 'node:timers/promises';
import { RequorumError, toProblem } from '../../shared/errors';
import { formatDuration } from '../../shared/words';
import { UnreachableError } from '../ssh/types';
import { Obstacle, type Wait } from '../steps/work';

const WAIT_MS = 90_000;

export async function waitFor<T>(onWait: () => void, ...[what, attempt, timeoutMs = WAIT_MS]: Wait<T>): Promise<T> {
  const began = Date.now();
  const announce = setTimeout(onWait, 200);
  let lastError = '';
  try {
    do {
      try {
        const result = await attempt();
        if (result) return result;
      } catch (error) {
        const isFinal = error instanceof UnreachableError || error instanceof Obstacle;
        if (isFinal || toProblem(error).kind === 'refused') throw error;
        lastError = ` The last answer was: ${toProblem(error).message}`;
      }
      // Quick at first, when most waits end, and gentle on a host that takes long.
      await sleep(Math.min(1000, 20 + (Date.now() - began) / 20));
    } while (Date.now() - began < timeoutMs);
  } finally {
    clearTimeout(announce);
  }
  const message = `Waited ${formatDuration(timeoutMs)} for ${what}.${lastError}`;
  throw new RequorumError('failed', message, "Read this step's log for the cause.");
}

/** Gives up one step's work once it cannot end. What is in flight is then left as a lost connection would leave it. */
export class Patience {
  private verdict?: Obstacle;

  constructor(private readonly whyHopeless: () => string | null) {}

  /** Nothing more starts once the step has given up. */
  async during<T>(work: () => Promise<T>, checkEveryMs: number): Promise<T> {
    if (this.verdict) throw this.verdict;
    let timer: NodeJS.Timeout | undefined;
    const givenUp = new Promise<never>((_, reject) => {
      timer = setInterval(() => {
        const reason = this.whyHopeless();
        if (reason) reject((this.verdict ??= new Obstacle('failed', reason)));
      }, checkEveryMs);
    });
    return Promise.race([work(), givenUp]).finally(() => clearInterval(timer));
  }

  /** A wait's attempts end with it. */
  wait<T>(onWait: () => void, ...[what, attempt, timeoutMs]: Wait<T>): Promise<T> {
    const guarded: typeof attempt = () => (this.verdict ? Promise.reject(this.verdict) : attempt());
    return this.during(() => waitFor(onWait, what, guarded, timeoutMs), 500);
  }
}
