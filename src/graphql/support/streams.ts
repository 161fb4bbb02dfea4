import type { Principal } from '../../model/access.js';
import { LIMITS } from '../../model/limits.js';
import { leadingBatch } from '../../store/tables/events.js';
import { limitError } from './errors.js';

/** How much payload text is sent at once, and so about what a subscriber that stops reading keeps in its socket. */
const SEND_SIZE = 512 * 1024;

interface Traits<Item> {
  /** The length of an item's payload, which a subscriber may select. */
  sizeOf?: (item: Item) => number;
  /** Whether other streams may give the very items of the latest batch. */
  isShared?: () => boolean;
}

/**
 * A subscription's results. GraphQL reads them one by one; the WebSocket transport reads `batches` instead. Unlike
 * a generator, it ends as soon as it is told to, even while it waits for a result.
 */
export class Stream<Item> implements AsyncIterableIterator<Item> {
  readonly isShared: () => boolean;
  isEnded = false;
  readonly #source: AsyncIterable<Item[]>;
  readonly #ending: AbortController;
  readonly #sizeOf: (item: Item) => number;
  #items: AsyncGenerator<Item> | undefined;
  #failure: Error | undefined;

  constructor(source: AsyncIterable<Item[]>, ending: AbortController, { sizeOf, isShared }: Traits<Item>) {
    this.#source = source;
    this.#ending = ending;
    this.#sizeOf = sizeOf ?? (() => 0);
    this.isShared = isShared ?? (() => false);
  }

  async *batches(): AsyncGenerator<Item[]> {
    try {
      for await (let rest of this.#source) {
        while (rest.length > 1 && !this.isEnded) {
          const batch = leadingBatch(rest, this.#sizeOf, SEND_SIZE);
          rest = rest.slice(batch.length);
          yield batch;
        }
        if (this.isEnded) break;
        // Most batches are of one item, and a thousand subscribers would each copy it.
        if (rest.length > 0) yield rest;
      }
    } finally {
      this.end();
    }
    if (this.#failure) throw this.#failure;
  }

  /** With an error, the client is told why. */
  end(failure?: Error): void {
    if (!this.isEnded) this.#failure = failure;
    this.isEnded = true;
    this.#ending.abort();
  }

  next(): Promise<IteratorResult<Item>> {
    return (this.#items ??= this.#flatten()).next();
  }

  async return(): Promise<IteratorResult<Item>> {
    this.end();
    void this.#items?.return(undefined).catch(() => {});
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async *#flatten(): AsyncGenerator<Item> {
    for await (const batch of this.batches()) yield* batch;
  }
}

/** The open subscriptions of each key, so that they can be counted, and closed when it is revoked. */
export class Streams {
  readonly #open = new Map<string, Set<Pick<Stream<unknown>, 'end'>>>();

  get size(): number {
    return [...this.#open.values()].reduce((sum, streams) => sum + streams.size, 0);
  }

  /** `source` must end soon after `signal` aborts. */
  open<Item>(
    { id }: Principal,
    source: (signal: AbortSignal) => AsyncIterable<Item[]>,
    traits: Traits<Item> = {},
  ): Stream<Item> {
    const ending = new AbortController();
    const stream = new Stream(source(ending.signal), ending, traits);
    const streams = this.#open.get(id) ?? new Set();
    if (streams.size >= LIMITS.subscriptionsPerKey) {
      stream.end();
      throw limitError(`A key may have ${LIMITS.subscriptionsPerKey} subscriptions open, and this one has.`);
    }
    this.#open.set(id, streams.add(stream));
    ending.signal.addEventListener('abort', () => streams.delete(stream));
    return stream;
  }

  /** Ends the subscriptions of each key for which `reason` gives an error. */
  endWhere(reason: (keyId: string) => Error | null): void {
    for (const [keyId, streams] of this.#open) {
      const failure = reason(keyId);
      if (failure) for (const stream of streams) stream.end(failure);
    }
  }
}
