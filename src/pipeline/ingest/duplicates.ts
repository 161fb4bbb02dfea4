import { scopedDigest } from '../../model/digest.js';
import type { IncomingEvent, Sighting } from '../../model/event.js';
import {
  findSightings,
  insertKeys,
  knownKeys,
  saveSightings,
  type EventKey,
  type StoredSighting,
} from '../../store/identities.js';
import type { Tx } from '../../store/tx.js';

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

  /** Reads what is known of these arrivals, with one statement for all of them. */
  static async load(tx: Tx, arrivals: readonly Arrival[]): Promise<Duplicates> {
    const digests = new Map(arrivals.map((arrival) => [arrival, digestsOf(arrival)]));
    const keys: string[] = [];
    for (const { request, events } of digests.values()) {
      if (request) keys.push(request);
      for (const eventKeys of events) keys.push(...eventKeys);
    }
    const signatures = new Set<string>();
    let [from, to] = [Infinity, -Infinity];
    for (const { sourceId, events } of arrivals) {
      for (const { sighting } of events) {
        if (!sighting) continue;
        signatures.add(scopedDigest(sourceId, sighting.signature));
        from = Math.min(from, sighting.at - sighting.tolerance);
        to = Math.max(to, sighting.at + sighting.tolerance);
      }
    }
    const known = await knownKeys(tx.sql, keys);
    return new Duplicates(tx, digests, known, await findSightings(tx.sql, [...signatures], from, to));
  }

  /** The arrival's new events, each with the next event id. */
  admit(arrival: Arrival): { id: number; event: IncomingEvent }[] {
    const { sourceId, events } = arrival;
    const digests = this.#digests.get(arrival) ?? digestsOf(arrival);
    if (digests.request && !this.#learn(sourceId, [digests.request])) return [];
    const fresh = [];
    for (const [index, event] of events.entries()) {
      if (!this.#learn(sourceId, digests.events[index] ?? [])) continue;
      const id = this.#tx.state.lastEvent + 1;
      if (event.sighting && this.#pair(sourceId, event.sighting, id)) continue;
      this.#tx.state.lastEvent = id;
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

  /** Pairs with the nearest happening that this channel has not yet reported, or else records a new one. */
  #pair(sourceId: number, { signature: text, channel, at, tolerance }: Sighting, eventId: number): boolean {
    const signature = scopedDigest(sourceId, text);
    const candidates = this.#withSignature(signature);
    let nearest: StoredSighting | undefined;
    for (const candidate of candidates) {
      const gap = Math.abs(candidate.at - at);
      if (gap > tolerance || candidate.channels.includes(channel)) continue;
      if (!nearest || gap < Math.abs(nearest.at - at)) nearest = candidate;
    }
    const sighting = nearest ?? { eventId, signature, at, channels: [] };
    if (!nearest) candidates.push(sighting);
    sighting.channels.push(channel);
    this.#changedSightings.add(sighting);
    return nearest !== undefined;
  }

  #withSignature(signature: string): StoredSighting[] {
    let sightings = this.#sightings.get(signature);
    if (!sightings) this.#sightings.set(signature, (sightings = []));
    return sightings;
  }
}
