// Trying rules before they are applied: on the service's recent events, or on stored ones.
import {
  DryRunDocument,
  type BacktestInput,
  type CallsFragment,
  type LintFragment,
  type ReportFragment,
  type SourceType,
} from '../../generated/cli/graphql.js';
import { aSourceOf, sourceKind } from '../../kinds/sources/index.js';
import { describeProblem, InputError } from '../../model/errors.js';
import { accepted, Api } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { counted, moment, note, print, report, showProgress, type JsonOption } from '../terminal/output.js';
import { printTable } from '../terminal/table.js';
import { Drafts, filtersInput, integrationInput } from './drafts.js';

interface TrialOptions extends JsonOption {
  file?: string;
  integration?: string;
}

interface BacktestOptions extends TrialOptions {
  source?: string;
  since?: string;
  until?: string;
  recorded?: boolean;
  limit: number;
}

function describeCalls(estimate: CallsFragment): string {
  const { calls, matched, merged, held, discarded, droppedBySteps, stepFailures } = estimate;
  const rest = `${merged} merged, ${held} held, ${discarded} discarded, ${droppedBySteps} dropped by steps, ${stepFailures} failed in steps`;
  return `${counted(calls, 'call')} for ${counted(matched, 'matching event')} (${rest})`;
}

function printGuards({ cost, holds }: CallsFragment): void {
  const basis = cost?.basis === 'REPORTED' ? 'the average reported' : 'the estimate';
  if (cost) print(`        Cost: ${cost.total}, at ${basis} of ${cost.perRun} a run`);
  for (const { guard, deliveries, stillHeld } of holds)
    print(`        Held by ${guard}: ${deliveries}, of which ${stillHeld} still held`);
}

function warn(warnings: readonly LintFragment[]): void {
  for (const warning of warnings) note(`Warning: ${describeProblem(warning)}`);
}

export async function dryRun(name: string, options: TrialOptions & { days?: number }): Promise<void> {
  const api = new Api();
  const drafts = await Drafts.load(api, options.file);
  const source = drafts.source(name);
  if (!sourceKind(source.type).service)
    throw new InputError(
      `${aSourceOf(source.type)} has no service to fetch from. Use: sluice backtest --source ${name}`,
    );
  const input = {
    sourceId: drafts.saved.sources.has(name) ? name : undefined,
    sourceType: source.type.toUpperCase() as SourceType,
    configuration: source.configuration,
    secretName: source.secretName,
    filters: filtersInput(source),
    days: options.days,
    integration: options.integration ? integrationInput(drafts.integration(options.integration)) : undefined,
  };
  showProgress('Fetching recent events…');
  const result = accepted(await api.run(DryRunDocument, { input }));
  report(options, result, () => {
    const rows = result.results.map(({ allowed, occurredAt, issueRef, summary, matchedRule }) => ({
      verdict: allowed ? 'allowed' : 'blocked',
      at: moment(occurredAt),
      issue: issueRef,
      event: summary,
      rule: matchedRule,
    }));
    printTable(rows, 'The service has no events from that time.');
    const { totalAllowed, totalBlocked, totalEvaluated, estimate } = result;
    print('', `${totalAllowed} allowed, ${totalBlocked} blocked out of ${counted(totalEvaluated, 'event')}.`);
    if (estimate) print(`${options.integration} would make ${describeCalls(estimate)}.`);
    if (estimate) printGuards(estimate);
    note(...result.notes, ...(result.truncated ? ['Older events were left out, to keep within the limit.'] : []));
    warn(result.warnings);
  });
}

async function rulesToTry(api: Api, { source, integration, file }: BacktestOptions): Promise<BacktestInput> {
  if ((source === undefined) === (integration === undefined))
    throw new Failure(EXIT.usage, 'Give either --source or --integration.');
  if (file === undefined) return { sourceId: source, integrationId: integration };
  const drafts = await Drafts.load(api, file);
  if (source !== undefined) return { sourceId: source, filters: filtersInput(drafts.source(source)) };
  const draft = drafts.integration(integration ?? '');
  const integrationId = drafts.saved.integrations.has(draft.name) ? draft.name : undefined;
  return { integrationId, integration: integrationInput(draft) };
}

function printBacktest(result: ReportFragment): void {
  print(`Tried ${counted(result.events, 'event')}.`);
  for (const [side, { allowed, blocked, calls }] of Object.entries({ Before: result.before, After: result.after })) {
    print(`${`${side}:`.padEnd(7)} ${allowed} allowed, ${blocked} blocked${calls ? `; ${describeCalls(calls)}` : ''}`);
    if (calls) printGuards(calls);
  }
  print('');
  printTable(
    result.rules.map(({ path, hits, description }) => ({ rule: path.join('.'), hits, description })),
    'There are no rules.',
  );
  for (const [list, title] of [
    ['newlyBlocked', 'Newly blocked'],
    ['newlyAllowed', 'Newly allowed'],
  ] as const) {
    const count = result[`${list}Count`];
    const rows = result[list].nodes.map(({ event, reason }) => ({
      id: event?.id,
      issue: event?.issueRef,
      event: event?.summary,
      reason,
    }));
    print('', `${title}: ${count}${count > rows.length ? `, of which these are the newest ${rows.length}` : ''}`);
    if (count > 0) printTable(rows, '');
  }
  warn(result.warnings);
}

export async function backtest(options: BacktestOptions): Promise<void> {
  const api = new Api();
  const { since, until, recorded, limit: first } = options;
  const baseline = recorded ? 'RECORDED' : 'SAVED';
  const input: BacktestInput = { ...(await rulesToTry(api, options)), since, until, first, baseline };
  const result = await api.backtest(input, {
    onProgress: ({ events, progress }) =>
      showProgress(`Tried ${counted(events, 'event')} (${Math.floor(progress * 100)}%)`),
  });
  report(options, result, () => printBacktest(result));
}
