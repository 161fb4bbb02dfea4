import { KeyedMutex } from '../../lib/keyedMutex.js';
import { obtain } from '../../lib/maps.js';
import { InputError, messageOf } from '../../model/errors.js';
import { forgetPolls, type PollLog } from '../../store/tables/polls.js';
import type { Leases } from '../cluster/leases.js';
import type { ServiceClients } from '../connections/serviceClients.js';
import type { Ingest } from '../intake/ingest.js';
import type { Services } from '../services.js';
import { Pass, type PassOptions } from './pass.js';
import { Scheduler } from './scheduler.js';

/**
 * Runs passes, on timers and on request, one at a time for each source. A requested pass needs no lease: where it meets
 * another replica's, each page is committed by the one that still holds the stored cursor.
 */
export class Poller {
  readonly #services: Services;
  readonly #ingest: Ingest;
  readonly #clients: ServiceClients;
  readonly #scheduler: Scheduler;
  readonly #inOrder = new KeyedMutex();
  readonly #stopping = new AbortController();
  /** Requested passes that have not begun, which further requests can share. */
  readonly #waiting = new Map<number, Promise<PollLog>>();

  constructor(services: Services, leases: Leases, ingest: Ingest, clients: ServiceClients) {
    this.#services = services;
    this.#ingest = ingest;
    this.#clients = clients;
    this.#scheduler = new Scheduler(services, leases, clients, (sourceId, lease, signal) =>
      this.#inOrder.take(sourceId, () => this.#pass(sourceId, { signal, check: (tx) => lease.check(tx) })),
    );
    services.catalog.on('change', ({ sources }) => {
      for (const { id, deleted } of sources) if (deleted) this.#forget(id);
    });
  }

  /** Aborts at shutdown. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** The log of a pass that begins after this call. */
  pollNow(sourceId: number): Promise<PollLog> {
    return obtain(this.#waiting, sourceId, () =>
      this.#inOrder.take(sourceId, () => {
        this.#waiting.delete(sourceId);
        return this.#pass(sourceId, { signal: this.signal });
      }),
    );
  }

  stop(): Promise<void> {
    this.#scheduler.stop();
    this.#stopping.abort();
    return this.#inOrder.settled();
  }

  #pass(sourceId: number, options: Pick<PassOptions, 'signal' | 'check'>): Promise<PollLog> {
    const source = this.#services.catalog.sources.withId(sourceId);
    const client = source && this.#clients.toPoll(source);
    if (!source || !client) throw new InputError('The source was changed, and is no longer polled.', ['sourceId']);
    return new Pass({ ...this.#services, ...options, ingest: this.#ingest, source, client }).run();
  }

  #forget(sourceId: number): void {
    const { store, log } = this.#services;
    this.#inOrder
      .take(sourceId, () => store.writes.run((tx) => forgetPolls(tx.sql, sourceId)))
      .catch((error: unknown) => log.warn({ error: messageOf(error) }, "A deleted source's cursors are left behind"));
  }
}
