// What each planned change would have made of stored events.
import { isSame } from '../../config/blueprints/defaults.js';
import type { Change } from '../../config/plan/plan.js';
import type { IntegrationDefinition } from '../../model/definitions.js';
import type { Services } from '../../pipeline/services.js';
import { Backtest, type BacktestOptions, type Report } from './backtest.js';
import { finalReports } from './backtestRun.js';
import type { Draft } from './draft.js';

/** Changes that share one reading of history. Each keeps what its guards hold in memory until that ends. */
export const CHANGES_AT_ONCE = 20;

const RULES = ['sources', 'filters', 'event_filters', 'steps', 'guards', 'delivery'] as const;

/** Null where a backtest could say nothing true: no rule changes, or what is stored is not what the plan began with. */
function draftOfChange({ catalog }: Services, change: Change): Draft | null {
  if (change.kind === 'blueprint' || change.action === 'delete') return null;
  const name = change.before?.name ?? change.name;
  if (change.kind === 'source') {
    const source = catalog.sources.named(name);
    const { before, after } = change;
    const isNew = source && isSame(source.definition, before) && !isSame(before?.filters, after.filters);
    return isNew ? { source, filters: after.filters } : null;
  }
  const saved = catalog.integrations.named(name) ?? null;
  const rulesOf = (definition: IntegrationDefinition | null): unknown[] => RULES.map((key) => definition?.[key]);
  if (!isSame(saved?.definition ?? null, change.before) || isSame(rulesOf(change.before), rulesOf(change.after)))
    return null;
  // A source that the same plan renames has its events under another name.
  return change.after.sources.every((source) => catalog.sources.named(source))
    ? { saved, definition: change.after }
    : null;
}

/** A report for each change that has one, as if it were the only change. Together they take one place. */
export async function backtestChanges(
  services: Services,
  changes: readonly Change[],
  options: BacktestOptions,
  signal?: AbortSignal,
): Promise<(Report | null)[]> {
  const drafts = changes.map((change) => (signal?.aborted ? null : draftOfChange(services, change)));
  const backtests = drafts.flatMap((draft) => (draft ? new Backtest(services, draft, options) : []));
  const reports = backtests.length > 0 ? await finalReports(services, backtests, options, signal) : [];
  return drafts.map((draft) => (draft && reports.shift()) ?? null);
}
