// An event's reference and summary quote its payload, and travel beside the body. They must not undo a step.
import type { Message } from '../../destinations/contract.js';
import type { IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import type { Description, StoredEvent } from '../../model/event.js';
import type { Payload } from '../../model/payload.js';
import { describeEvent } from '../../sources/github/describe.js';
import { fromJson, pointersOf } from '../../sources/http/describe.js';
import { describeJira } from '../../sources/jira/shapes.js';
import { compileEnrichment, type Enrichment } from '../../steps/enrich.js';
import type { Catalog } from '../catalog.js';
import { storedRef } from '../ingest/prepare.js';

/** A reference on GitHub or Jira names an issue, not a person, and stays. */
function describe(source: SourceDefinition, event: StoredEvent, left: Payload): Partial<Description> {
  const { eventType, issueRef, payload } = event;
  if (source.type === 'github') return { summary: describeEvent('', eventType, left.value).summary };
  if (source.type === 'jira') return { summary: describeJira(eventType, left).summary };
  const refIn = (body: Payload): string | null => {
    const ref = fromJson(body, false, pointersOf(source.configuration)).describe(body).issueRef;
    return ref === null ? null : storedRef(ref);
  };
  // It may instead be a CloudEvent's subject, or have come along a chain.
  return { summary: eventType, issueRef: refIn(payload) === issueRef ? refIn(left) : issueRef };
}

const redactions = new WeakMap<IntegrationDefinition, Enrichment>();

function redactionOf(definition: IntegrationDefinition): Enrichment {
  const known = redactions.get(definition);
  if (known) return known;
  const redaction = compileEnrichment(definition.steps.filter((step) => 'remove' in step || 'hash' in step));
  redactions.set(definition, redaction);
  return redaction;
}

/** The message with its event described anew, as the integration's `remove` and `hash` steps leave it. */
export function redacted(catalog: Catalog, integration: IntegrationDefinition, message: Message): Message {
  const { event } = message;
  const redaction = redactionOf(integration);
  const source = catalog.sources.withId(event.sourceId);
  if (redaction.isEmpty || !source) return message;
  const left = redaction.apply(event.payload, event.occurredAt, new Map());
  if (left.exact === event.payload.exact) return message;
  return { ...message, event: { ...event, ...describe(source.definition, event, left) } };
}
