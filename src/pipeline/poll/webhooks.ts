import type { IncomingEvent } from '../../model/event.js';
import { PollError, type IngestRequest } from '../../sources/contract.js';
import type { Core } from '../core.js';
import type { Ingest, IngestResult } from '../ingest/ingest.js';
import type { Leases } from '../leases.js';
import type { Source } from '../resources.js';
import { itemOf, readDelivered, type Service } from './delivered.js';
import type { Links } from './links.js';
import { Turns } from './turns.js';
import { WaitingRoom } from './waitingRoom.js';

/** Stores webhooks with what only the service's API knows, so that they look like polled events. */
export class Webhooks {
  readonly #ingest: Ingest;
  readonly #links: Links;
  readonly #room: WaitingRoom;
  readonly #turns = new Turns();
  /** For each item, whether the last of its webhooks that is not yet on disk will wait. */
  readonly #arriving = new Map<string, Promise<boolean>>();

  constructor(core: Core, leases: Leases, ingest: Ingest, links: Links) {
    this.#ingest = ingest;
    this.#links = links;
    this.#room = new WaitingRoom(core, leases, ingest, links);
  }

  /** Resolves when the webhook is on disk, as events or waiting for a look-up. */
  async accept(source: Source, service: Service, request: IngestRequest): Promise<IngestResult> {
    const sourceId = source.id;
    const delivered = readDelivered(service, request);
    const link = this.#links.of(source);
    if (!link && !this.#room.mayHold(sourceId)) return this.#ingest.accept({ sourceId, events: delivered.events });

    // Look-ups run side by side, so their waits do not add up. Only joining the commit goes in order of arrival.
    const item = itemOf(sourceId, delivered);
    const outcome = Promise.all([
      this.#room.complete(source, delivered),
      item !== null && this.#isBehind(sourceId, item),
    ]);
    const waits = outcome.then(
      ([completed, isBehind]) => isBehind || completed instanceof PollError,
      () => true,
    );
    if (item !== null) this.#arriving.set(item, waits);
    const store = (completed: IncomingEvent[] | PollError, isBehind: boolean): Promise<IngestResult> => {
      if (completed instanceof PollError) return this.#room.add(source, delivered, completed);
      return isBehind ? this.#room.add(source, delivered, null) : this.#ingest.accept({ sourceId, events: completed });
    };
    try {
      return await new Promise((resolve, reject) => {
        this.#turns.take(sourceId, async () => resolve(store(...(await outcome)))).catch(reject);
      });
    } finally {
      if (item !== null && this.#arriving.get(item) === waits) this.#arriving.delete(item);
    }
  }

  /** Stores the source's waiting webhooks as they are. Returns how many. */
  endWait(source: Source): Promise<number> {
    return this.#room.endWait(source);
  }

  /** Resolves when every webhook that was taken has gone to the store. */
  async stop(): Promise<void> {
    await Promise.all([this.#turns.settled(), this.#room.stop()]);
  }

  /** Whether an earlier webhook of the item waits, or is about to. */
  async #isBehind(sourceId: number, item: string): Promise<boolean> {
    return (await Promise.all([this.#arriving.get(item), this.#room.holds(sourceId, item)])).includes(true);
  }
}
