import {
  EventsOfIssueDocument,
  ExplainDocument,
  ExplainIntegrationDocument,
  ExplainIntegrationsDocument,
  type ExplainQuery,
  type FateFragment,
  type StepFragment,
} from '../../generated/cli/graphql.js';
import { InputError } from '../../model/errors.js';
import { Api, found } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { moment, print, report, type JsonOption } from '../terminal/output.js';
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

function stepLine({ depth, kind, passed, description, found: value, reason }: StepFragment): string {
  const finding = kind === 'TEST' ? ` (found ${value ?? 'nothing'}${(reason && HINTS[reason]) ?? ''})` : '';
  return `  ${passed ? 'yes' : 'no '}  ${'  '.repeat(depth)}${description}${finding}`;
}

function printFate({ integration, reason, droppedBy, globalFilter, eventFilter, deliveries }: FateFragment): void {
  print('', `${integration.name}: ${reason}`);
  const trace = droppedBy === 'GLOBAL_FILTER' ? globalFilter : droppedBy === 'EVENT_FILTER' ? eventFilter : null;
  for (const step of trace?.steps ?? []) print(stepLine(step));
  for (const { id, status } of deliveries) print(`  Delivery ${id} is ${status.toLowerCase()}.`);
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
  const rules = (['include', 'exclude'] as const).flatMap((list) =>
    explanation[list].map(({ matched, rule }) => ({ matches: matched ? 'yes' : 'no', ...ruleCells(list, rule) })),
  );
  print('');
  printTable(rules, 'The source has no rules.');
  for (const fate of integrations) printFate(fate);
}

export async function explain(id: string | undefined, options: ExplainOptions): Promise<void> {
  const { issue: issueRef, limit: first } = options;
  if ((id === undefined) === (issueRef === undefined))
    throw new Failure(EXIT.usage, "Give either an event's id or --issue.");
  const api = new Api();
  if (issueRef === undefined) {
    const event = await load(api, id ?? '', options);
    return report(options, event, () => printExplained(event));
  }
  const { nodes } = await api.run(EventsOfIssueDocument, { issueRef, first });
  if (nodes.length === 0)
    throw new InputError(`No event about ${issueRef} has arrived. Check \`sluice sources list\`.`);
  const events: Explained[] = [];
  for (const node of nodes.toReversed()) events.push(await load(api, node.id, options));
  report(options, events, () => {
    for (const [index, event] of events.entries()) {
      if (index > 0) print('', '---', '');
      printExplained(event);
    }
  });
}
