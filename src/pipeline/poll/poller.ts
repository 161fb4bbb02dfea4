import { InputError, messageOf } from '../../model/errors.js';
import { forgetPolls, type PollLog } from '../../store/polls.js';
import type { Core } from '../core.js';
import type { Ingest } from '../ingest/ingest.js';
import type { Leases } from '../leases.js';
import type { Links } from './links.js';
import { Pass, type PassOptions } from './pass.js';
import { Scheduler } from './scheduler.js';
import { Turns } from './turns.js';

/**
 * Runs passes, on timers and on request, one at a time for each source. A requested pass needs no lease: where it meets
 * another replica's, each page is committed by the one that still holds the stored cursor.
 */
export class Poller {
  readonly #core: Core;
  readonly #ingest: Ingest;
  readonly #links: Links;
  readonly #scheduler: Scheduler;
  readonly #turns = new Turns();
  readonly #stopping = new AbortController();
  /** Requested passes that have not begun, which further requests can share. */
  readonly #waiting = new Map<number, Promise<PollLog>>();

  constructor(core: Core, leases: Leases, ingest: Ingest, links: Links) {
    this.#core = core;
    this.#ingest = ingest;
    this.#links = links;
    this.#scheduler = new Scheduler(core, leases, links, (sourceId, lease, signal) =>
      this.#turns.take(sourceId, () => this.#pass(sourceId, { signal, check: (tx) => lease.check(tx) })),
    );
    core.catalog.on('change', ({ sources }) => {
      for (const { id, deleted } of sources) if (deleted) this.#forget(id);
    });
  }

  /** Aborts at shutdown. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** The log of a pass that begins after this call. */
  pollNow(sourceId: number): Promise<PollLog> {
    let waiting = this.#waiting.get(sourceId);
    if (!waiting) {
      waiting = this.#turns.take(sourceId, () => {
        this.#waiting.delete(sourceId);
        return this.#pass(sourceId, { signal: this.signal });
      });
      this.#waiting.set(sourceId, waiting);
    }
    return waiting;
  }

  stop(): Promise<void> {
    this.#scheduler.stop();
    this.#stopping.abort();
    return this.#turns.settled();
  }

  #pass(sourceId: number, options: Pick<PassOptions, 'signal' | 'check'>): Promise<PollLog> {
    const source = this.#core.catalog.sources.withId(sourceId);
    const link = source && this.#links.toPoll(source);
    if (!source || !link) throw new InputError('The source was changed, and is no longer polled.', ['sourceId']);
    return new Pass({ ...this.#core, ...options, ingest: this.#ingest, source, link }).run();
  }

  #forget(sourceId: number): void {
    const { store, log } = this.#core;
    this.#turns
      .take(sourceId, () => store.journal.run((tx) => forgetPolls(tx.sql, sourceId)))
      .catch((error: unknown) => log.warn({ error: messageOf(error) }, "A deleted source's cursors are left behind"));
  }
}
