// What backtests need of each stored event. Reading and parsing is most of their work, so they ask for no more.
import { integrationCondition } from '../../filters/language/integrationFilters.js';
import { sourceConditions } from '../../filters/language/sourceFilters.js';
import { rootsOf, selectionOf } from '../../filters/match/selection.js';
import type { IntegrationDefinition } from '../../model/definitions.js';
import { Selection } from '../../model/json/selection.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { reachesIntegrations } from '../../pipeline/decide/judge.js';
import { Guards } from '../../pipeline/guard/guards.js';
import type { HistoryColumn, HistoryQuery } from '../../store/tables/history.js';
import type { Trial } from './trials.js';

export interface Reads extends HistoryQuery {
  sources: Map<number, Source>;
  /** Of the payload. Null: nothing. */
  selection: Selection | null;
}

function onlyFilters({ steps, guards, delivery }: IntegrationDefinition): boolean {
  return steps.length === 0 && !delivery?.batch && new Guards(guards).all.length === 0;
}

/** Steps can read anything, and guards and batches can weigh the text or read a field. */
function readsWholePayloads({ steps, guards, delivery }: IntegrationDefinition): boolean {
  return steps.length > 0 || Boolean(delivery?.batch) || new Guards(guards).readsPayloads;
}

export function readsOf(trials: readonly Trial[]): Reads {
  const sources = new Map(trials.flatMap((trial) => trial.sources).map((source) => [source.id, source]));
  const integrations = trials.flatMap((trial) => trial.integrations ?? []);
  const saved = [...sources.values()].map(({ definition }) => definition);
  const drafted = trials.flatMap((trial) => trial.filters ?? []);
  const filters = [...saved.map((source) => source.filters), ...drafted];
  const conditions = [
    ...filters.map(sourceConditions).flatMap(({ include, exclude }) => [...include, ...exclude]),
    ...integrations.map(integrationCondition),
  ];
  const selection = integrations.some(readsWholePayloads) ? Selection.all() : selectionOf(conditions);
  const roots = new Set(conditions.flatMap(rootsOf));
  const doesMore = !integrations.every(onlyFilters);
  const withBackfill = drafted.length > 0 || saved.some((source) => reachesIntegrations({ backfill: true }, source));
  const needed: Record<HistoryColumn, boolean> = {
    sourceId: sources.size > 1,
    // A source's reason for blocking an event may name its type.
    eventType: doesMore || roots.has('$type') || drafted.length > 0,
    issueRef: doesMore || roots.has('$ref'),
    attributes: doesMore || roots.has('$attributes'),
    receivedAt: doesMore,
    backfill: withBackfill && integrations.length > 0,
    payload: selection !== null,
  };
  const columns = (Object.keys(needed) as HistoryColumn[]).filter((column) => needed[column]);
  return { sources, sourceIds: [...sources.keys()], columns, withBackfill, selection };
}
