// An event's path through a configuration, with the server's own readers, rules, steps and guards, and no store.
import type { Definitions } from '../../config/plan/state.js';
import { integrationCondition } from '../../filters/language/integrationFilters.js';
import { compileSourceFilters } from '../../filters/language/sourceFilters.js';
import { compileCondition } from '../../filters/match/match.js';
import type { BuiltRequest } from '../../kinds/destinations/contract.js';
import { destinationOf } from '../../kinds/destinations/index.js';
import { chainedEvent, senderOf } from '../../kinds/sources/index.js';
import { compileEnrichment, type Enrichment, type Profile } from '../../kinds/steps/enrich.js';
import { describeStop } from '../../kinds/steps/run.js';
import { compileSteps, type Steps } from '../../kinds/steps/steps.js';
import type { IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { ruleInputOf, type GuardSignal, type IncomingEvent, type RuleInput, type Verdict } from '../../model/event.js';
import { LIMITS } from '../../model/limits.js';
import { requestOf } from '../../pipeline/deliver/preview.js';
import { SimulatedGroup } from '../../pipeline/guard/simulatedGroup.js';
import { prepareEvent } from '../../pipeline/intake/prepare.js';
import { GuardTrial, type Sent } from './guardTrial.js';

export interface Output extends Sent {
  /** Throws an `InputError` when a template of the destination fails. */
  request: () => BuiltRequest | null;
}

export interface Outcome extends Verdict {
  eventType: string;
  /** What each integration that gets the event is sent, those further down a chain too. */
  outputs: Map<string, Output>;
  /** The integrations for which it, or what it becomes down a chain, cancels or releases. */
  signals: Record<GuardSignal['does'], Set<string>>;
  /** The integrations whose steps failed, and why. */
  failures: string[];
}

type Reached = Pick<Outcome, 'outputs' | 'signals' | 'failures'>;

interface Route {
  definition: IntegrationDefinition;
  matches: (ruleInput: RuleInput) => boolean;
  steps: Steps;
}

interface CompiledSource {
  definition: SourceDefinition;
  filter: (ruleInput: RuleInput) => Verdict;
  enrichment: Enrichment;
  profiles: Map<string, Profile>;
}

function compileSource(definition: SourceDefinition): CompiledSource {
  const { filters, enrich } = definition;
  return {
    definition,
    filter: compileSourceFilters(filters),
    enrichment: compileEnrichment(enrich, [], senderOf(definition)?.recall),
    profiles: new Map(),
  };
}

/** What `identity` learns from one event holds for those after it. */
export class Simulation {
  readonly #sources: Map<string, CompiledSource>;
  readonly #routes: Route[];
  readonly #trials = new Map<IntegrationDefinition, GuardTrial>();
  /** Profiles need every event to be later than the last, whatever time a test gives. */
  #clock = Date.now();
  #now = this.#clock;
  #lastId = 0;

  constructor({ sources, integrations }: Definitions) {
    this.#sources = new Map([...sources].map(([name, definition]) => [name, compileSource(definition)]));
    this.#routes = [...integrations.values()].map((definition) => ({
      definition,
      matches: compileCondition(integrationCondition(definition)),
      steps: compileSteps(definition.steps),
    }));
  }

  /** Ends open bursts, which makes the outcomes so far final, and starts again with unspent guards. */
  restart(now = Date.now()): void {
    for (const trial of this.#trials.values()) trial.finish(this.#now);
    this.#trials.clear();
    this.#now = now;
    this.#lastId = 0;
  }

  wait(milliseconds: number): void {
    this.#now += milliseconds;
  }

  #trialOf(definition: IntegrationDefinition): GuardTrial {
    if (!this.#trials.has(definition)) {
      const isMember = (other: IntegrationDefinition): boolean =>
        other === definition || (other.group !== undefined && other.group === definition.group);
      const group = new SimulatedGroup(this.#routes.map((route) => route.definition).filter(isMember));
      for (const member of group.definitions) this.#trials.set(member, new GuardTrial(member, group));
    }
    return this.#trials.get(definition) as GuardTrial;
  }

  async run(source: string, incoming: IncomingEvent): Promise<Outcome> {
    const reached: Reached = { outputs: new Map(), signals: { cancel: new Set(), release: new Set() }, failures: [] };
    return { eventType: incoming.eventType, ...(await this.#enter(source, incoming, 0, reached)), ...reached };
  }

  async #enter(source: string, incoming: IncomingEvent, hops: number, reached: Reached): Promise<Verdict> {
    const { filter, enrichment, profiles } = this.#sources.get(source) as CompiledSource;
    const event = prepareEvent(incoming, enrichment, profiles, this.#clock++);
    const ruleInput = ruleInputOf(event, source);
    const item = { id: ++this.#lastId, eventType: event.eventType, occurredAt: incoming.occurredAt ?? this.#now };
    for (const { definition } of this.#routes)
      for (const does of this.#trialOf(definition).signal(ruleInput, this.#now))
        reached.signals[does].add(definition.name);
    const verdict = filter(ruleInput);
    if (!verdict.allowed) return verdict;
    for (const { definition, matches, steps } of this.#routes) {
      // After one failure the test has failed, and a loop with branches would otherwise go on for very long.
      if (reached.failures.length > 0 || !matches(ruleInput)) continue;
      const { name } = definition;
      const result = await steps(ruleInput);
      if (result.kind === 'failed') reached.failures.push(`${name}: step ${describeStop(result)}`);
      if (result.kind !== 'passed') continue;
      const sent = this.#trialOf(definition).send(ruleInput, item, result.payload, this.#now);
      const request = (): BuiltRequest | null => {
        const message = sent.message();
        return requestOf(this.#sources.get(message.sourceName)?.definition, definition, message);
      };
      reached.outputs.set(name, { ...sent, request });
      const { kind, settings } = destinationOf(definition);
      const next = kind.chainsTo?.(settings);
      if (next === undefined) continue;
      if (hops >= LIMITS.hops) {
        reached.failures.push(
          `${name}: the event has passed between sources ${LIMITS.hops} times, which is the limit.`,
        );
      } else {
        const { definition: target } = this.#sources.get(next) as CompiledSource;
        const passed = chainedEvent(target, {
          ...event,
          payload: sent.message().body,
          keys: [],
          describe: () => event,
        });
        await this.#enter(next, passed, hops + 1, reached);
      }
    }
    return verdict;
  }
}
