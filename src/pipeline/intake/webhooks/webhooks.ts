import { PollError, type IngestRequest } from '../../../kinds/sources/contract.js';
import { KeyedMutex } from '../../../lib/keyedMutex.js';
import type { IncomingEvent } from '../../../model/event.js';
import type { Source } from '../../catalog/resources.js';
import type { Leases } from '../../cluster/leases.js';
import type { ServiceClients } from '../../connections/serviceClients.js';
import type { Services } from '../../services.js';
import type { Ingest, IngestResult } from '../ingest.js';
import { PendingLookups } from './pendingLookups.js';
import { itemOf, readWebhook, type ReceivedWebhook } from './receivedWebhook.js';

/** Stores webhooks with what only the service's API knows, so that they look like polled events. */
export class Webhooks {
  readonly #ingest: Ingest;
  readonly #clients: ServiceClients;
  readonly #pending: PendingLookups;
  readonly #inOrder = new KeyedMutex();
  /** For each item, whether the last of its webhooks that is not yet on disk will wait. */
  readonly #arriving = new Map<string, Promise<boolean>>();

  constructor(services: Services, leases: Leases, ingest: Ingest, clients: ServiceClients) {
    this.#ingest = ingest;
    this.#clients = clients;
    this.#pending = new PendingLookups(services, leases, ingest, clients);
  }

  /** Resolves when the webhook is on disk, as events or waiting for a look-up. */
  async accept(source: Source, request: IngestRequest): Promise<IngestResult> {
    const sourceId = source.id;
    const read = (): ReceivedWebhook => readWebhook(source.definition.type, request);
    const client = this.#clients.of(source);
    if (!client && !this.#pending.mayHold(sourceId))
      return this.#ingest.acceptUnread(sourceId, request.body.length, () => ({ sourceId, events: read().events }));

    const received = read();
    // Look-ups run side by side, so their waits do not add up. Only joining the commit goes in order of arrival.
    const item = itemOf(sourceId, received);
    const outcome = Promise.all([
      this.#pending.complete(source, received),
      item !== null && this.#isBehind(sourceId, item),
    ]);
    const waits = outcome.then(
      ([completed, isBehind]) => isBehind || completed instanceof PollError,
      () => true,
    );
    if (item !== null) this.#arriving.set(item, waits);
    const store = (completed: IncomingEvent[] | PollError, isBehind: boolean): Promise<IngestResult> => {
      if (completed instanceof PollError) return this.#pending.add(source, received, completed);
      return isBehind
        ? this.#pending.add(source, received, null)
        : this.#ingest.accept({ sourceId, events: completed });
    };
    try {
      return await new Promise((resolve, reject) => {
        this.#inOrder.take(sourceId, async () => resolve(store(...(await outcome)))).catch(reject);
      });
    } finally {
      if (item !== null && this.#arriving.get(item) === waits) this.#arriving.delete(item);
    }
  }

  /** Stores the source's waiting webhooks as they are. Returns how many. */
  endWait(source: Source): Promise<number> {
    return this.#pending.endWait(source);
  }

  /** Resolves when every webhook that was taken has gone to the store. */
  async stop(): Promise<void> {
    await Promise.all([this.#inOrder.settled(), this.#pending.stop()]);
  }

  /** Whether an earlier webhook of the item waits, or is about to. */
  async #isBehind(sourceId: number, item: string): Promise<boolean> {
    return (await Promise.all([this.#arriving.get(item), this.#pending.holds(sourceId, item)])).includes(true);
  }
}
