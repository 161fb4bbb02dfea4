import type { Outcome } from '../../kinds/destinations/contract.js';
import { Worker } from '../../lib/worker.js';
import { OPEN_STATES, RUNNING_STATES } from '../../model/delivery.js';
import {
  integrationsWith,
  lineAfter,
  listDeliveries,
  listRunning,
  saveDeliveries,
} from '../../store/tables/deliveries.js';
import type { Tx } from '../../store/write/tx.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Integration } from '../catalog/resources.js';
import type { Changes, CommitFollower } from '../cluster/commitFollower.js';
import type { Leases, Permit } from '../cluster/leases.js';
import { releaseLine } from '../guard/admission.js';
import { sharingOf } from '../guard/sharing.js';
import { discard } from '../guard/transitions.js';
import type { Services } from '../services.js';
import { isShownUnder } from './longRuns.js';
import { optionsOf } from './options.js';
import { recordResults } from './results.js';

const DISCARD_PAGE = 500;
const LINES_A_COMMIT = 20;
/** A visit that took long is followed by a rest this many times as long, however much news there is. */
const REST_FACTOR = 4;
const OUT_OF_TIME: Outcome = { kind: 'unanswered', status: null, message: 'It was not acknowledged in time.' };
const CUT_SHORT: Outcome = { kind: 'interrupted', status: null, message: 'Sluice stopped before the answer came.' };

/** Each of these returns when it next has work. */
async function discardOrphans(tx: Tx, { id }: Integration): Promise<number> {
  const states = OPEN_STATES.filter((state) => state !== 'cancelling');
  const open = await listDeliveries(tx.sql, { integrationId: id, states }, { order: 'ASC', limit: DISCARD_PAGE });
  await discard(tx, open, 'Its integration was deleted.');
  await saveDeliveries(tx.sql, open);
  return open.length === DISCARD_PAGE ? tx.now : Infinity;
}

async function endOverdueRuns(tx: Tx, catalog: Catalog, lease: Permit, { id }: Integration): Promise<number> {
  const running = (await listRunning(tx.sql, [id])).filter((delivery) => !isShownUnder(lease, delivery));
  const overdue = running.filter(({ dueAt }) => dueAt <= tx.now);
  const results = overdue.map((delivery) => ({
    delivery,
    outcome: delivery.dueAt > 0 ? OUT_OF_TIME : CUT_SHORT,
    isStored: true,
    isOverdue: true,
  }));
  await recordResults(tx, catalog, results);
  return Math.min(...running.map(({ dueAt }) => (dueAt > tx.now ? dueAt : Infinity)));
}

interface Visit {
  /** By the database's clock. */
  at: number;
  restsUntil: number;
  /** Whether the end of a run could make room for what it has held. */
  hasLines: boolean;
}

/** Does what no worker is there to do: it releases holds, ends runs whose time is up, and closes what a deleted integration left. */
export class DeliveryTimers {
  readonly #services: Services;
  readonly #leases: Leases;
  readonly #worker: Worker;
  readonly #visits = new Map<number, Visit>();
  #sweep = false;

  constructor(services: Services, leases: Leases, commits: CommitFollower) {
    this.#services = services;
    this.#leases = leases;
    this.#worker = new Worker('delivery timers', services.log, () => this.#step());
    leases.on('change', () => {
      this.#sweep = true;
      this.#worker.wake();
    });
    services.catalog.on('change', ({ integrations }) => {
      // A change to one integration can make room for another that counted its runs.
      for (const id of [...integrations.flatMap(({ id, deleted }) => (deleted ? id : [])), ...this.#visits.keys()])
        this.#plan(id, 0);
    });
    commits.on('changes', (changes) => this.#note(changes));
  }

  stop(): Promise<void> {
    return this.#worker.stop();
  }

  #note({ activity, queued }: Changes): void {
    const { catalog } = this.#services;
    const changed = new Set(
      queued.map(({ integrationId }) => integrationId).filter((id) => catalog.integrations.withId(id)?.deleted),
    );
    for (const { type, integrationId: id, at } of activity) {
      const integration = id === null ? undefined : catalog.integrations.withId(id);
      if (!integration) continue;
      if (type === 'RUN_STARTED') this.#plan(integration.id, at + optionsOf(integration.definition).timeout);
      else if (type === 'DELIVERY_HELD') this.#plan(integration.id, 0);
      else if (type !== 'DELIVERY_REQUEUED') changed.add(integration.id);
    }
    for (const id of changed) {
      const integration = catalog.integrations.withId(id) as Integration;
      if (integration.deleted) this.#plan(id, 0);
      for (const peer of sharingOf(catalog, integration).sharedWith)
        if (this.#visits.get(peer)?.hasLines) this.#plan(peer, 0);
    }
  }

  #plan(integrationId: number, at: number): void {
    const visit = this.#visits.get(integrationId) ?? { at: Infinity, restsUntil: 0, hasLines: false };
    if (at >= visit.at) return;
    this.#visits.set(integrationId, Object.assign(visit, { at }));
    this.#worker.wake();
  }

  async #step(): Promise<number | null> {
    const { store, catalog } = this.#services;
    if (this.#sweep) {
      const open = await integrationsWith(store.sql, OPEN_STATES);
      const waiting = await integrationsWith(store.sql, ['held', ...RUNNING_STATES]);
      await catalog.sync();
      for (const id of [...waiting, ...open.filter((each) => catalog.integrations.withId(each)?.deleted)])
        this.#plan(id, 0);
      this.#sweep = false;
    }
    const waitOf = ({ at, restsUntil }: Visit): number =>
      Math.max(at - store.writes.now(), restsUntil - performance.now());
    await Promise.all(
      [...this.#visits].filter(([, visit]) => waitOf(visit) <= 0).map(([id, visit]) => this.#visit(id, visit)),
    );
    let next = Infinity;
    for (const visit of this.#visits.values()) next = Math.min(next, waitOf(visit));
    return next === Infinity ? null : next;
  }

  async #visit(id: number, visit: Visit): Promise<void> {
    const { store, catalog } = this.#services;
    const lease = this.#leases.covering(id);
    if (!lease) return void this.#visits.delete(id);
    // News that comes meanwhile asks for another visit.
    Object.assign(visit, { at: Infinity, hasLines: true });
    let worked = 0;
    const inCommit = (work: (tx: Tx, integration: Integration) => Promise<number | null>): Promise<void> =>
      store.writes.run(
        async (tx) => {
          const began = performance.now();
          lease.check(tx);
          await catalog.reach(tx.state.configVersion);
          this.#plan(id, (await work(tx, catalog.integrations.withId(id) as Integration)) ?? Infinity);
          worked += performance.now() - began;
        },
        0,
        'exclusive',
      );
    try {
      let line = await lineAfter(store.sql, id, '');
      visit.hasLines = line !== undefined;
      await inCommit(async (tx, each) =>
        Math.min(
          each.deleted ? await discardOrphans(tx, each) : Infinity,
          await endOverdueRuns(tx, catalog, lease, each),
        ),
      );
      while (line !== undefined) {
        const lines: string[] = [];
        for (; line !== undefined && lines.length < LINES_A_COMMIT; line = await lineAfter(store.sql, id, line))
          lines.push(line);
        await Promise.all(lines.map((name) => inCommit((tx, each) => releaseLine(tx, catalog, each, name))));
      }
    } catch (error) {
      visit.at = 0;
      throw error;
    }
    visit.restsUntil = performance.now() + worked * REST_FACTOR;
    if (visit.at === Infinity) this.#visits.delete(id);
  }
}
