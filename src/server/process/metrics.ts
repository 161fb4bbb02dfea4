// Counters are this process's own work, tallied as plain numbers from each commit. Gauges are read at each scrape.
import type { App } from '../../graphql/support/context.js';
import { sourceKind } from '../../kinds/sources/index.js';
import { tally } from '../../lib/maps.js';
import type { ActivityType } from '../../model/activity.js';
import { STATES_BY_STATUS } from '../../model/delivery.js';
import { SECOND } from '../../model/duration.js';
import { countByIntegration, lastPolls, undecidedEvents } from '../../store/tables/backlog.js';
import { countDeferred } from '../../store/tables/deferrals.js';
import { countWaiting } from '../../store/tables/waitingWebhooks.js';
import type { Commit } from '../../store/write/tx.js';
import type { Connections } from '../limits/connections.js';
import { MetricsPage, type Sample } from './metricsPage.js';
import { NamedCounts, OTHER } from './namedCounts.js';
import type { DatabaseHealth } from './readiness.js';

const VERDICTS = { allowed: 'EVENT_ALLOWED', filtered: 'EVENT_PRE_FILTERED', failed: 'EVENT_FAILED' } as const;
const OUTCOMES = {
  succeeded: 'DELIVERY_SUCCEEDED',
  attempt_failed: 'DELIVERY_ATTEMPT_FAILED',
  failed: 'DELIVERY_FAILED',
  held: 'DELIVERY_HELD',
  requeued: 'DELIVERY_REQUEUED',
  discarded: 'DELIVERY_DISCARDED',
} as const;
const WAITING = { pending: STATES_BY_STATUS.pending, held: ['held'], failed: ['failed'] } as const;

export class Metrics {
  readonly #app: App;
  readonly #connections: Connections;
  readonly #logged: Partial<Record<ActivityType, number>> = {};
  readonly #refusals = new Map<string, number>();
  readonly #sources = new NamedCounts();
  readonly #integrations = new NamedCounts();
  #events = 0;

  constructor(app: App, connections: Connections) {
    this.#app = app;
    this.#connections = connections;
    app.store.writes.on('written', (commit) => this.#count(commit));
    const name = (): void => {
      this.#sources.setResources(app.catalog.sources.all());
      this.#integrations.setResources(app.catalog.integrations.all());
    };
    name();
    app.catalog.on('change', name);
  }

  countRefusal(status: number): void {
    tally(this.#refusals, String(status), 1);
  }

  async scrape({ answers, fault }: DatabaseHealth): Promise<string> {
    const page = new MetricsPage();
    this.#addOwn(page);
    this.#addNamed(page);
    page.add('database_up', 'Whether the database answers.', Number(answers));
    page.add('database_writable', 'Whether it takes writes from this process.', Number(answers && !fault));
    if (answers) await this.#addStored(page);
    return page.text();
  }

  #count({ events, activity }: Commit): void {
    this.#events += events.length;
    for (const { sourceId } of events) this.#sources.count(sourceId, 'stored');
    for (const { type, sourceId, integrationId } of activity) {
      this.#logged[type] = (this.#logged[type] ?? 0) + 1;
      if (integrationId === null) this.#sources.count(sourceId, type);
      else this.#integrations.count(integrationId, type);
    }
  }

  #addNamed(page: MetricsPage): void {
    const logged = (counts: NamedCounts, types: Record<string, ActivityType>): Sample[] =>
      Object.entries(types).flatMap(([name, type]) => counts.samples(type, name));
    page.add('source_events_total', 'Events stored.', this.#sources.samples('stored'), 'source');
    page.add('source_decisions_total', 'Verdicts on events.', logged(this.#sources, VERDICTS), 'source', 'verdict');
    const outcomes = logged(this.#integrations, OUTCOMES);
    page.add('integration_deliveries_total', 'What became of deliveries.', outcomes, 'integration', 'outcome');
  }

  #addOwn(page: MetricsPage): void {
    const { ingest, brokers, streams, leases } = this.#app;
    const logged = (types: Record<string, ActivityType>): Sample[] =>
      Object.entries(types).map(([name, type]) => [name, this.#logged[type] ?? 0]);
    page.add('events_ingested_total', 'Events stored, however they came.', this.#events);
    page.add('ingest_duplicates_total', 'Events that were already stored, however they came.', ingest.duplicates);
    page.add('ingest_refusals_total', 'Ingest requests refused, by HTTP status.', [...this.#refusals], 'status');
    page.add('decisions_total', 'Verdicts on events, replays included.', logged(VERDICTS), 'verdict');
    page.add('deliveries_total', 'What became of deliveries and their attempts.', logged(OUTCOMES), 'outcome');
    page.addBrokers(brokers.lags());
    page.add('subscriptions', 'Open GraphQL subscriptions.', streams.size);
    page.add('connections', 'Open HTTP and WebSocket connections.', this.#connections.size);
    page.add('shards_held', 'Shards that this process works on.', leases.active().length);
  }

  async #addStored(page: MetricsPage): Promise<void> {
    const { store, catalog } = this.#app;
    const sources = catalog.sources.all();
    const ids = sources.map(({ id }) => id);
    const { count, oldest } = await undecidedEvents(store.sql, await store.writes.refresh(), ids);
    const lag = oldest === null ? 0 : Math.max(0, Date.now() - oldest) / SECOND;
    page.add('events_undecided', 'Stored events that have no verdict yet.', count);
    page.add('decision_lag_seconds', 'How long the oldest undecided event has waited.', lag);

    const waiting: Sample[] = [];
    for (const [state, states] of Object.entries(WAITING)) {
      waiting.push(...this.#integrations.labels().map((name): Sample => [name, state, 0]));
      for (const { integrationId, count } of await countByIntegration(store.sql, states))
        waiting.push([this.#integrations.labelOf(integrationId), state, count]);
    }
    for (const [id, count] of await countDeferred(store.sql))
      waiting.push([this.#integrations.labelOf(id), 'pending', count]);
    const about = 'Deliveries that are owed, or wait for a person.';
    const byState = waiting.map((sample) => sample.slice(1) as Sample);
    page.add('deliveries_waiting', about, byState, 'state');
    page.add('integration_deliveries_waiting', about, waiting, 'integration', 'state');
    const webhooks = await countWaiting(store.sql);
    page.add('webhooks_waiting', 'Webhooks that are on disk, and wait for a look-up to become events.', webhooks);

    const polled = sources.filter(({ definition }) => definition.enabled && sourceKind(definition.type).service);
    const polledIds = polled.map(({ id }) => id);
    const polls = await lastPolls(store.sql, polledIds);
    const failing = polls.filter(({ fault }) => fault !== null).length;
    const health = Object.entries({ ok: polls.length - failing, failing });
    page.add('polled_sources', 'Enabled sources, by how their last poll ended.', health, 'health');
    const faults = polls.map(({ sourceId, fault }): Sample => [
      this.#sources.labelOf(sourceId),
      Number(fault !== null),
    ]);
    page.add('source_poll_failing', 'Whether its last poll failed.', [...faults, [OTHER, 0]], 'source');
  }
}
