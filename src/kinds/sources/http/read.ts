// Turns a request to an `http` source into events. Every problem is an `InputError`, and then there are no events.
import { createHash } from 'node:crypto';
import { cloudEventMode, mediaType } from '../../../model/cloudEvents.js';
import type { IncomingEvent } from '../../../model/event.js';
import { child, type Json } from '../../../model/json/json.js';
import type { Payload } from '../../../model/payload.js';
import { bodyText } from '../body.js';
import { readCloudEvents } from '../cloudEvents.js';
import type { IngestRequest, Reading } from '../contract.js';
import type { HttpConfiguration } from './configuration.js';
import { fromCloudEvent, fromJson, pointersOf, type Pointers } from './describe.js';
import { isForm, parseForm } from './form.js';
import { parseLines, parsePlain } from './plainJson.js';
import {
  callEvidence,
  guessSegmentBatch,
  normalizeCall,
  parseSegmentBatch,
  segmentRoute,
  withoutWriteKeys,
} from './segment.js';

const JSON_LINES = /^application\/(?:x-)?(?:ndjson|jsonl|jsonlines|json-lines)$/;
const WRITE_KEY = /"writeKey"\s{0,20}:\s{0,20}"([^"\\]{1,512})"/g;
/** Bytes at each end of a body. The SDKs put the key before or after the calls, and a call holds 32 kB at most. */
const WRITE_KEY_WINDOW = 32 * 1024;

export function readHttpRequest(request: IngestRequest, configuration: HttpConfiguration): Reading {
  const pointers = pointersOf(configuration);
  // It covers the whole request.
  const requestKey = String(request.headers['idempotency-key'] ?? '') || null;
  const route = segmentRoute(request.path);
  const mode = route === null ? cloudEventMode(request.headers) : null;
  if (mode === null) {
    const { events, writeKey } = readJson(request, route, pointers);
    return { events, writeKey: typeof writeKey === 'string' && writeKey !== '' ? writeKey : null, requestKey };
  }
  const events = readCloudEvents(request, mode).map(({ payload, attributes }) =>
    fromCloudEvent(payload, attributes, pointers),
  );
  return { events, writeKey: null, requestKey };
}

function readJson(
  { headers, body }: IngestRequest,
  route: string | null,
  pointers: Pointers,
): { events: IncomingEvent[]; writeKey: Json | undefined } {
  const text = bodyText(body);
  if (route === null && isForm(text, headers['content-type']))
    return { events: [fromJson(withoutWriteKeys(parseForm(text)), false, pointers)], writeKey: undefined };
  const isLines = JSON_LINES.test(mediaType(headers['content-type']));
  const batch = route === 'batch' ? parseSegmentBatch(text) : route === null && !isLines && guessSegmentBatch(text);
  if (batch) {
    const events = batch.calls.map((call) => {
      const isCertain = route !== null || callEvidence(call.value) === 'certain';
      return fromJson(normalizeCall(call, null, batch.shared), isCertain ? 'certain' : 'likely', pointers);
    });
    return { events, writeKey: batch.writeKey ?? writeKeyOf(batch.calls) };
  }
  const payloads = isLines ? parseLines(text) : parsePlain(text);
  const events = payloads.map((payload) => {
    const call = route === null ? callEvidence(payload.value) : 'certain';
    if (call) return fromJson(normalizeCall(payload, route), call, pointers);
    const hasKey = child(payload.value, 'writeKey') !== undefined;
    return fromJson(hasKey ? withoutWriteKeys(payload) : payload, call, pointers);
  });
  return { events, writeKey: writeKeyOf(payloads) };
}

/** Of the events, not the bytes: a binary CloudEvent is partly in its headers, and a retried batch has a new `sentAt`. */
export function contentDigest(events: readonly IncomingEvent[]): string {
  const digest = createHash('sha256');
  for (const { attributes, payload } of events) {
    const { id, source, type, subject } = attributes ?? {};
    digest.update(JSON.stringify([id, source, type, subject, payload.text.length])).update(payload.text);
  }
  return digest.digest('base64url').slice(0, 22);
}

function writeKeyOf(payloads: Payload[]): Json | undefined {
  const holder = payloads.find(({ value }) => child(value, 'writeKey') !== undefined);
  return child(holder?.value, 'writeKey');
}

/**
 * Finds a write key without parsing, so that a request can be authenticated first. It cannot tell how deep the key
 * lies: only when it equals `Reading.writeKey` is it known to be gone from the payloads.
 */
export function findWriteKey(body: Buffer): string | null {
  const tailStart = Math.max(0, body.length - WRITE_KEY_WINDOW);
  const [first] = body.toString('latin1', 0, WRITE_KEY_WINDOW).matchAll(WRITE_KEY);
  if (first?.index === 1) return first[1] ?? null;
  const last = [...body.toString('latin1', tailStart).matchAll(WRITE_KEY)].at(-1);
  return (last ?? first)?.[1] ?? null;
}
