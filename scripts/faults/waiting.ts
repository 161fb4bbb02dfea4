import { setTimeout as sleep } from 'node:timers/promises';

/** How long any one thing may take before the run gives up on it, in milliseconds. */
export const PATIENCE = 90_000;

export class GaveUp extends Error {}

/** Asks until the answer is truthy. An attempt that throws counts as a no. */
export async function until<Value>(
  what: string,
  signal: AbortSignal,
  attempt: () => Value | Promise<Value>,
  pause = 25,
): Promise<NonNullable<Value>> {
  const deadline = Date.now() + PATIENCE;
  let cause = '';
  while (Date.now() < deadline) {
    signal.throwIfAborted();
    try {
      const value = await attempt();
      if (value) return value;
    } catch (error) {
      cause = ` Last error: ${String(error)}`;
    }
    await sleep(pause);
  }
  throw new GaveUp(`Waited ${PATIENCE / 1000} s for ${what}.${cause}`);
}
