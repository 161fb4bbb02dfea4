import { setTimeout as sleep } from 'node:timers/promises';

/** No single step of a working run takes this long. */
export const PATIENCE = 180_000;

/** Rejects if the work takes too long, so that a lost event fails the run and does not hang it. */
export function inTime<T>(what: string, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Gave up waiting for ${what}.`)), PATIENCE).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export async function until(what: string, holds: () => boolean | Promise<boolean>, interval = 20): Promise<void> {
  const deadline = performance.now() + PATIENCE;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(interval);
  }
}

/** Counts arrivals, and wakes one waiter without polling. */
export class Tally {
  count = 0;
  #goal = Infinity;
  #wake = (): void => {};

  add(): void {
    if (++this.count === this.#goal) this.#wake();
  }

  async reach(what: string, goal: number): Promise<void> {
    this.#goal = goal;
    if (this.count < goal) await inTime(what, new Promise<void>((resolve) => (this.#wake = resolve)));
  }
}
