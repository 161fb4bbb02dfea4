// What the server's answers, and its silence, mean for a command.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../model/duration.js';
import { InputError } from '../../model/errors.js';
import { EXIT, Failure } from '../failure.js';

/** The same request may work later. */
export class Outage extends Failure {
  /** Milliseconds, when the server is there and said how long to wait. */
  readonly retryAfter: number | null;

  constructor(message: string, retryAfter: number | null = null) {
    super(EXIT.unavailable, message);
    this.retryAfter = retryAfter;
  }
}

const STATUS_OF_CODE: Record<string, number> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  OVERLOADED: 429,
  INTERNAL_SERVER_ERROR: 500,
};

export function httpRefusal(status: number, message: string, retryAfter?: string): Error {
  if (status === 401) return new Failure(EXIT.denied, 'The server does not accept this key. Check SLUICE_TOKEN.');
  if (status === 403) return new Failure(EXIT.denied, message);
  // These are about the source, so they must not be blamed on the file that is being sent.
  if (status === 404 || status === 409) return new Failure(EXIT.refused, message);
  if (status === 429) return new Outage(message, (Number(retryAfter) || 1) * SECOND);
  return status >= 500 || status === 408 ? new Outage(message) : new InputError(message);
}

export interface ApiError {
  message: string;
  extensions?: { code?: string };
}

export function apiRefusal({ message, extensions }: ApiError): Error {
  return httpRefusal(STATUS_OF_CODE[extensions?.code ?? ''] ?? 400, message);
}

/** Milliseconds to wait after this many failures in a row. */
export function backoff(outage: Outage, failures: number): number {
  return outage.retryAfter ?? Math.min(100 * 2 ** failures, 5 * SECOND);
}

export interface Patience {
  /** Failures to put up with. Being told to wait is not one. */
  retries?: number;
  signal?: AbortSignal;
  /** Called on the first failure. */
  onOutage: (outage: Outage) => void;
}

/** Repeats `work`, which must be safe to repeat, until the server has answered it. */
export async function persist<Result>(work: () => Promise<Result>, patience: Patience): Promise<Result> {
  const { retries = Infinity, signal, onOutage } = patience;
  for (let failures = 0, isFirst = true; ; isFirst = false) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Outage) || failures >= retries || signal?.aborted) throw error;
      if (isFirst) onOutage(error);
      if (error.retryAfter === null) failures++;
      await sleep(backoff(error, failures), null, { signal }).catch(() => {});
    }
  }
}
