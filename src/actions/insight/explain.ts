// Why a stored event went where it did. All of it is derived from the event, its log and the revisions of the time.
import {
  explainIntegrationFilters,
  explainSourceFilters,
  type IntegrationExplanation,
  type SourceExplanation,
  type Trace,
} from '../../filters/explain/explain.js';
import { describeUnmet } from '../../filters/explain/unmet.js';
import { describeStop } from '../../kinds/steps/run.js';
import { compileSteps } from '../../kinds/steps/steps.js';
import { Yielder } from '../../lib/yielder.js';
import type { Activity } from '../../model/activity.js';
import type { IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import type { Delivery } from '../../model/delivery.js';
import { isErased } from '../../model/erasure.js';
import { ruleInputOf, type StoredEvent, type RuleInput } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import { definitionFrom, type Integration } from '../../pipeline/catalog/resources.js';
import { reachesIntegrations } from '../../pipeline/decide/judge.js';
import type { Services } from '../../pipeline/services.js';
import { stepsDeferredFor } from '../../store/tables/deferrals.js';
import { deliveriesOfEvents } from '../../store/tables/deliveries.js';
import { integrationsAt, revisionAt, type Revision } from '../../store/tables/revisions.js';
import { changesSince, deliveryStory, effectsOf } from './guardStory.js';

export type Stage =
  | 'not-reading'
  | 'erased'
  | 'decision-failed'
  | 'source-filters'
  | 'backfill'
  | 'global-filter'
  | 'event-filter'
  | 'step'
  | 'guard'
  | 'not-replayed';

interface Outcome {
  droppedBy: Stage | null;
  reason: string;
  /** From 1. */
  step?: number;
}

export interface IntegrationOutcome extends Outcome {
  integration: Integration;
  /** Null when the integration did not exist at the decision. */
  revision: Revision | null;
  globalFilter: Trace | null;
  eventFilter: Trace | null;
  deliveries: Delivery[];
}

const SEARCH_PAGE = 200;

async function deliveryOutcome(services: Services, delivery: Delivery): Promise<Outcome> {
  return { droppedBy: delivery.state === 'held' ? 'guard' : null, reason: await deliveryStory(services, delivery) };
}

function filterOutcome(droppedBy: Stage, filter: string, trace: Trace | null): Outcome | null {
  if (!trace || trace.passed) return null;
  const unmet = describeUnmet(trace);
  return { droppedBy, reason: `It does not meet ${filter}${unmet && `, which requires that ${unmet}`}.` };
}

const BACKFILL: Outcome = {
  droppedBy: 'backfill',
  reason: 'The event is from before its source was created, and the source did not have deliverBackfill.',
};

const ERASED: Outcome = {
  droppedBy: 'erased',
  reason: 'The event was erased on request, so only its deliveries show what became of it.',
};

const DEFERRED: Outcome = {
  droppedBy: null,
  reason: "It passes the filters, and waits its turn for the integration's steps, which have been slow.",
};

export class Explanation {
  readonly decision: Activity;
  readonly revision: Revision;
  readonly #services: Services;
  readonly #event: StoredEvent;
  readonly #source: SourceDefinition;
  readonly #ruleInput: RuleInput;
  readonly #version: number;
  #rules: SourceExplanation | undefined;
  #deliveries: Promise<Delivery[]> | undefined;
  #changes: Promise<Activity[]> | undefined;

  private constructor(services: Services, event: StoredEvent, decision: Activity, revision: Revision) {
    this.decision = decision;
    this.revision = revision;
    this.#services = services;
    this.#event = event;
    this.#source = definitionFrom(revision.definition);
    this.#ruleInput = ruleInputOf(event, this.#source.name);
    this.#version = decision.configVersion ?? 0;
  }

  static async of(services: Services, event: StoredEvent, decision: Activity): Promise<Explanation> {
    const version = decision.configVersion ?? 0;
    await services.catalog.reach(version);
    const revision = await revisionAt(services.store.sql, event.sourceId, version);
    if (!revision) throw new RangeError(`Source ${event.sourceId} has no revision at version ${version}.`);
    return new Explanation(services, event, decision, revision);
  }

  get rules(): SourceExplanation {
    return (this.#rules ??= explainSourceFilters(this.#source.filters, this.#ruleInput));
  }

  /** The integrations that read the source at the decision, by id. */
  async integrations(after: number, limit: number): Promise<IntegrationOutcome[]> {
    const { store, catalog } = this.#services;
    const search = { mentioning: this.#source.name, above: after, limit: Math.min(limit, SEARCH_PAGE) };
    const outcomes: IntegrationOutcome[] = [];
    const yielder = new Yielder();
    for (;;) {
      const revisions = await integrationsAt(store.sql, this.#version, search);
      for (const revision of revisions) {
        search.above = revision.resourceId;
        const outcome = await this.#explain(catalog.integrations.withId(revision.resourceId) as Integration, revision);
        if (outcome.droppedBy !== 'not-reading' && outcomes.push(outcome) === limit) return outcomes;
        if (yielder.isDue) await yielder.pause();
      }
      if (revisions.length < search.limit) return outcomes;
    }
  }

  async integration(integration: Integration): Promise<IntegrationOutcome> {
    const wasGone = integration.deleted && integration.row.version <= this.#version;
    const revision = wasGone ? null : await revisionAt(this.#services.store.sql, integration.id, this.#version);
    return this.#explain(integration, revision);
  }

  async #explain(integration: Integration, revision: Revision | null): Promise<IntegrationOutcome> {
    const all = await (this.#deliveries ??= deliveriesOfEvents(this.#services.store.sql, [this.#event.id]));
    const deliveries = all.filter(({ integrationId }) => integrationId === integration.id);
    const known = { integration, revision, deliveries, globalFilter: null, eventFilter: null };
    const definition = revision && definitionFrom<IntegrationDefinition>(revision.definition);
    if (!definition?.sources.includes(this.#source.name)) {
      const lack = definition ? `did not read "${this.#source.name}"` : 'did not exist';
      return { ...known, droppedBy: 'not-reading', reason: `The integration ${lack} when the event was decided.` };
    }
    if (isErased(this.#event)) return { ...known, ...ERASED };
    const filters = explainIntegrationFilters(definition, this.#ruleInput);
    const { globalFilter, eventFilter } = filters;
    const outcome = this.#beforeSteps(filters) ?? (await this.#afterFilters(integration, definition, deliveries));
    const changes = await (this.#changes ??= changesSince(this.#services, this.#event));
    const own = changes.filter(({ integrationId }) => integrationId === integration.id);
    // Before the rest, which may end with a rule or a link and no full stop.
    const reason = [...effectsOf(this.#event, deliveries, own), outcome.reason].join(' ');
    return { ...known, globalFilter, eventFilter, ...outcome, reason };
  }

  #beforeSteps({ globalFilter, eventFilter }: IntegrationExplanation): Outcome | null {
    const { type, detail, replay } = this.decision;
    if (type === 'EVENT_FAILED') return { droppedBy: 'decision-failed', reason: `Deciding it failed: ${detail}` };
    if (type !== 'EVENT_ALLOWED') return { droppedBy: 'source-filters', reason: `The source blocked it: ${detail}` };
    // A replay may have been told to deliver backfilled events. Only a delivery shows that it was.
    if (!replay && !reachesIntegrations(this.#event, this.#source)) return BACKFILL;
    return (
      filterOutcome('global-filter', 'the global filter', globalFilter) ??
      filterOutcome('event-filter', `the filter for "${this.#event.eventType}"`, eventFilter)
    );
  }

  async #afterFilters({ id }: Integration, { steps }: IntegrationDefinition, deliveries: Delivery[]): Promise<Outcome> {
    // What is on record comes first, because a step that reads the clock may answer otherwise today.
    const delivery = deliveries.findLast(({ createdAt }) => createdAt <= this.decision.at);
    if (delivery && delivery.form !== 'unbuilt') return deliveryOutcome(this.#services, delivery);
    const deferred = await stepsDeferredFor(this.#services.store.sql, [this.#event.id]);
    if (deferred.some(({ integrationId }) => integrationId === id)) return DEFERRED;
    const result = await compileSteps(steps as Json)(this.#ruleInput);
    if (result.kind !== 'passed')
      return { droppedBy: 'step', step: result.step + 1, reason: `Step ${describeStop(result)}` };
    if (delivery) return deliveryOutcome(this.#services, delivery);
    if (!reachesIntegrations(this.#event, this.#source)) return BACKFILL;
    return this.decision.replay
      ? { droppedBy: 'not-replayed', reason: 'It passes, but this replay was for another integration.' }
      : { droppedBy: null, reason: 'It passes the filters and steps, but no delivery of it is stored.' };
  }
}
