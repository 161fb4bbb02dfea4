import { obtain } from '../../lib/maps.js';
import { scopedDigest } from '../../model/digest.js';
import type { IncomingEvent } from '../../model/event.js';
import {
  findOccurrences,
  insertKeys,
  knownKeys,
  saveOccurrences,
  type EventKey,
  type StoredOccurrence,
} from '../../store/tables/identities.js';
import type { Tx } from '../../store/write/tx.js';
import type { Source } from '../catalog/resources.js';
import { newHappening, pair, PAIRING_REACH } from './pairing.js';
import { StoredContents } from './storedContents.js';

export interface Arrival {
  sourceId: number;
  events: readonly IncomingEvent[];
  /** An `Idempotency-Key`: when it has been seen before, every event here is a duplicate. */
  requestKey?: string | null;
  /** A digest of what the request holds, which must be the same whenever its key is used. */
  requestContent?: string | null;
}

interface Digests {
  request: string | null;
  events: { event: IncomingEvent; keys: string[]; bareId: string | null }[];
}

function digestsOf({ sourceId, events, requestKey }: Arrival, hasBareIds: boolean): Digests {
  const digest = (key: string): string => scopedDigest(sourceId, `event\n${key}`);
  return {
    request: requestKey ? scopedDigest(sourceId, `request\n${requestKey}`) : null,
    events: events.map((event) => {
      const { keys, bareId } = event;
      return { event, keys: keys.map(digest), bareId: hasBareIds && bareId && keys.length > 0 ? digest(bareId) : null };
    }),
  };
}

/** Tells new events from ones already stored, or already met in this commit. */
export class Duplicates {
  readonly #tx: Tx;
  readonly #digests: Map<Arrival, Digests>;
  readonly #known: Map<string, EventKey>;
  readonly #newKeys: EventKey[] = [];
  /** Events that are stored under their bare id, each with that key. */
  readonly #repeats = new Map<IncomingEvent, EventKey>();
  readonly #occurrences = new Map<string, StoredOccurrence[]>();
  readonly #changedOccurrences = new Set<StoredOccurrence>();

  private constructor(
    tx: Tx,
    digests: Map<Arrival, Digests>,
    known: Map<string, EventKey>,
    occurrences: StoredOccurrence[],
  ) {
    this.#tx = tx;
    this.#digests = digests;
    this.#known = known;
    for (const occurrence of occurrences) this.#withSignature(occurrence.signature).push(occurrence);
  }

  /** Reads what is known of these arrivals, as a rule with one round trip for all of them. */
  static async load(
    tx: Tx,
    arrivals: readonly Arrival[],
    sourceWith: (id: number) => Source | undefined,
  ): Promise<Duplicates> {
    const digests = new Map(
      arrivals.map((arrival) => [arrival, digestsOf(arrival, sourceWith(arrival.sourceId)?.row.hasBareIds === 1)]),
    );
    const asked: string[] = [];
    for (const { request, events } of digests.values()) {
      if (request) asked.push(request);
      for (const { keys, bareId } of events) {
        asked.push(...keys);
        if (bareId) asked.push(bareId);
      }
    }
    const signatures = new Set<string>();
    let from = Infinity;
    for (const { sourceId, events } of arrivals) {
      for (const { occurrence } of events) {
        if (!occurrence) continue;
        signatures.add(scopedDigest(sourceId, occurrence.signature));
        from = Math.min(from, (occurrence.earliest ?? occurrence.at) - PAIRING_REACH * occurrence.tolerance);
      }
    }
    const [known, occurrences] = await Promise.all([
      knownKeys(tx.sql, asked),
      findOccurrences(tx, [...signatures], from),
    ]);
    const duplicates = new Duplicates(tx, digests, known, occurrences);
    const contents = new StoredContents(tx.sql, (id) => !sourceWith(id)?.enrichment.isEmpty);
    for (const { events } of digests.values()) {
      for (const { event, bareId } of events) {
        const key = bareId && known.get(bareId);
        if (key && (await contents.has(key, event))) duplicates.#repeats.set(event, key);
      }
    }
    return duplicates;
  }

  /** The arrival's new events, each with the next event id and the key that names it. Null when its key was used for other content. */
  admit(arrival: Arrival): { id: number; event: IncomingEvent; key: string | null }[] | null {
    const { sourceId, requestContent = null } = arrival;
    const { request, events } = this.#digests.get(arrival) as Digests;
    const earlier = request && this.#known.get(request);
    if (earlier) return earlier.content === null || earlier.content === requestContent ? [] : null;

    const unseen: { event: IncomingEvent; keys: EventKey[] }[] = [];
    const otherNames: [EventKey[], EventKey][] = [];
    for (const { event, keys } of events) {
      const original = keys.map((key) => this.#known.get(key)).find(Boolean) ?? this.#repeats.get(event);
      // A duplicate's other keys are kept too, so that it is known by each of them.
      const learned = keys.flatMap((key) => (this.#known.has(key) ? [] : this.#learn(sourceId, key)));
      if (original) otherNames.push([learned, original]);
      else unseen.push({ event, keys: learned });
    }
    const unpaired = this.#pair(sourceId, unseen);
    const fresh: { id: number; event: IncomingEvent; key: string | null }[] = [];
    for (const { event, keys } of unseen) {
      const happening = unpaired.get(event);
      if (event.occurrence && !happening) continue;
      const id = this.#tx.nextEventId();
      if (happening) happening.eventId = id;
      for (const key of keys) key.firstEvent = key.lastEvent = id;
      const inRequest = request && scopedDigest(sourceId, `${request} ${fresh.length}`);
      fresh.push({ id, event, key: happening ? this.#keyOf(happening) : (keys[0]?.key ?? inRequest) });
    }
    for (const [keys, { firstEvent, lastEvent }] of otherNames) {
      for (const key of keys) Object.assign(key, { firstEvent, lastEvent });
    }
    if (request) {
      const span = { firstEvent: fresh[0]?.id ?? null, lastEvent: fresh.at(-1)?.id ?? null };
      Object.assign(this.#learn(sourceId, request), span, { content: requestContent });
    }
    return fresh;
  }

  async save(): Promise<void> {
    await insertKeys(this.#tx.sql, this.#newKeys);
    await saveOccurrences(this.#tx.sql, [...this.#changedOccurrences]);
  }

  #learn(sourceId: number, key: string): EventKey {
    const learned = { key, sourceId, receivedAt: this.#tx.now, firstEvent: null, lastEvent: null, content: null };
    this.#known.set(key, learned);
    this.#newKeys.push(learned);
    return learned;
  }

  /** The events that no other channel has reported, each with its new happening. */
  #pair(sourceId: number, events: readonly { event: IncomingEvent }[]): Map<IncomingEvent, StoredOccurrence> {
    const unpaired = new Map<IncomingEvent, StoredOccurrence>();
    const paired = new Map<string, IncomingEvent>();
    for (const { event } of events) {
      if (!event.occurrence) continue;
      const signature = scopedDigest(sourceId, event.occurrence.signature);
      const happenings = this.#withSignature(signature);
      paired.set(`${signature} ${event.occurrence.at}`, event);
      const report = pair(happenings, event.occurrence, this.#changedOccurrences);
      if (!report) continue;
      const happening = newHappening(signature, report);
      happenings.push(happening);
      this.#changedOccurrences.add(happening);
      // The report left over may be from an earlier request, and gone. This one, of an equal change, then stands for it.
      const leftOver = paired.get(`${signature} ${report.at}`);
      unpaired.set(leftOver && !unpaired.has(leftOver) ? leftOver : event, happening);
    }
    return unpaired;
  }

  /** Its channels give it different ids, but as a rule one time. */
  #keyOf(happening: StoredOccurrence): string {
    const { signature, at } = happening;
    const ordinal = this.#withSignature(signature)
      .filter((each) => each.at === at)
      .indexOf(happening);
    return scopedDigest(0, `${signature} ${at} ${ordinal}`);
  }

  #withSignature(signature: string): StoredOccurrence[] {
    return obtain(this.#occurrences, signature, () => []);
  }
}
