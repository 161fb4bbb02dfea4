// An event's reference and summary quote its payload, and travel beside the body. They must not undo a step.
import type { Message } from '../../destinations/contract.js';
import type { HttpConfiguration, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { idText, type Description, type StoredEvent } from '../../model/event.js';
import { child, valueAt, type Json } from '../../model/json.js';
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

function holds(value: Json | undefined, ref: string): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some((item) => holds(item, ref));
  const text = idText(value);
  return text !== null && storedRef(text) === ref;
}

/** A reference that `refPointer` picks names a thing, such as an order, unless it is also the person's id. */
function namesThing(configuration: HttpConfiguration, payload: Json, ref: string): boolean {
  const pointer = pointersOf(configuration).ref;
  const person = ['userId', 'anonymousId'].map((key) => child(payload, key) ?? null);
  return pointer !== null && holds(valueAt(payload, ...pointer), ref) && !holds(person, ref);
}

/** Whether the steps left a person's id out of the body. A CloudEvent's own subject is the sender's to give. */
function isLeftOut(configuration: HttpConfiguration, event: StoredEvent, before: Payload, body: Payload): boolean {
  const { issueRef, attributes } = event;
  if (issueRef === null || issueRef === attributes?.subject || holds(body.exact, issueRef)) return false;
  return holds(before.exact, issueRef) && !namesThing(configuration, before.exact, issueRef);
}

/** The message with its event described anew, as the integration's steps leave it. */
export function redacted(catalog: Catalog, integration: IntegrationDefinition, message: Message): Message {
  if (integration.steps.every((step) => 'filter' in step)) return message;
  const { event, body } = message;
  const source = catalog.sources.withId(event.sourceId)?.definition;
  if (!source) return message;
  const { type = 'pull' } = integration.destination ?? {};
  // Only the summary could change, which these never send. Working it out would parse the payload once more.
  if (source.type !== 'http' && (type === 'webhook' || type === 'pull'))
    return { ...message, event: { ...event, summary: event.eventType } };
  const redaction = redactionOf(integration);
  const left = redaction.isEmpty ? event.payload : redaction.apply(event.payload, event.occurredAt, new Map());
  const isSame = redaction.isEmpty || left.exact === event.payload.exact;
  const described = { ...event, ...(isSame ? null : describe(source, event, left)) };
  // A reference that is still the stored one may have come along a chain, from a field that `left` no longer has.
  const before = described.issueRef === event.issueRef ? event.payload : left;
  if (source.type === 'http' && isLeftOut(source.configuration, described, before, body)) described.issueRef = null;
  return { ...message, event: described };
}
