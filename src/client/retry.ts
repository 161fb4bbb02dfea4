// Outlasting an outage, for a request and for a subscription.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../model/duration.js';
import { isOutage, SluiceError } from './errors.js';

async function backOff(outage: SluiceError, failures: number, signal?: AbortSignal): Promise<void> {
  await sleep(outage.retryAfter ?? Math.min(100 * 2 ** failures, 5 * SECOND), null, { signal }).catch(() => {});
}

export interface RetryOptions {
  /** Failures to put up with. Being told to wait is not one. */
  retries?: number;
  signal?: AbortSignal;
  /** Called on the first failure. */
  onOutage?: (outage: SluiceError) => void;
}

/** Repeats `work`, which must be safe to repeat, until the server has answered it. */
export async function withRetries<Result>(work: () => Promise<Result>, retrying: RetryOptions): Promise<Result> {
  const { retries = Infinity, signal, onOutage } = retrying;
  for (let failures = 0, isFirst = true; ; isFirst = false) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error) || failures >= retries || signal?.aborted) throw error;
      if (isFirst) onOutage?.(error);
      if (error.retryAfter === null) failures++;
      await backOff(error, failures, signal);
    }
  }
}

export interface Following {
  /** Ends the subscription, with no error. */
  signal?: AbortSignal;
  /** Called on each connection. */
  onOpen?: (isFirst: boolean) => void;
  /** Called when a connection is lost. */
  onOutage?: (outage: SluiceError) => void;
}

/** Keeps a subscription open. Only the first connection must work, so that a wrong address shows. */
export async function* follow<Item>(
  subscribe: (call: { signal?: AbortSignal; onOpen: () => void }) => AsyncIterable<Item>,
  { signal, onOpen, onOutage }: Following,
): AsyncGenerator<Item> {
  let hasOpened = false;
  let failures = 0;
  const opened = (): void => {
    onOpen?.(!hasOpened);
    hasOpened = true;
    failures = 0;
  };
  while (!signal?.aborted) {
    try {
      yield* subscribe({ signal, onOpen: opened });
      throw new SluiceError('UNAVAILABLE', 'The server ended the subscription.');
    } catch (error) {
      if (signal?.aborted) return;
      if (!isOutage(error) || !hasOpened) throw error;
      if (failures++ === 0) onOutage?.(error);
      await backOff(error, failures, signal);
    }
  }
}
