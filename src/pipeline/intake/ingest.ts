import { statusMark } from '../../kinds/sources/comments.js';
import { sourceKind } from '../../kinds/sources/index.js';
import { SECOND } from '../../model/duration.js';
import { InputError } from '../../model/errors.js';
import { idText, type Description, type IncomingEvent, type Match, type StoredEvent } from '../../model/event.js';
import { valueAt } from '../../model/json/json.js';
import { LIMITS } from '../../model/limits.js';
import { truncate } from '../../model/text.js';
import { insertEvents } from '../../store/tables/events.js';
import { saveProfiles } from '../../store/tables/identities.js';
import type { Tx } from '../../store/write/tx.js';
import type { Source } from '../catalog/resources.js';
import type { Services } from '../services.js';
import { Duplicates, type Arrival } from './duplicates.js';
import { IntakeCounts } from './intakeCounts.js';
import { StoredProfiles, prepareEvent } from './prepare.js';
import { SourceTurns } from './sourceTurns.js';

export interface IngestBatch extends Arrival {
  /** How many times these events have been passed from one source to another. */
  hops?: number;
  /** They come from polling, so those older than the source are a backfill. */
  polled?: boolean;
  /** A write that commits with the events or not at all, such as a poll cursor. */
  alongside?: (tx: Tx) => Promise<void>;
}

export interface Foreseen {
  description: Description;
  match: Match;
}

/** What the next stage can do early. Whatever it leaves, it does after the commit. */
interface EarlyDecider {
  lookAhead(source: Source, event: IncomingEvent): Foreseen | null;
  decideAtOnce(tx: Tx): Promise<void>;
}

interface Queued {
  batch: IngestBatch;
  foreseen: Map<IncomingEvent, Foreseen> | null;
}

export interface IngestResult {
  accepted: number;
  duplicates: number;
}

export class ReusedKeyError extends InputError {
  constructor(key: string) {
    super(`The Idempotency-Key "${truncate(key, 100)}" was already used for other content. Give each request its own.`);
  }
}

/** Counted for each event beside its text, since storing a small one costs far more than its text does. */
const OVERHEAD = 2048;
/** Milliseconds for one request. */
const LOOK_AHEAD_TIME = 10;

function sizeOf({ events }: IngestBatch): number {
  return events.reduce((sum, { payload }) => sum + payload.text.length + OVERHEAD, 0) || OVERHEAD;
}

/** Stores events. A batch is stored whole or not at all, and is on disk when its promise resolves. */
export class Ingest {
  /** How many this process has dropped. A commit does not show what was left out of it. */
  duplicates = 0;
  readonly counts: IntakeCounts;
  readonly #services: Services;
  readonly #decider: EarlyDecider;
  readonly #turns = new SourceTurns();
  /** For each source, the further events for each byte of its last request, by which the next one's are guessed. */
  readonly #densities = new Map<number, number>();

  constructor(services: Services, decider: EarlyDecider) {
    this.#services = services;
    this.#decider = decider;
    this.counts = new IntakeCounts(services);
  }

  /** Throws an `OverloadError` when too much of this source's is waiting. */
  checkRoom(sourceId: number): void {
    this.#turns.checkRoom(sourceId);
  }

  /** Throws as `checkRoom` does. */
  accept(batch: IngestBatch): Promise<IngestResult> {
    return this.#inTurn(batch.sourceId, sizeOf(batch), () => batch);
  }

  /**
   * The same for a request of `length` bytes, which waits unread. Its events would take several times the memory, and
   * reading a flood ahead of its turn would hold up every other source.
   */
  acceptUnread(sourceId: number, length: number, read: () => IngestBatch): Promise<IngestResult> {
    // A guess beyond what any request can come to would shut out the other sources.
    const events = Math.min(Math.ceil(length * (this.#densities.get(sourceId) ?? 0)), LIMITS.batchEvents);
    return this.#inTurn(sourceId, length + Math.max(1, events) * OVERHEAD, () => {
      const batch = read();
      this.#densities.set(sourceId, (batch.events.length - 1) / (length || 1));
      return batch;
    });
  }

  async #inTurn(sourceId: number, expectedSize: number, read: () => IngestBatch): Promise<IngestResult> {
    this.checkRoom(sourceId);
    return this.#turns.run(sourceId, expectedSize, () => {
      const batch = this.#withoutStatusComments(read());
      const size = sizeOf(batch);
      return { size, write: () => this.#store(batch, size) };
    });
  }

  async #store(batch: IngestBatch, size: number): Promise<IngestResult> {
    const queued = { batch, foreseen: this.#lookAhead(batch) };
    // What commits alongside may check a lease, or lock a row.
    const access = batch.alongside ? 'shared' : 'free';
    const result = await this.#services.store.writes.submit(this.#write, queued, size, access);
    if (!result) throw new ReusedKeyError(batch.requestKey ?? '');
    this.duplicates += result.duplicates;
    // Polls overlap by design, and their logs count what they met again.
    if (!batch.polled) this.counts.addDuplicates(batch.sourceId, result.duplicates);
    return result;
  }

  /** Sluice's own writes never become events, so no rule, guard or replay can be set off by one. */
  #withoutStatusComments(batch: IngestBatch): IngestBatch {
    const source = this.#services.catalog.sources.withId(batch.sourceId);
    const comments = source && sourceKind(source.definition.type).service?.comments;
    if (!comments) return batch;
    const { installation } = this.#services.store.writes.state;
    const isOwn = (event: IncomingEvent): boolean => {
      const mark = comments.markOf(event);
      const login = mark && idText(valueAt(event.payload.value, 'user', 'login'));
      return !!login && mark === statusMark(installation, login);
    };
    return { ...batch, events: batch.events.filter((event) => !isOwn(event)) };
  }

  /** What takes longer is left to the decider, which takes turns with other work. */
  #lookAhead({ sourceId, events, polled }: IngestBatch): Queued['foreseen'] {
    const source = this.#services.catalog.sources.withId(sourceId);
    if (!source || polled) return null;
    const found = new Map<IncomingEvent, Foreseen>();
    const deadline = performance.now() + LOOK_AHEAD_TIME;
    for (const event of events) {
      const foreseen = this.#decider.lookAhead(source, event);
      if (foreseen) found.set(event, foreseen);
      if (!foreseen || performance.now() > deadline) break;
    }
    return found;
  }

  // Enrichment runs in the transaction. That way it follows the configuration in force at commit, whichever
  // replica changed it, and each event sees the traits of all events before it.
  readonly #write = async (tx: Tx, queued: Queued[]): Promise<(IngestResult | null)[]> => {
    const { catalog } = this.#services;
    await catalog.reach(tx.state.configVersion);
    const batches = queued.map(({ batch }) => batch);
    const work = queued.map(({ batch, foreseen }) => {
      const { sourceId, events } = batch;
      const source = catalog.sources.withId(sourceId);
      if (!source) throw new RangeError(`There is no source ${sourceId}.`);
      return { batch, foreseen, source, sourceId, events, enrichment: source.enrichment };
    });
    for (const { alongside } of batches) if (alongside) await alongside(tx);
    const duplicates = await Duplicates.load(tx, batches, (id) => catalog.sources.withId(id));
    const known = await StoredProfiles.load(tx, work);

    const stored: StoredEvent[] = [];
    const results = work.map(({ batch, foreseen, source, sourceId, enrichment }) => {
      const fresh = duplicates.admit(batch);
      if (!fresh) return null;
      const profiles = known.of(sourceId);
      // GitHub dates things in whole seconds.
      const liveFrom = batch.polled ? source.row.createdAt - (source.row.createdAt % SECOND) : -Infinity;
      for (const { id, event, key } of fresh) {
        const early = foreseen?.get(event);
        const { eventType, issueRef, summary, occurredAt, attributes, payload } = prepareEvent(
          event,
          enrichment,
          profiles,
          tx.now,
          early?.description,
        );
        stored.push({
          id,
          sourceId,
          eventType,
          issueRef,
          summary,
          occurredAt,
          receivedAt: tx.now,
          attributes,
          hops: batch.hops ?? 0,
          backfill: occurredAt < liveFrom,
          size: payload.text.length,
          payload,
          key,
          match: early?.match,
        });
      }
      return { accepted: fresh.length, duplicates: batch.events.length - fresh.length };
    });

    await insertEvents(tx, stored);
    await duplicates.save();
    await saveProfiles(tx.sql, known.changed);
    await this.#decider.decideAtOnce(tx);
    return results;
  };
}
