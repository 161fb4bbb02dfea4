import type { Explained, Story } from '../../client/explain.js';
import type { FateFragment, StepFragment, TracedRuleFragment } from '../../generated/cli/graphql.js';
import { InputError } from '../../model/errors.js';
import { Api } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { inWords, moment, note, print, report, type JsonOption } from '../terminal/output.js';
import { ruleCells } from '../terminal/ruleCells.js';
import { printFields, printTable } from '../terminal/table.js';

interface ExplainOptions extends JsonOption {
  issue?: string;
  integration?: string;
  limit: number;
}

const HINTS: Partial<Record<NonNullable<StepFragment['reason']>, string>> = {
  CASE_ONLY: ', which differs only in case',
  OTHER_TYPE: ', which is of another type',
};

function findingOf({ kind, found: value, reason }: StepFragment): string | null {
  return kind === 'TEST' ? (value ?? 'nothing') + ((reason && HINTS[reason]) ?? '') : null;
}

function stepLine(step: StepFragment): string {
  const { depth, kind, passed, description } = step;
  const finding = kind === 'TEST' ? ` (found ${findingOf(step)})` : '';
  return `  ${passed ? 'yes' : 'no '}  ${'  '.repeat(depth)}${description}${finding}`;
}

function printFate(fate: FateFragment, log: Explained['activity']): void {
  const { integration, reason, droppedBy, globalFilter, eventFilter, deliveries } = fate;
  print('', `${integration.name}: ${reason}`);
  const trace = droppedBy === 'GLOBAL_FILTER' ? globalFilter : droppedBy === 'EVENT_FILTER' ? eventFilter : null;
  for (const step of trace?.steps ?? []) print(stepLine(step));
  for (const { type, at, detail, integration: about } of log) {
    if (type === 'DELIVERY_HELD' && about?.name === integration.name) print(`  Held at ${moment(at)} by ${detail}`);
  }
  for (const { id, status, reason: why, runs } of deliveries) {
    for (const { startedAt, status: end, cost, summary, url } of runs) {
      const facts = [inWords(end), cost == null ? null : `cost ${cost}`, summary, url];
      print(`  Run at ${moment(startedAt)}: ${facts.filter(Boolean).join(', ')}`);
    }
    // The heading has told of the latest, but not of those before it, such as a batch that was split.
    print(`  Delivery ${id} is ${status.toLowerCase()}.${why && !reason.includes(why) ? ` ${why}` : ''}`);
  }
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
  for (const fate of integrations) printFate(fate, event.activity);
}

type ExpectedSource = Story['expectedSources'][number];

function healthLine({ name, health: { status, message, lastEvent } }: ExpectedSource): string {
  const last = lastEvent ? `Its last event came at ${moment(lastEvent.receivedAt)}.` : 'It has no events.';
  return `Source ${name} is ${inWords(status)}. ${last} ${message}`;
}

export async function explain(named: string | undefined, options: ExplainOptions): Promise<void> {
  const { issue, limit, integration, json: withPayload } = options;
  if ((named === undefined) === (issue === undefined))
    throw new Failure(EXIT.usage, "Give either an event's id or an issue.");
  const api = new Api();
  const issueRef = issue ?? named ?? '';
  if (named !== undefined && /^\d+$/.test(named)) {
    const event = await api.explain(named, { integration, withPayload });
    return report(options, event, () => printExplained(event));
  }
  const story = await api.explainIssue(issueRef, { integration, withPayload, limit });
  if (!story)
    throw new InputError(
      `No event about ${issueRef} is stored. Give an issue's web address, or a reference such as acme/api#42. \`sluice sources list\` shows whether a source is failing, or has webhooks waiting.`,
    );
  const { seen, summary, otherRefs, expectedSources } = story;
  if (!seen)
    throw new InputError([summary, ...expectedSources.map(healthLine)].map((message) => ({ message, path: [] })));
  const events = story.events.toReversed();
  report(options, events, () => {
    for (const [index, event] of events.entries()) {
      if (index > 0) print('', '---', '');
      printExplained(event);
    }
  });
  if (otherRefs.length > 0) note(summary);
  if (story.hasEarlierEvents) note(`These are its latest ${events.length} events. Raise --limit for earlier ones.`);
  note(...expectedSources.filter(({ health }) => health.status !== 'HEALTHY').map(healthLine));
  for (const name of story.sourcesBehind) note(`Later events may be missing: see \`sluice webhooks list ${name}\`.`);
}
