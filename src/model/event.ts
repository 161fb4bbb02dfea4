import { scalarText } from './json/integers.js';
import { mayBeRounded, valueAt, type Json } from './json/json.js';
import type { Payload } from './payload.js';

/** CloudEvents attributes as they arrived (`id`, `source`, `subject`, extensions), each as text, and kept headers. */
export type Attributes = Record<string, string>;

/** A kept header is stored among the attributes under its field's whole name, which no CloudEvents attribute can have. */
export const HEADER_PREFIX = '$headers.';

/** The field by which rules read one of the `Attributes`. */
export function attributeField(name: string): string {
  return name.startsWith(HEADER_PREFIX) ? name : `$attributes.${name}`;
}

/** What rules see of an event. */
export interface RuleInput {
  /** `$type` */
  eventType: string;
  /** `$source`: the event source's name. */
  source: string;
  /** `$ref` */
  issueRef: string | null;
  /** `$attributes.<name>` and `$headers.<name>` */
  attributes: Attributes | null;
  payload: Payload;
}

export interface Description {
  issueRef: string | null;
  summary: string;
}

/**
 * Identifies a happening that has no id on every path, such as a label being added. Occurrences with the same
 * signature on different channels are paired one to one, by nearest time, and each pair is one event.
 */
export interface Occurrence {
  /** Item, kind, subject and actor. */
  signature: string;
  /** `poll`, or one name for each webhook. */
  channel: string;
  /** Epoch milliseconds, by the service's clock. */
  at: number;
  /** Set when the report may bear no time of its own. `at` is then its arrival, and either can be the true time. */
  earliest?: number;
  /** How far apart in milliseconds two channels may date one happening. */
  tolerance: number;
}

/** What a request shows of the person's device that made it. Enrichment reads it, and it is never stored. */
export interface Device {
  ip: string | undefined;
  userAgent: string | undefined;
}

/** An event as a source reads it, before deduplication and enrichment. */
export interface IncomingEvent {
  eventType: string;
  /** Epoch milliseconds. Null means the time of receipt. */
  occurredAt: number | null;
  payload: Payload;
  attributes: Attributes | null;
  /** The event is a duplicate when the source has seen any of these. With none, it is always new. The first is the one that most of its paths know. */
  keys: string[];
  /** A guessed id that one of `keys` combines with the content. Stored by itself, it only marks a possible duplicate. */
  bareId?: string | undefined;
  occurrence?: Occurrence;
  device?: Device | undefined;
  /** Called on the payload after enrichment, so that a removed or hashed field shows nowhere. */
  describe: (payload: Payload) => Description;
}

/** A stored event whose payload may not have been read. */
export interface EventRecord extends Description {
  id: number;
  sourceId: number;
  eventType: string;
  /** Epoch milliseconds, as is `receivedAt`. */
  occurredAt: number;
  receivedAt: number;
  attributes: Attributes | null;
  /** How many times it has been passed from one source to another. */
  hops: number;
  /** It happened before its source was created, and was fetched because of `since`. */
  backfill: boolean;
  /** The length of the payload's text. */
  size: number;
  payload: Payload | null;
}

export interface StoredEvent extends EventRecord {
  payload: Payload;
  /** A digest that is the same however often its happening arrives, if it has one. */
  key?: string | null;
  /** What the filters said when it arrived, if they were asked then. It is not stored. */
  match?: Match | undefined;
}

export function hasPayload(event: EventRecord): event is StoredEvent {
  return event.payload !== null;
}

/** The source filters' answer. `matchedRule` is null when allowed. */
export interface Verdict {
  allowed: boolean;
  matchedRule: string | null;
}

/** Something that an event does to an integration's earlier deliveries on its issue. */
export interface GuardSignal {
  integrationId: number;
  guard: string;
  does: 'cancel' | 'release';
}

/** What the filters of one configuration version make of an event. */
export interface Match {
  configVersion: number;
  verdict: Verdict;
  integrationIds: readonly number[];
  signals: readonly GuardSignal[];
  /** Whether any of them has steps. */
  needsSteps: boolean;
}

export function ruleInputOf(
  event: Pick<StoredEvent, 'eventType' | 'issueRef' | 'attributes' | 'payload'>,
  source: string,
): RuleInput {
  const { eventType, issueRef, attributes, payload } = event;
  return { eventType, source, issueRef, attributes, payload };
}

/** A JSON string or number as text, for use in an id or a reference. */
export function idText(value: Json | undefined): string | null {
  if (typeof value === 'string') return value === '' ? null : value;
  return typeof value === 'number' || typeof value === 'bigint' ? scalarText(value) : null;
}

/** The same for a field of a payload, with every digit of a long number. */
export function idAt(payload: Payload, ...keys: readonly string[]): string | null {
  const value = valueAt(payload.value, ...keys);
  return idText(mayBeRounded(value) ? valueAt(payload.exact, ...keys) : value);
}
