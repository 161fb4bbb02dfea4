import { PollError } from '../../../kinds/sources/contract.js';
import { untilAny } from '../../../lib/abort.js';
import { Wakeup } from '../../../lib/wakeup.js';
import { Worker } from '../../../lib/worker.js';
import { DAY, MINUTE, SECOND } from '../../../model/duration.js';
import { messageOf, OverloadError } from '../../../model/errors.js';
import type { IncomingEvent } from '../../../model/event.js';
import { storable, truncate } from '../../../model/text.js';
import { findRateLimit, saveRateLimit } from '../../../store/tables/polls.js';
import {
  addWaiting,
  isItemWaiting,
  nextWaiting,
  noteFailure,
  removeWaiting,
  setAside,
  sourcesWithWaiting,
  type LookUpFailure,
  type WaitingWebhook,
  type Which,
} from '../../../store/tables/waitingWebhooks.js';
import { surelyReached } from '../../../store/write/clock.js';
import type { Tx } from '../../../store/write/tx.js';
import type { Source } from '../../catalog/resources.js';
import type { Lease, Leases } from '../../cluster/leases.js';
import type { ServiceClients } from '../../connections/serviceClients.js';
import type { PassFault } from '../../poll/report.js';
import type { Services } from '../../services.js';
import type { Ingest, IngestResult } from '../ingest.js';
import { needsLookup } from './needsLookup.js';
import { itemOf, keyOf, openWebhook, sealWebhook, type ReceivedWebhook } from './receivedWebhook.js';

const FIRST_DELAY = 250;
const LONGEST_DELAY = 30 * SECOND;
/** Between tries of a webhook that has been set aside. */
const REST = MINUTE;
/** Retention deletes only events. With no end to the wait, a token that nobody replaces would fill the disk. */
const LONGEST_WAIT = 30 * DAY;
const CAUSE_LENGTH = 500;

type Failure = { fault: PassFault; message: string };

const NO_FAILURE: LookUpFailure = { failedAt: null, fault: null, message: null };

/** Another replica, or a user's request, has stored or discarded it. */
class Gone extends Error {}

/** The work on one source's webhooks, which lasts until none is left. */
interface Run {
  sourceId: number;
  wakeup: Wakeup;
  /** How many have been made since a webhook was last stored. */
  pauses: number;
}

/**
 * Keeps webhooks on disk until their look-up is answered. An event never changes, and a poll would take it for a
 * duplicate, so one that was stored without the answer could get the wrong verdict for good.
 */
export class PendingLookups {
  readonly #services: Services;
  readonly #leases: Leases;
  readonly #ingest: Ingest;
  readonly #clients: ServiceClients;
  readonly #scanner: Worker;
  readonly #stopping = new AbortController();
  /** The sources whose webhooks this process is working through. */
  readonly #releasing = new Map<number, { wakeup: Wakeup; done: Promise<void> }>();
  /** The sources that had any at the last scan, apart from those that rest. Null before the first. */
  #occupied: Set<number> | null = null;

  constructor(services: Services, leases: Leases, ingest: Ingest, clients: ServiceClients) {
    this.#services = services;
    this.#leases = leases;
    this.#ingest = ingest;
    this.#clients = clients;
    this.#scanner = new Worker('waiting webhooks', services.log, () => this.#scan());
    this.#scanner.wake();
    leases.on('change', () => this.#scanner.wake());
    // A new credential, or a rule taken away, may end the wait.
    services.catalog.on('change', () => this.#rouse());
  }

  /** Spares a source that makes no look-ups from asking the database about each webhook. */
  mayHold(sourceId: number): boolean {
    return this.#occupied?.has(sourceId) ?? true;
  }

  holds(sourceId: number, item: string): Promise<boolean> {
    return isItemWaiting(this.#services.store.sql, sourceId, item);
  }

  /** The events to store, or the failure that they must wait out. With no `signal`, the sender is waiting. */
  async complete(
    source: Source,
    received: ReceivedWebhook,
    signal?: AbortSignal,
  ): Promise<IncomingEvent[] | PollError> {
    const { catalog, log } = this.#services;
    const { events } = received;
    const client = source.deleted ? null : this.#clients.of(source);
    try {
      return client ? await (signal ? client.complete(events, signal) : client.completeQuickly(events)) : events;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof PollError) return needsLookup(catalog, source, received) ? error : events;
      // No wait would mend a fault of our own.
      log.error({ source: source.name, error: messageOf(error) }, 'A webhook is stored without its look-up');
      return events;
    }
  }

  /** With no `failure`, it waits only for an earlier webhook of its item. */
  async add(source: Source, received: ReceivedWebhook, failure: PollError | null): Promise<IngestResult> {
    const { writes, vault } = this.#services.store;
    const sourceId = source.id;
    const request = sealWebhook(vault, sourceId, received);
    const webhook = { sourceId, key: keyOf(sourceId, received), item: itemOf(sourceId, received), request };
    const isNew = await writes.run(
      async (tx) => {
        const reason = failure ? await this.#record(tx, source, failure) : NO_FAILURE;
        return addWaiting(tx, { ...webhook, ...reason, receivedAt: tx.now });
      },
      request.length,
      'free',
    );
    this.#occupied?.add(sourceId);
    if (!this.#releasing.has(sourceId) && this.#leases.covering(sourceId)) this.#scanner.wake();
    const count = received.events.length;
    if (!isNew) this.#ingest.counts.addDuplicates(sourceId, count);
    return isNew ? { accepted: count, duplicates: 0 } : { accepted: 0, duplicates: count };
  }

  /**
   * Stores all that have come so far without a look-up, oldest first, and returns how many. It needs no lease: whoever
   * removes a webhook stores it.
   */
  async endWait(source: Source): Promise<number> {
    const { sql, writes } = this.#services.store;
    // By the clock that dates the webhooks, which on PostgreSQL is the database's.
    const askedAt = await writes.run((tx) => Promise.resolve(tx.now));
    let count = 0;
    try {
      for (let after = 0; ;) {
        this.#stopping.signal.throwIfAborted();
        const webhook = await nextWaiting(sql, source.id, after, 'any', Number.MAX_SAFE_INTEGER);
        if (!webhook || webhook.receivedAt > askedAt) return count;
        after = webhook.position;
        const outcome = await this.#store(source, webhook, this.#stopping.signal, ({ events }) => events);
        if (outcome === 'stored') count++;
        else if (outcome !== 'gone') await this.#noteFailure(source, webhook, outcome, true);
      }
    } finally {
      this.#rouse();
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#scanner.stop();
    this.#rouse();
    await Promise.all([...this.#releasing.values()].map(({ done }) => done));
  }

  #rouse(): void {
    for (const { wakeup } of this.#releasing.values()) wakeup.wake();
    this.#scanner.wake();
  }

  /** Null unless this process may work on the source now. A disabled one is left until it is enabled or deleted. */
  #inHand(sourceId: number): { source: Source; lease: Lease } | null {
    const source = this.#services.catalog.sources.withId(sourceId);
    const lease = this.#stopping.signal.aborted ? undefined : this.#leases.covering(sourceId);
    return lease && source && (source.definition.enabled || source.deleted) ? { source, lease } : null;
  }

  async #scan(): Promise<number> {
    const { sql, shared } = this.#services.store;
    this.#occupied = new Set(await sourcesWithWaiting(sql, Date.now() - REST));
    for (const sourceId of this.#occupied) {
      if (this.#releasing.has(sourceId) || !this.#inHand(sourceId)) continue;
      const wakeup = new Wakeup();
      const done = this.#releaseAll({ sourceId, wakeup, pauses: 0 }).then(() => {
        this.#releasing.delete(sourceId);
        // One may have come since it last looked.
        this.#scanner.wake();
      });
      this.#releasing.set(sourceId, { wakeup, done });
    }
    return shared ? this.#services.timings.waitingScan : REST;
  }

  /**
   * One at a time, which bounds memory and requests. Each round starts from the oldest, so an outage ends in order of
   * arrival. If that one fails, the fault may be its own, so the others take turns, and a newcomer waits for no turn.
   */
  async #releaseAll(run: Run): Promise<void> {
    for (let turn = 0; this.#inHand(run.sourceId);) {
      try {
        const stuck = await this.#releaseAfter(run, 0, 'any');
        if (stuck === null) return;
        turn = (await this.#releaseAfter(run, Math.max(stuck, turn), 'any')) ?? 0;
        for (let after: number | null = stuck; after !== null;) after = await this.#releaseAfter(run, after, 'untried');
      } catch (error) {
        if (!this.#inHand(run.sourceId)) return;
        this.#services.log.warn({ error: messageOf(error) }, 'Waiting webhooks will be tried again');
      }
      await run.wakeup.wait(Math.min(FIRST_DELAY * 2 ** run.pauses++, LONGEST_DELAY));
    }
  }

  /** Goes on until one fails and is not set aside, and gives its position. Null when none did. */
  async #releaseAfter(run: Run, after: number, which: Which): Promise<number | null> {
    const { sql } = this.#services.store;
    for (let held; (held = this.#inHand(run.sourceId));) {
      const webhook = await nextWaiting(sql, run.sourceId, after, which, Date.now() - REST);
      if (!webhook) break;
      const { source, lease } = held;
      const outcome = await untilAny([this.#stopping.signal, lease.signal], (signal) =>
        this.#store(source, webhook, signal, (received) => this.#lookUp(source, webhook, received, signal)),
      );
      after = webhook.position;
      if (typeof outcome === 'string') {
        run.pauses = 0;
        continue;
      }
      // One failure may be a passing one of the database, which should not cost the item its order.
      const isLasting = outcome.fault === 'internal' && webhook.fault === 'internal';
      await this.#noteFailure(source, webhook, outcome, isLasting);
      if (!isLasting) return after;
    }
    return null;
  }

  async #lookUp(
    source: Source,
    { receivedAt }: WaitingWebhook,
    received: ReceivedWebhook,
    signal: AbortSignal,
  ): Promise<IncomingEvent[] | PollError> {
    const { store, log } = this.#services;
    const group = this.#clients.of(source)?.group;
    group?.obey(await findRateLimit(store.sql, group.name));
    const waited = surelyReached(store.writes.state.clock, store.writes.now()) - receivedAt;
    if (waited < LONGEST_WAIT) return this.complete(source, received, signal);
    // The last try is a quick one, so that a service that hangs cannot make them leave more slowly than they come.
    const completed = await this.complete(source, received);
    if (!(completed instanceof PollError)) return completed;
    log.warn({ source: source.name, error: completed.message }, 'A webhook has waited too long for its look-up');
    return received.events;
  }

  /** Turns a waiting webhook into the events that `complete` gives. */
  async #store(
    source: Source,
    webhook: WaitingWebhook,
    signal: AbortSignal,
    complete: (received: ReceivedWebhook) => Promise<IncomingEvent[] | PollError> | IncomingEvent[],
  ): Promise<'stored' | 'gone' | Failure> {
    const { store, log } = this.#services;
    const alongside = async (tx: Tx): Promise<void> => {
      if (!(await removeWaiting(tx.sql, webhook))) throw new Gone();
    };
    try {
      const events = await complete(openWebhook(store.vault, webhook));
      if (events instanceof PollError) return events;
      await this.#ingest.accept({ sourceId: source.id, events, alongside });
      return 'stored';
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Gone) return 'gone';
      // A full queue says nothing about this webhook.
      if (error instanceof OverloadError) throw error;
      log.error({ source: source.name, error: messageOf(error) }, 'A waiting webhook could not be stored');
      return { fault: 'internal', message: truncate(messageOf(error), CAUSE_LENGTH) };
    }
  }

  #noteFailure(source: Source, webhook: WaitingWebhook, failure: Failure, isLasting: boolean): Promise<void> {
    return this.#services.store.writes.run(async (tx) => {
      await noteFailure(tx.sql, webhook, await this.#record(tx, source, failure));
      if (isLasting) await setAside(tx.sql, webhook);
    });
  }

  /** Stores the credential's rate limit, if it has one, for other replicas and later starts. */
  async #record(tx: Tx, source: Source, { fault, message }: Failure): Promise<LookUpFailure> {
    const limit = this.#clients.of(source)?.group.limit;
    if (limit) await saveRateLimit(tx, limit);
    return { failedAt: tx.now, fault, message: storable(message) };
  }
}
