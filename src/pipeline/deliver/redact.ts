// An event's reference and summary quote its payload, and travel beside the body. They must not undo a step.
import { hash } from 'node:crypto';
import type { Message } from '../../kinds/destinations/contract.js';
import { plainReader, sourceKind } from '../../kinds/sources/index.js';
import { compileRedactions } from '../../kinds/steps/enrich.js';
import { HiddenValues } from '../../kinds/steps/hiddenValues.js';
import { oncePer } from '../../lib/maps.js';
import { BATCH_TYPE } from '../../model/batch.js';
import type { IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { idText, type StoredEvent } from '../../model/event.js';
import { child, valueAt, type Json } from '../../model/json/json.js';
import { withMarkOf } from '../../model/notice.js';
import type { Payload } from '../../model/payload.js';
import { storedRef } from '../intake/prepare.js';

function refIn(source: SourceDefinition, body: Payload): string | null {
  const { open, configuration } = plainReader(source);
  const ref = open.eventOf(body, configuration).describe(body).issueRef;
  return ref === null ? null : storedRef(ref);
}

type Steps = Pick<IntegrationDefinition, 'steps'>;

const redactionOf = oncePer(({ steps }: Steps) => compileRedactions(steps));

function holds(value: Json | undefined, ref: string): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some((item) => holds(item, ref));
  const text = idText(value);
  return text !== null && storedRef(text) === ref;
}

/** A reference that `refPointer` picks names a thing, such as an order, unless it is also the person's id. */
function namesThing(source: SourceDefinition, payload: Json, ref: string): boolean {
  const { open, configuration } = plainReader(source);
  const person = ['userId', 'anonymousId'].map((key) => child(payload, key) ?? null);
  return open.refFields(configuration).some((keys) => holds(valueAt(payload, ...keys), ref)) && !holds(person, ref);
}

/** Whether the steps left a person's id out of the body. A CloudEvent's own subject goes only when a step hides it. */
function isLeftOut(source: SourceDefinition, event: StoredEvent, before: Payload, body: Payload): boolean {
  const { issueRef, attributes } = event;
  if (issueRef === null || issueRef === attributes?.subject || holds(body.exact, issueRef)) return false;
  return holds(before.exact, issueRef) && !namesThing(source, before.exact, issueRef);
}

function sentRef(source: SourceDefinition, { event, body }: Message, left: Payload): string | null {
  // It may instead be a CloudEvent's subject, or have come along a chain, from a field that `left` no longer has.
  const isChanged = left !== event.payload && refIn(source, event.payload) === event.issueRef;
  const issueRef = isChanged ? refIn(source, left) : event.issueRef;
  const before = issueRef === event.issueRef ? event.payload : left;
  return isLeftOut(source, { ...event, issueRef }, before, body) ? null : issueRef;
}

/** The reference and attributes that may travel beside the body. */
function sentBeside(
  source: SourceDefinition,
  integration: Steps,
  message: Message,
): Pick<StoredEvent, 'issueRef' | 'attributes'> {
  const { attributes, issueRef, payload, occurredAt } = message.event;
  const { open } = sourceKind(source.type);
  if (!open && !attributes) return { issueRef, attributes };
  const redaction = redactionOf(integration);
  const hidden = attributes && !redaction.isEmpty ? new HiddenValues() : undefined;
  const left = redaction.apply(payload, occurredAt, new Map(), occurredAt, { hidden });
  // A template may have renamed the field before it was hashed.
  const digest = hidden && attributes?.subject && hash('sha256', attributes.subject);
  if (digest && message.body.text.includes(digest)) hidden.add(attributes.subject, digest);
  // A reference from a service names an issue, not a person, and stays.
  const ref = open ? sentRef(source, message, left) : issueRef;
  return (attributes && hidden?.describe(attributes, ref)) ?? { issueRef: ref, attributes };
}

/** The message with its event described anew, by what the integration's steps left of it. */
export function redactedFor(source: SourceDefinition | undefined, integration: Steps, message: Message): Message {
  const { event, body, burst } = message;
  if (burst?.isBatch) {
    // What is true of its first event is not true of a batch.
    const attributes = withMarkOf(event.attributes, null);
    const summary = `A batch of ${burst.count}`;
    return { ...message, event: { ...event, eventType: BATCH_TYPE, issueRef: null, attributes, summary } };
  }
  const sent = burst?.first ?? body;
  if (!source || sent === event.payload) return message;
  const kind = sourceKind(source.type);
  const described = {
    ...event,
    ...sentBeside(source, integration, message),
    // Few destinations send it, and working it out parses the body.
    get summary(): string {
      return kind.summarize(event.eventType, sent);
    },
  };
  return { ...message, event: described };
}
