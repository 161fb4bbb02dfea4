// Gives a payload its type, time, duplicate keys, reference and summary.
import { hash } from 'node:crypto';
import { instantOf } from '../../../filters/match/values.js';
import { oncePer } from '../../../lib/maps.js';
import { idAt, type Attributes, type Description, type IncomingEvent } from '../../../model/event.js';
import { child, type Json } from '../../../model/json/json.js';
import { parsePointer } from '../../../model/json/pointer.js';
import type { Payload } from '../../../model/payload.js';
import { truncate } from '../../../model/text.js';
import type { OpenIntake } from '../contract.js';
import type { HttpConfiguration } from './configuration.js';

const FALLBACK_TYPE = 'event';
/** Characters. Types and references are indexed, and sent in headers. */
export const NAME_LENGTH = 500;
const SUMMARY_LENGTH = 200;
const ISO_TIME = /^[1-9]\d{3}-\d\d-(\d\d)[T ]\d\d:\d\d:\d\d(?:\.\d+)?(Z|[+-]\d\d:?\d\d)?$/i;

export interface Pointers {
  eventType: string[] | null;
  id: string[] | null;
  ref: string[] | null;
}

export const pointersOf = oncePer((configuration: HttpConfiguration): Pointers => {
  const parse = (name: 'eventTypePointer' | 'idPointer' | 'refPointer'): string[] | null => {
    const pointer = configuration[name];
    return pointer ? parsePointer(pointer, [name]) : null;
  };
  return { eventType: parse('eventTypePointer'), id: parse('idPointer'), ref: parse('refPointer') };
});

export function textAt(payload: Payload, keys: readonly string[] | null): string | null {
  return keys && idAt(payload, ...keys);
}

/** A time with no zone is UTC, so that the server's own zone never matters. */
export function timeOf(value: Json | undefined): number | null {
  const match = typeof value === 'string' ? ISO_TIME.exec(value) : null;
  if (!match) return null;
  const [text, day, zone] = match;
  // `Date` would roll 30 February over into March.
  if (Number(day) > 28 && Number.isNaN(instantOf(text.slice(0, 10)))) return null;
  const time = Date.parse(zone ? text : `${text}Z`);
  return Number.isNaN(time) ? null : time;
}

function description(payload: Payload, pointers: Pointers, subject: string | undefined, summary: string): Description {
  const ref =
    textAt(payload, pointers.ref) ?? (subject || textAt(payload, ['userId'])) ?? textAt(payload, ['anonymousId']);
  return { issueRef: ref, summary: truncate(summary, SUMMARY_LENGTH) };
}

export function pickedRef(payload: Payload, configuration: HttpConfiguration): string | null {
  return textAt(payload, pointersOf(configuration).ref);
}

function idKeys(payload: Payload, pointers: Pointers): string[] {
  const id = textAt(payload, pointers.id);
  return id === null ? [] : [`id:${JSON.stringify(id)}`];
}

export function picked(payload: Payload, configuration: HttpConfiguration): ReturnType<OpenIntake['picked']> {
  const pointers = pointersOf(configuration);
  const type = textAt(payload, pointers.eventType);
  return { eventType: type && truncate(type, NAME_LENGTH), keys: idKeys(payload, pointers) };
}

export function fromCloudEvent(payload: Payload, attributes: Attributes, pointers: Pointers): IncomingEvent {
  const eventType = truncate(attributes.type ?? FALLBACK_TYPE, NAME_LENGTH);
  const keys = [`ce:${JSON.stringify([attributes.source, attributes.id])}`, ...idKeys(payload, pointers)];
  return {
    eventType,
    occurredAt: timeOf(attributes.time),
    payload,
    attributes,
    keys,
    describe: (enriched) =>
      description(enriched, pointers, attributes.subject, `${eventType} from ${attributes.source}`),
  };
}

/** How much says that an object is a Segment call: its address or every field, or only a few fields. */
export type CallEvidence = 'certain' | 'likely' | false;

function identityOf(payload: Payload, call: CallEvidence, pointers: Pointers): Pick<IncomingEvent, 'keys' | 'bareId'> {
  const keys = idKeys(payload, pointers);
  const messageId = call || pointers.id === null ? textAt(payload, ['messageId']) : null;
  if (messageId === null) return { keys };
  const bareId = `message:${JSON.stringify(messageId)}`;
  if (call === 'certain') return { keys: [...keys, bareId] };
  // Outside Segment, `messageId` may name something that has many events, such as an email.
  return { keys: [...keys, `${bareId} ${hash('sha256', payload.text, 'base64url')}`], bareId };
}

export function fromJson(payload: Payload, call: CallEvidence, pointers: Pointers): IncomingEvent {
  const type = textAt(payload, pointers.eventType) ?? textAt(payload, ['event']) ?? textAt(payload, ['type']);
  const eventType = truncate(type ?? FALLBACK_TYPE, NAME_LENGTH);
  const { keys, bareId } = identityOf(payload, call, pointers);
  return {
    eventType,
    occurredAt: timeOf(child(payload.value, 'timestamp')) ?? timeOf(child(payload.value, 'originalTimestamp')),
    payload,
    attributes: null,
    keys,
    bareId,
    describe: (enriched) => {
      // Only a view's `name` is known not to be a person's.
      const view = call && (type === 'page' || type === 'screen') ? textAt(enriched, ['name']) : null;
      return description(enriched, pointers, undefined, view === null ? eventType : `${eventType}: ${view}`);
    },
  };
}
