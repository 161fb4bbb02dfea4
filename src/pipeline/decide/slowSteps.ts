import type { Piscina } from 'piscina';
import { obtain } from '../../lib/maps.js';
import { Worker } from '../../lib/worker.js';
import { messageOf } from '../../model/errors.js';
import { ruleInputOf, type GuardSignal, type StoredEvent } from '../../model/event.js';
import { Payload } from '../../model/payload.js';
import {
  countDeferred,
  insertDeferrals,
  nextDeferrals,
  removeDeferral,
  type Deferral,
} from '../../store/tables/deferrals.js';
import { BATCH_SIZE, findEvents, withPayloads } from '../../store/tables/events.js';
import { revisionAt, type Revision } from '../../store/tables/revisions.js';
import type { Tx } from '../../store/write/tx.js';
import type { Integration } from '../catalog/resources.js';
import type { Lease, Leases } from '../cluster/leases.js';
import { isAnyRewritten } from '../erase/rewrites.js';
import { followDeliveries } from '../feedback/follow.js';
import type { Services } from '../services.js';
import { enqueue, type Effects } from './enqueue.js';
import { plannedFrom, type Decision } from './judge.js';
import type { Done, Task } from './stepThread.js';
import { StepTimes } from './stepTimes.js';

/** A commit takes the results of this many deferrals, or milliseconds. */
const PAGE = 100;
const PAGE_TIME = 100;
const MOST_THREADS = 4;

/** The pool is loaded for the first slow step. A thread can load only what has been built. */
async function startThreads(): Promise<Piscina<Task, Done>> {
  const { Piscina } = await import('piscina');
  const filename = new URL('../../../dist/pipeline/decide/stepThread.js', import.meta.url).href;
  return new Piscina({ filename, minThreads: 0, maxThreads: MOST_THREADS, idleTimeout: 60_000 });
}

/**
 * Takes slow steps out of the decider and off the main thread. The decision stores a deferral, and a worker for that
 * integration makes the delivery later. While it has any, all its events go this way, which keeps their order. Whoever
 * decides a source's events works off their deferrals.
 */
export class SlowSteps {
  readonly times = new StepTimes();
  readonly #services: Services;
  readonly #leases: Leases;
  /** The integrations that may have deferrals, each with a count that grows when it gets more. */
  readonly #backlogs = new Map<number, number>();
  readonly #workers = new Map<number, Worker>();
  #adopted: readonly Lease[] = [];
  #threads: Promise<Piscina<Task, Done>> | undefined;
  #isStopped = false;

  constructor(services: Services, leases: Leases) {
    this.#services = services;
    this.#leases = leases;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    const stopped = [...this.#workers.values()].map((worker) => worker.stop());
    await (await this.#threads)?.destroy();
    await Promise.all(stopped);
  }

  /** Nothing may be decided under a lease before its deferrals are known. */
  knows(leases: readonly Lease[]): boolean {
    return leases.every((lease) => this.#adopted.includes(lease));
  }

  async adopt(leases: readonly Lease[]): Promise<void> {
    for (const id of (await countDeferred(this.#services.store.sql)).keys()) this.#wake(id);
    this.#adopted = leases;
  }

  defers(integration: Integration): boolean {
    return this.#backlogs.has(integration.id) || this.times.isSlow(integration);
  }

  /** A signal is given at once to what is queued, and again in its turn to what is still deferred. */
  save(tx: Tx, decisions: readonly Decision[]): Promise<void> {
    const deferrals: Deferral[] = [];
    for (const { event, configVersion, signals, deferred } of decisions) {
      const defer = (integrationId: number, signal: string): void => {
        deferrals.push({
          eventId: event.id,
          integrationId,
          signal,
          sourceId: event.sourceId,
          configVersion,
          decidedAt: tx.now,
        });
        this.#wake(integrationId);
      };
      for (const signal of signals)
        if (this.#backlogs.has(signal.integrationId)) defer(signal.integrationId, JSON.stringify(signal));
      for (const id of deferred) defer(id, '');
    }
    return insertDeferrals(tx.sql, deferrals);
  }

  #wake(id: number): void {
    if (this.#isStopped) return;
    this.#backlogs.set(id, (this.#backlogs.get(id) ?? 0) + 1);
    obtain(this.#workers, id, () => new Worker('slow steps', this.#services.log, () => this.#step(id))).wake();
  }

  async #step(id: number): Promise<number | null> {
    const { store, catalog } = this.#services;
    const leases = this.#leases.active();
    const shards = leases.map(({ shard }) => shard);
    // Taken with the leases, since one that is adopted meanwhile may bring deferrals that this page leaves out.
    const count = this.#backlogs.get(id);
    // In a commit, so that it waits for any that is deferring more.
    const page = await store.writes.run((tx) => nextDeferrals(tx.sql, id, shards, PAGE));
    if (page.length === 0) {
      if (count === this.#backlogs.get(id)) this.#backlogs.delete(id);
      // A lease that is not active now may have some.
      this.#adopted = this.#adopted.filter((lease) => leases.includes(lease));
      return null;
    }
    await catalog.reach();
    const done = new Map<Deferral, Effects | null>();
    const deadline = performance.now() + PAGE_TIME;
    let size = 0;
    for (const deferral of page) {
      const owed = await this.#workOff(deferral);
      if (this.#isStopped) return null;
      done.set(deferral, owed);
      size += (owed?.event.size ?? 0) + (owed?.planned[0]?.body?.text.length ?? 0);
      if (size >= BATCH_SIZE || performance.now() > deadline) break;
    }
    await store.writes.run(async (tx) => {
      for (const lease of leases) lease.check(tx);
      const events = [...done.values()].flatMap((owed) => owed?.event ?? []);
      if (await isAnyRewritten(tx.sql, events)) return;
      const removed = await Promise.all([...done.keys()].map((deferral) => removeDeferral(tx.sql, deferral)));
      const owing = [...done.values()].flatMap((owed, index) => (owed && removed[index] ? owed : []));
      await enqueue(tx, owing, {});
      // The entries of the log by which a comment starts came before these deliveries.
      if (!catalog.integrations.withId(id)?.definition.feedback) return;
      const live = new Set(owing.flatMap(({ event }) => (event.backfill ? [] : event.id)));
      const made = tx.positioned.filter(({ integrationId, eventId }) => integrationId === id && live.has(eventId));
      await followDeliveries(
        tx,
        catalog,
        made.map((delivery) => ({ ...delivery, isFresh: 1 })),
      );
    }, size);
    return 0;
  }

  /** Null when the event is gone. */
  async #workOff(deferral: Deferral): Promise<Effects | null> {
    const { store, catalog } = this.#services;
    const [event] = await withPayloads(store.sql, [...(await findEvents(store.sql, [deferral.eventId])).values()]);
    if (!event) return null;
    const owed = { event, source: catalog.sources.withId(event.sourceId), signals: [], planned: [] };
    if (deferral.signal !== '') return { ...owed, signals: [JSON.parse(deferral.signal) as GuardSignal] };
    return { ...owed, planned: await this.#runSteps(deferral, event, owed.source?.name ?? '') };
  }

  /** They are the steps of the time of the decision, as its explanation says. */
  async #runSteps(
    { integrationId, configVersion, decidedAt }: Deferral,
    event: StoredEvent,
    source: string,
  ): Promise<Effects['planned']> {
    const { store, catalog } = this.#services;
    const { definition } = (await revisionAt(store.sql, integrationId, configVersion)) as Revision;
    const ruleInput = ruleInputOf(event, source);
    const { payload, ...rest } = ruleInput;
    if (this.#isStopped) return [];
    const threads = await (this.#threads ??= startThreads());
    const done = await threads
      .run({ ...rest, definition, text: payload.text })
      // A step that ends its thread, for want of memory say, would do so again.
      .catch((error: unknown): Done => ({ kind: 'failed', step: 0, message: messageOf(error), took: 0 }));
    const integration = catalog.integrations.withId(integrationId) as Integration;
    if (definition === integration.row.definition) this.times.add(integration, done.took, event.size);
    const result =
      done.kind === 'passed'
        ? { kind: done.kind, payload: done.text === null ? payload : Payload.stored(done.text) }
        : done;
    const planned = plannedFrom(integration, event, ruleInput, result);
    return planned ? [{ ...planned, decidedAt }] : [];
  }
}
