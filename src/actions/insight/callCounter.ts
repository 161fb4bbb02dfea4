import { integrationRuleHits, type HitCounter, type RuleHit } from '../../filters/explain/ruleHits.js';
import { compileSteps, type StepResult, type Steps } from '../../kinds/steps/steps.js';
import type { IntegrationDefinition } from '../../model/definitions.js';
import type { RuleInput } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import { fromMillionths } from '../../model/money.js';
import type { SimulatedGroup } from '../../pipeline/guard/simulatedGroup.js';
import { GuardSimulation, type GuardTotals } from '../../pipeline/guard/simulation.js';

export interface Cost {
  total: number;
  perRun: number;
  basis: 'reported' | 'estimate';
}

/** `matched` is the sum of the other counts. */
export interface CallEstimate extends GuardTotals {
  /** Events that passed the integration's filters. */
  matched: number;
  droppedBySteps: number;
  stepFailures: number;
  /** Null with neither a report nor an estimate to go by. */
  cost: Cost | null;
}

/** Counts the calls that an integration would make, and makes none. */
export class CallCounter {
  readonly #filters: HitCounter<boolean>;
  readonly #steps: Steps;
  readonly #guards: GuardSimulation;
  readonly #totals = { matched: 0, droppedBySteps: 0, stepFailures: 0 };

  constructor(definition: IntegrationDefinition, group?: SimulatedGroup) {
    this.#filters = integrationRuleHits(definition);
    this.#steps = compileSteps(definition.steps as Json);
    this.#guards = new GuardSimulation(definition, group);
  }

  /** How many of the events each rule of its filters matched. */
  get rules(): RuleHit[] {
    return this.#filters.rules;
  }

  /** Has each run cost this many millionths in place of its estimate, also against limits. Call it before any event. */
  suppose(reportedCost: number | null): void {
    this.#guards.reportedCost = reportedCost;
  }

  /** Takes every live event, blocked or not, before `add` is given it. */
  signal(ruleInput: RuleInput, at: number): void {
    this.#guards.signal(ruleInput, at);
  }

  /**
   * Takes the events that the source allowed, oldest first, one at a time. `sources` is not checked. `at` is in epoch
   * milliseconds. It gives null when the integration's filters do not take the event, and a promise only when it
   * reaches a JSONata step.
   */
  add(ruleInput: RuleInput, at: number): StepResult | null | Promise<StepResult> {
    if (!this.#filters.count(ruleInput)) return null;
    const result = this.#steps(ruleInput);
    return result instanceof Promise
      ? result.then((settled) => this.#count(settled, ruleInput, at))
      : this.#count(result, ruleInput, at);
  }

  /** For after the last event: it ends open bursts. What a guard has had room for by `until` counts as called. */
  totals(until: number = Date.now()): CallEstimate {
    const totals = { ...this.#totals, ...this.#guards.finish(until) };
    const { reportedCost, guards } = this.#guards;
    const each = reportedCost ?? guards.estimate;
    if (each === null) return { ...totals, cost: null };
    const basis = reportedCost === null ? 'estimate' : 'reported';
    return { ...totals, cost: { total: fromMillionths(each * totals.calls), perRun: fromMillionths(each), basis } };
  }

  #count(result: StepResult, event: RuleInput, at: number): StepResult {
    this.#totals.matched++;
    if (result.kind === 'passed') this.#guards.add(event, result.payload, at);
    else this.#totals[result.kind === 'dropped' ? 'droppedBySteps' : 'stepFailures']++;
    return result;
  }
}
