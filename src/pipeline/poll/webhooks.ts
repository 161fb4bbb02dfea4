import type { IncomingEvent } from '../../model/event.js';
import type { Ingest, IngestResult } from '../ingest/ingest.js';
import type { Source } from '../resources.js';
import type { Links } from './links.js';
import { Turns } from './turns.js';

/** Stores webhooks with what only the service's API knows, so that they look like polled events. */
export class Webhooks {
  readonly #ingest: Ingest;
  readonly #links: Links;
  readonly #turns = new Turns();

  constructor(ingest: Ingest, links: Links) {
    this.#ingest = ingest;
    this.#links = links;
  }

  accept(source: Source, events: IncomingEvent[]): Promise<IngestResult> {
    const sourceId = source.id;
    const link = this.#links.of(source);
    if (!link) return this.#ingest.accept({ sourceId, events });
    // Look-ups run side by side, so their waits do not add up. Only joining the commit goes in order of arrival.
    const completed = link.complete(events);
    return new Promise((resolve, reject) => {
      const join = async (): Promise<void> => resolve(this.#ingest.accept({ sourceId, events: await completed }));
      this.#turns.take(sourceId, join).catch(reject);
    });
  }

  /** Resolves when every webhook that was taken has gone to the store. */
  stop(): Promise<void> {
    return this.#turns.settled();
  }
}
