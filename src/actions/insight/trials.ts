// The two sides of a backtest: what the rules before and the rules after make of each stored event.
import { sourceRuleHits, type RuleHit } from '../../filters/explain/ruleHits.js';
import { describeStop } from '../../kinds/steps/run.js';
import type { StepResult } from '../../kinds/steps/steps.js';
import type { IntegrationDefinition, SourceFilters } from '../../model/definitions.js';
import type { RuleInput } from '../../model/event.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { reachesIntegrations } from '../../pipeline/decide/judge.js';
import { SimulatedGroup } from '../../pipeline/guard/simulatedGroup.js';
import type { Services } from '../../pipeline/services.js';
import { latestDecisions, type Decided } from '../../store/tables/activity.js';
import type { HistoryRow } from '../../store/tables/history.js';
import { averageCost } from '../../store/tables/runs.js';
import { sourcesNamedIn } from '../lookup.js';
import { CallCounter, type CallEstimate } from './callCounter.js';
import type { IntegrationDraft, SourceDraft } from './draft.js';

/** Why an event is blocked, or null when it is allowed. */
export type Block = string | null;

/** It has only what `readsOf` asks for. */
export interface PastEvent {
  row: HistoryRow;
  source: Source;
  ruleInput: RuleInput;
  /** Whether its source's saved filters hand it to integrations, once a trial has asked. */
  isHandedOn: boolean | undefined;
}

export interface Side {
  decide(event: PastEvent): Block | Promise<Block>;
  /** For after the last event. */
  calls?(until: number): CallEstimate;
}

export interface Trial {
  sources: Source[];
  /** The source filters that it runs beside the saved ones. */
  filters?: SourceFilters;
  /** All whose rules it runs. */
  integrations?: IntegrationDefinition[];
  rules: RuleHit[];
  /** Called once, before any event. */
  start?(): Promise<void>;
  /** Called with each page before its events are decided. */
  prepare?(rows: readonly HistoryRow[]): Promise<void>;
  /** Called with every event, also one that does not count. */
  observe?(event: PastEvent): Promise<void> | undefined;
  /** Whether an event counts at all. Left out: all do. */
  admits?(event: PastEvent): boolean;
  before: Side;
  after: Side;
}

export function sourceTrial({ source, filters }: SourceDraft): Trial {
  const { count, rules } = sourceRuleHits(filters);
  const saved = source.filter;
  return {
    sources: [source],
    filters,
    rules,
    before: { decide: ({ ruleInput }) => saved(ruleInput).matchedRule },
    after: { decide: ({ ruleInput }) => count(ruleInput).matchedRule },
  };
}

/** Compares with each event's latest decision, and leaves out those that have none yet. */
export function recordedTrial({ store }: Services, draft: SourceDraft): Trial {
  let decisions: Map<number, Decided>;
  return {
    ...sourceTrial(draft),
    async prepare(rows) {
      decisions = await latestDecisions(
        store.sql,
        rows.map(({ id }) => id),
      );
    },
    admits: ({ row }) => decisions.has(row.id),
    before: {
      decide({ row }) {
        const { type, detail = null } = decisions.get(row.id) ?? {};
        return type === 'EVENT_ALLOWED' ? null : detail;
      },
    },
  };
}

function blockOf(result: StepResult | null): Block {
  if (result === null) return "the integration's filters do not match";
  return result.kind === 'passed' ? null : `step ${describeStop(result)}`;
}

interface Member {
  definition: IntegrationDefinition;
  /** Undefined for one that has not been saved. */
  id: number | undefined;
  counter: CallCounter;
}

/** The integration, and then the others of its group, whose runs count against its limits. */
function groupOf(
  { catalog }: Services,
  definition: IntegrationDefinition,
  id: number | undefined,
): [Member, ...Member[]] {
  const others = catalog.integrations
    .all()
    .filter(
      (other) => other.id !== id && definition.group !== undefined && other.definition.group === definition.group,
    );
  const group = new SimulatedGroup([definition, ...others.map((other) => other.definition)]);
  const memberOf = (each: Omit<Member, 'counter'>): Member => ({
    definition: each.definition,
    id: each.id,
    counter: new CallCounter(each.definition, group),
  });
  return [memberOf({ definition, id }), ...others.map(memberOf)];
}

function integrationSide({ definition, counter }: Member): Side {
  const sources = new Set(definition.sources);
  return {
    calls: (until) => counter.totals(until),
    decide({ ruleInput, row }) {
      if (!sources.has(ruleInput.source)) return 'the integration does not read this source';
      const result = counter.add(ruleInput, row.receivedAt ?? 0);
      return result instanceof Promise ? result.then(blockOf) : blockOf(result);
    },
  };
}

function isHandedOn(event: PastEvent): boolean {
  const { row, source, ruleInput } = event;
  return (event.isHandedOn ??=
    reachesIntegrations({ backfill: row.backfill === 1 }, source.definition) && source.filter(ruleInput).allowed);
}

/** Only the events that the sources' saved filters hand to integrations count. */
export function integrationTrial(services: Services, { saved, definition }: IntegrationDraft): Trial {
  const [before, ...othersBefore] = saved ? groupOf(services, saved.definition, saved.id) : [];
  const [after, ...othersAfter] = groupOf(services, definition, saved?.id);
  const others = [...othersBefore, ...othersAfter];
  const members = [...(before ? [before] : []), after, ...others];
  const own = new Set([...definition.sources, ...(saved?.definition.sources ?? [])]);
  const sources = sourcesNamedIn(
    services,
    members.flatMap((member) => member.definition.sources),
  );
  const otherSides = others.map(integrationSide);
  const runOthers = async (event: PastEvent): Promise<void> => {
    for (const side of otherSides) await side.decide(event);
  };
  return {
    sources,
    integrations: members.map((member) => member.definition),
    rules: after.counter.rules,
    async start() {
      for (const { id, counter } of members)
        counter.suppose(id === undefined ? null : await averageCost(services.store.sql, id));
    },
    observe(event) {
      const { ruleInput, row } = event;
      if (row.backfill !== 1) for (const { counter } of members) counter.signal(ruleInput, row.receivedAt ?? 0);
      return others.length > 0 && isHandedOn(event) ? runOthers(event) : undefined;
    },
    admits: (event) => own.has(event.source.name) && isHandedOn(event),
    before: before ? integrationSide(before) : { decide: () => 'the integration does not exist' },
    after: integrationSide(after),
  };
}
