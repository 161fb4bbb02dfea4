import { scopedDigest } from '../../model/digest.js';
import type { IncomingEvent } from '../../model/event.js';
import {
  findSightings,
  insertKeys,
  knownKeys,
  saveSightings,
  type EventKey,
  type StoredSighting,
} from '../../store/identities.js';
import type { Tx } from '../../store/tx.js';
import { newHappening, pair, PAIRING_REACH } from './pairing.js';

export interface Arrival {
  sourceId: number;
  events: readonly IncomingEvent[];
  /** An `Idempotency-Key`: when it has been seen before, every event here is a duplicate. */
  requestKey?: string | null;
}

interface Digests {
  request: string | null;
  events: string[][];
}

function digestsOf({ sourceId, events, requestKey }: Arrival): Digests {
  return {
    request: requestKey ? scopedDigest(sourceId, `request\n${requestKey}`) : null,
    events: events.map(({ keys }) => keys.map((key) => scopedDigest(sourceId, `event\n${key}`))),
  };
}

/** Tells new events from ones already stored, or already met in this commit. */
export class Duplicates {
  readonly #tx: Tx;
  readonly #digests: Map<Arrival, Digests>;
  readonly #known: Set<string>;
  readonly #newKeys: EventKey[] = [];
  readonly #sightings = new Map<string, StoredSighting[]>();
  readonly #changedSightings = new Set<StoredSighting>();

  private constructor(tx: Tx, digests: Map<Arrival, Digests>, known: Set<string>, sightings: StoredSighting[]) {
    this.#tx = tx;
    this.#digests = digests;
    this.#known = known;
    for (const sighting of sightings) this.#withSignature(sighting.signature).push(sighting);
  }

  /** Reads what is known of these arrivals, with one round trip for all of them. */
  static async load(tx: Tx, arrivals: readonly Arrival[]): Promise<Duplicates> {
    const digests = new Map(arrivals.map((arrival) => [arrival, digestsOf(arrival)]));
    const keys: string[] = [];
    for (const { request, events } of digests.values()) {
      if (request) keys.push(request);
      for (const eventKeys of events) keys.push(...eventKeys);
    }
    const signatures = new Set<string>();
    let from = Infinity;
    for (const { sourceId, events } of arrivals) {
      for (const { sighting } of events) {
        if (!sighting) continue;
        signatures.add(scopedDigest(sourceId, sighting.signature));
        from = Math.min(from, (sighting.earliest ?? sighting.at) - PAIRING_REACH * sighting.tolerance);
      }
    }
    const [known, sightings] = await Promise.all([
      knownKeys(tx.sql, keys),
      findSightings(tx.sql, [...signatures], from),
    ]);
    return new Duplicates(tx, digests, known, sightings);
  }

  /** The arrival's new events, each with the next event id. */
  admit(arrival: Arrival): { id: number; event: IncomingEvent }[] {
    const { sourceId, events } = arrival;
    const digests = this.#digests.get(arrival) ?? digestsOf(arrival);
    if (digests.request && !this.#learn(sourceId, [digests.request])) return [];
    const unseen = events.filter((_, index) => this.#learn(sourceId, digests.events[index] ?? []));
    const unpaired = unseen.some(({ sighting }) => sighting) ? this.#pair(sourceId, unseen) : null;
    const fresh = [];
    for (const event of unseen) {
      const happening = unpaired?.get(event);
      if (event.sighting && !happening) continue;
      const id = ++this.#tx.state.lastEvent;
      if (happening) happening.eventId = id;
      fresh.push({ id, event });
    }
    return fresh;
  }

  async save(): Promise<void> {
    await insertKeys(this.#tx.sql, this.#newKeys);
    await saveSightings(this.#tx.sql, [...this.#changedSightings]);
  }

  /** Whether all the keys are new. A duplicate's other keys are kept too, so that it is known by each of them. */
  #learn(sourceId: number, keys: readonly string[]): boolean {
    const isNew = !keys.some((key) => this.#known.has(key));
    for (const key of keys) {
      if (this.#known.has(key)) continue;
      this.#known.add(key);
      this.#newKeys.push({ key, sourceId, receivedAt: this.#tx.now });
    }
    return isNew;
  }

  /** The events that no other channel has reported, each with its new happening. */
  #pair(sourceId: number, events: readonly IncomingEvent[]): Map<IncomingEvent, StoredSighting> {
    const unpaired = new Map<IncomingEvent, StoredSighting>();
    const paired = new Map<string, IncomingEvent>();
    for (const event of events) {
      if (!event.sighting) continue;
      const signature = scopedDigest(sourceId, event.sighting.signature);
      const happenings = this.#withSignature(signature);
      paired.set(`${signature} ${event.sighting.at}`, event);
      const report = pair(happenings, event.sighting, this.#changedSightings);
      if (!report) continue;
      const happening = newHappening(signature, report);
      happenings.push(happening);
      this.#changedSightings.add(happening);
      // The report left over may be from an earlier request, and gone. This one, of an equal change, then stands for it.
      const leftOver = paired.get(`${signature} ${report.at}`);
      unpaired.set(leftOver && !unpaired.has(leftOver) ? leftOver : event, happening);
    }
    return unpaired;
  }

  #withSignature(signature: string): StoredSighting[] {
    let sightings = this.#sightings.get(signature);
    if (!sightings) this.#sightings.set(signature, (sightings = []));
    return sightings;
  }
}
