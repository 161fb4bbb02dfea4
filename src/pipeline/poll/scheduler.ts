import { setTimeout as sleep } from 'node:timers/promises';
import { untilAny } from '../../lib/abort.js';
import { HOUR, SECOND } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import { lastPollLog, type PollLog } from '../../store/tables/polls.js';
import type { Source } from '../catalog/resources.js';
import type { Lease, Leases } from '../cluster/leases.js';
import type { ServiceClients } from '../connections/serviceClients.js';
import type { Services } from '../services.js';

/** Milliseconds between the first polls of sources that start together. Later ones keep their distance. */
const SPREAD = 25;

type RunPass = (sourceId: number, lease: Lease, signal: AbortSignal) => Promise<PollLog>;

interface Plan {
  lease: Lease;
  /** All that polling depends on. Filters are not part of it. */
  settings: string;
  ending: AbortController;
}

/** Polls the sources of this process's shards on their timers. Between polls a source costs one timer and no work. */
export class Scheduler {
  readonly #services: Services;
  readonly #leases: Leases;
  readonly #clients: ServiceClients;
  readonly #runPass: RunPass;
  readonly #plans = new Map<number, Plan>();
  #nextStart = 0;
  #stopped = false;

  constructor(services: Services, leases: Leases, clients: ServiceClients, runPass: RunPass) {
    this.#services = services;
    this.#leases = leases;
    this.#clients = clients;
    this.#runPass = runPass;
    const { catalog } = services;
    leases.on('change', () => this.#plan(catalog.sources.all(), false));
    catalog.on('change', ({ sources, access }) => {
      this.#plan(access ? [...sources, ...catalog.sources.all()] : sources, true);
    });
  }

  stop(): void {
    this.#stopped = true;
    for (const { ending } of this.#plans.values()) ending.abort();
  }

  /** With `isNews`, a source whose settings differ is polled at once, to show whether they work. */
  #plan(sources: readonly Source[], isNews: boolean): void {
    if (this.#stopped) return;
    for (const source of sources) {
      const { pollInterval, since } = source.definition;
      const lease = this.#leases.covering(source.id);
      const client = lease && pollInterval > 0 ? this.#clients.toPoll(source) : null;
      const settings = `${client?.credentials.key} ${pollInterval} ${since}`;
      const current = this.#plans.get(source.id);
      if (current?.settings === settings && current.lease === lease) continue;
      current?.ending.abort();
      this.#plans.delete(source.id);
      if (!lease || !client) continue;
      const plan = { lease, settings, ending: new AbortController() };
      this.#plans.set(source.id, plan);
      void untilAny([plan.ending.signal, lease.signal], (signal) => this.#follow(source, plan, isNews, signal));
    }
  }

  async #follow({ id, name, definition }: Source, plan: Plan, isNews: boolean, signal: AbortSignal): Promise<void> {
    const { lease } = plan;
    const interval = definition.pollInterval * SECOND;
    this.#nextStart = Math.max(performance.now(), this.#nextStart + SPREAD);
    let wait = this.#nextStart - performance.now();
    for (let isDue = isNews; await this.#rest(wait, signal);) {
      // The lease has lapsed. If it is renewed, `change` makes a new plan.
      if (!lease.isActive) break;
      try {
        wait = isDue ? 0 : await this.#restOfInterval(id, interval);
        isDue = true;
        if (wait > 0) continue;
        const { retryAt } = await lease.during(() => this.#runPass(id, lease, signal));
        // Whole intervals, or all the sources under one rate limit would start together when it ends.
        const pause = Math.min((retryAt ?? 0) - Date.now(), HOUR);
        wait = interval * Math.max(1, Math.ceil(pause / interval));
      } catch (error) {
        if (!signal.aborted) this.#services.log.warn({ source: name, error: messageOf(error) }, 'A poll left no log');
        wait = interval;
      }
    }
    if (this.#plans.get(id) === plan) this.#plans.delete(id);
  }

  /** False when it was cut short. */
  #rest(milliseconds: number, signal: AbortSignal): Promise<boolean> {
    return sleep(Math.max(0, milliseconds), true, { signal }).catch(() => false);
  }

  /** A restart brings no extra poll, unless it may have mended a failure. */
  async #restOfInterval(sourceId: number, interval: number): Promise<number> {
    const last = await lastPollLog(this.#services.store.sql, sourceId);
    return last?.fault === null ? Math.min(interval, last.finishedAt + interval - Date.now()) : 0;
  }
}
