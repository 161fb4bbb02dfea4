import {
  EventsOfIssueDocument,
  ExplainDocument,
  ExplainIntegrationDocument,
  ExplainIntegrationsDocument,
  type ExplainQuery,
  type FateFragment,
  type StepFragment,
  type TracedRuleFragment,
} from '../../generated/cli/graphql.js';
import { InputError } from '../../model/errors.js';
import { Api, found } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { moment, note, print, report, type JsonOption } from '../terminal/output.js';
import { ruleCells } from '../terminal/ruleCells.js';
import { printFields, printTable } from '../terminal/table.js';

interface ExplainOptions extends JsonOption {
  issue?: string;
  integration?: string;
  limit: number;
}

type Explained = NonNullable<ExplainQuery['event']> & { integrations: FateFragment[] };

const HINTS: Partial<Record<NonNullable<StepFragment['reason']>, string>> = {
  CASE_ONLY: ', which differs only in case',
  OTHER_TYPE: ', which is of another type',
};

async function fatesOf(api: Api, id: string, name: string | undefined): Promise<FateFragment[]> {
  if (name !== undefined)
    return [found((await api.run(ExplainIntegrationDocument, { id, name }))?.explanation, 'event', id).integration];
  return api.list(
    async (page) =>
      found((await api.run(ExplainIntegrationsDocument, { id, ...page }))?.explanation, 'event', id).integrations,
  );
}

async function load(api: Api, id: string, { integration, json = false }: ExplainOptions): Promise<Explained> {
  const event = found(await api.run(ExplainDocument, { id, withPayload: json }), 'event', id);
  return { ...event, integrations: event.explanation ? await fatesOf(api, id, integration) : [] };
}

function findingOf({ kind, found: value, reason }: StepFragment): string | null {
  return kind === 'TEST' ? (value ?? 'nothing') + ((reason && HINTS[reason]) ?? '') : null;
}

function stepLine(step: StepFragment): string {
  const { depth, kind, passed, description } = step;
  const finding = kind === 'TEST' ? ` (found ${findingOf(step)})` : '';
  return `  ${passed ? 'yes' : 'no '}  ${'  '.repeat(depth)}${description}${finding}`;
}

function printFate({ integration, reason, droppedBy, globalFilter, eventFilter, deliveries }: FateFragment): void {
  print('', `${integration.name}: ${reason}`);
  const trace = droppedBy === 'GLOBAL_FILTER' ? globalFilter : droppedBy === 'EVENT_FILTER' ? eventFilter : null;
  for (const step of trace?.steps ?? []) print(stepLine(step));
  for (const { id, status } of deliveries) print(`  Delivery ${id} is ${status.toLowerCase()}.`);
}

/** A rule with several parts has no one value to show, so it is traced below the table if it blocked the event. */
function printRules(traces: Record<'include' | 'exclude', TracedRuleFragment[]>): void {
  const rows = (['include', 'exclude'] as const).flatMap((list) =>
    traces[list].map(({ matched, rule, steps: [step] }) => ({
      matches: matched ? 'yes' : 'no',
      ...ruleCells(list, rule),
      found: step && findingOf(step),
    })),
  );
  print('');
  printTable(rows, 'The source has no rules.');
  const isLeftOut = traces.include.length > 0 && !traces.include.some(({ matched }) => matched);
  for (const [index, { matched, steps }] of traces[isLeftOut ? 'include' : 'exclude'].entries()) {
    if (steps.length > 1 && (isLeftOut || matched))
      print('', `${isLeftOut ? 'Include' : 'Exclude'} rule ${index + 1}:`, ...steps.map(stepLine));
  }
}

function printExplained({ explanation, integrations, ...event }: Explained): void {
  printFields({
    Event: `${event.id}, ${event.eventType}, at ${moment(event.occurredAt)}`,
    Summary: event.summary,
    Issue: event.issueRef,
    Source: event.source.name + (explanation ? `, revision ${explanation.revision.number}` : ''),
    Verdict: explanation?.decision.summary ?? 'It has not been decided yet.',
  });
  if (!explanation) return;
  printRules(explanation);
  for (const fate of integrations) printFate(fate);
}

export async function explain(named: string | undefined, options: ExplainOptions): Promise<void> {
  const { issue, limit: first } = options;
  if ((named === undefined) === (issue === undefined))
    throw new Failure(EXIT.usage, "Give either an event's id or an issue.");
  const api = new Api();
  const issueRef = issue ?? named ?? '';
  if (named !== undefined && /^\d+$/.test(named)) {
    const event = await load(api, named, options);
    return report(options, event, () => printExplained(event));
  }
  const { nodes } = await api.run(EventsOfIssueDocument, { issueRef, first });
  if (nodes.length === 0)
    throw new InputError(
      `No event about ${issueRef} is stored. Write a reference as \`sluice tail\` does, such as acme/api#42. \`sluice sources list\` shows whether a source is failing, or has webhooks waiting.`,
    );
  const events: Explained[] = [];
  for (const node of nodes.toReversed()) events.push(await load(api, node.id, options));
  report(options, events, () => {
    for (const [index, event] of events.entries()) {
      if (index > 0) print('', '---', '');
      printExplained(event);
    }
  });
  const behind = nodes.filter(({ source }) => source.health.waitingWebhooks > 0).map(({ source }) => source.name);
  for (const name of new Set(behind)) note(`Later events may be missing: see \`sluice webhooks list ${name}\`.`);
}
