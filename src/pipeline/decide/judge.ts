import { setImmediate } from 'node:timers/promises';
import type { StepResult } from '../../kinds/steps/steps.js';
import { messageOf } from '../../model/errors.js';
import {
  ruleInputOf,
  type GuardSignal,
  type Match,
  type StoredEvent,
  type RuleInput,
  type Verdict,
} from '../../model/event.js';
import type { Payload } from '../../model/payload.js';
import { BATCH_SIZE } from '../../store/tables/events.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Integration, Source } from '../catalog/resources.js';
import type { GuardHold } from '../guard/guards.js';
import { processorTime, type StepTimes } from './stepTimes.js';

/** What an event owes one integration: a body, or a record that a step failed. */
export type PlannedDelivery = {
  integration: Integration;
  event: StoredEvent;
  hold?: GuardHold | null;
  /** Set when its steps ran after the decision. */
  decidedAt?: number;
} & ({ body: Payload; failure: null } | { body: null; failure: string });

export interface Decision {
  event: StoredEvent;
  source: Source | undefined;
  configVersion: number;
  /** Null when deciding threw, and `failure` then says why. */
  verdict: Verdict | null;
  failure: string | null;
  planned: PlannedDelivery[];
  /** The integrations whose steps are left to `SlowSteps`. */
  deferred: number[];
  signals: readonly GuardSignal[];
  /**
   * Set when the event's bodies do not fit in one batch: the last integration that has been dealt with. The rest are
   * left to later decisions, of which only the last is logged.
   */
  stoppedAfter: number | null;
}

interface JudgeOptions {
  /** Whether an integration that matches an event is to get it. Left out: all are. */
  wants?: (integration: Integration, event: StoredEvent) => boolean;
  /** Whether backfilled events reach integrations even though their source does not ask for it. */
  backfill?: boolean;
  /** Left out: all steps run here. */
  slowSteps?: { times: StepTimes; defers(integration: Integration): boolean };
  /** The `stoppedAfter` of an event's last decision. */
  resumeAfter?: (event: StoredEvent) => number | null | undefined;
}

/** A batch ends at this many deliveries, or milliseconds of work, so that other requests get their turn. */
const BATCH_DELIVERIES = 2000;
const BATCH_TIME = 20;

export function reachesIntegrations(event: Pick<StoredEvent, 'backfill'>, source: Source['definition']): boolean {
  return !event.backfill || source.deliverBackfill === true;
}

/** Runs the source's filters and, if the event is to go on, every integration's. */
export function matchEvent(catalog: Catalog, source: Source, event: Omit<RuleInput, 'source'>, goesOn: boolean): Match {
  const ruleInput = ruleInputOf(event, source.name);
  const verdict = source.filter(ruleInput);
  const integrationIds =
    verdict.allowed && goesOn ? catalog.index.integrationsFor(ruleInput).sort((a, b) => a - b) : [];
  const needsSteps = integrationIds.some((id) => catalog.integrations.withId(id)?.definition.steps.length);
  return {
    configVersion: catalog.version,
    verdict,
    integrationIds,
    signals: catalog.index.signalsFrom(ruleInput),
    needsSteps,
  };
}

/** Runs an integration's steps. Null means that one of them dropped the event. */
export async function runSteps(
  integration: Integration,
  event: StoredEvent,
  ruleInput: RuleInput,
): Promise<PlannedDelivery | null> {
  return plannedFrom(integration, event, ruleInput, await integration.steps(ruleInput));
}

export function plannedFrom(
  integration: Integration,
  event: StoredEvent,
  ruleInput: RuleInput,
  result: StepResult,
): PlannedDelivery | null {
  if (result.kind === 'dropped') return null;
  if (result.kind === 'passed')
    return {
      integration,
      event,
      body: result.payload,
      failure: null,
      hold: integration.guards.holdOnQueueing(ruleInput, Date.now()),
    };
  return { integration, event, body: null, failure: `Step ${result.step + 1} failed: ${result.message}` };
}

/** Fills in the decision, and returns the characters of the bodies that steps made. */
async function judgeOne(
  catalog: Catalog,
  decision: Decision,
  options: JudgeOptions,
  deferring: Set<number>,
): Promise<number> {
  const { event, source } = decision;
  if (!source) throw new RangeError(`There is no source ${event.sourceId}.`);
  const goesOn = options.backfill || reachesIntegrations(event, source.definition);
  const match =
    event.match?.configVersion === catalog.version ? event.match : matchEvent(catalog, source, event, goesOn);
  decision.verdict = match.verdict;
  const after = options.resumeAfter?.(event) ?? 0;
  if (after === 0 && !event.backfill) decision.signals = match.signals;
  // Looked up before the first wait, so that the whole decision is by one configuration version.
  const integrations = match.integrationIds.flatMap((id) => (id > after && catalog.integrations.withId(id)) || []);
  let size = 0;
  let pauseAt = performance.now() + BATCH_TIME;
  for (const integration of integrations) {
    if (size >= BATCH_SIZE) {
      decision.stoppedAfter = decision.planned.at(-1)?.integration.id ?? null;
      break;
    }
    if (options.wants?.(integration, event) === false) continue;
    if (deferring.has(integration.id) || options.slowSteps?.defers(integration)) {
      deferring.add(integration.id);
      decision.deferred.push(integration.id);
      continue;
    }
    const began = integration.definition.steps.length > 0 ? processorTime() : null;
    const planned = await runSteps(integration, event, ruleInputOf(event, source.name));
    if (began !== null) options.slowSteps?.times.add(integration, processorTime() - began, event.size);
    if (planned) decision.planned.push(planned);
    if (planned?.body && planned.body !== event.payload) size += planned.body.text.length;
    if (match.needsSteps && performance.now() > pauseAt)
      pauseAt = await setImmediate().then(() => performance.now() + BATCH_TIME);
  }
  return size;
}

/** Decides the first events of the list, as many as make one batch and at least a part of one. It writes nothing. */
export async function judge(
  catalog: Catalog,
  events: readonly StoredEvent[],
  options: JudgeOptions = {},
): Promise<Decision[]> {
  if (!catalog.index.isReady) await catalog.index.getReady();
  const decisions: Decision[] = [];
  const deadline = performance.now() + BATCH_TIME;
  // Once one event is deferred, no later one may overtake it.
  const deferring = new Set<number>();
  let deliveries = 0;
  let size = 0;
  for (const event of events) {
    const configVersion = catalog.version;
    const decision: Decision = {
      event,
      source: catalog.sources.withId(event.sourceId),
      configVersion,
      verdict: null,
      failure: null,
      planned: [],
      deferred: [],
      signals: [],
      stoppedAfter: null,
    };
    decisions.push(decision);
    try {
      size += await judgeOne(catalog, decision, options, deferring);
    } catch (error) {
      Object.assign(decision, { verdict: null, failure: messageOf(error), planned: [], deferred: [] });
    }
    deliveries += decision.planned.length + decision.deferred.length;
    if (deliveries >= BATCH_DELIVERIES || size >= BATCH_SIZE || performance.now() > deadline) break;
  }
  return decisions;
}

/** Those that complete their event. */
export function completed(decisions: readonly Decision[]): readonly Decision[] {
  return decisions.filter(({ stoppedAfter }) => stoppedAfter === null);
}
