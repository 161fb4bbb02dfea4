// Segment's tracking API: its routes, its batches, and the shape that rules expect of a call.
import { InputError, LimitError } from '../../../model/errors.js';
import { child, isObject, setKey, type Json, type JsonObject } from '../../../model/json/json.js';
import { LIMITS, megabytes } from '../../../model/limits.js';
import { Payload } from '../../../model/payload.js';
import { truncate } from '../../../model/text.js';
import { elementsOf, membersOf, skipSpace, splitting, valueEnd } from '../splitJson.js';
import type { CallEvidence } from './describe.js';
import { requireObject } from './plainJson.js';

const CALL_TYPES = ['track', 'identify', 'page', 'screen', 'group', 'alias'];

/** The browser SDK uses a route's first letter. */
const ROUTES = new Map([
  ...[...CALL_TYPES, 'batch'].flatMap((name) => [name, name.charAt(0)].map((route) => [`/v1/${route}`, name] as const)),
  ['/v1/import', 'batch'],
]);

const BATCH_FIELDS = new Set(['batch', 'context', 'integrations', 'sentAt', 'writeKey']);
const CALL_FIELDS = new Set(
  `type event name category properties traits userId anonymousId groupId previousId messageId context integrations
   timestamp originalTimestamp sentAt receivedAt channel version projectId writeKey _metadata`.split(/\s+/),
);
/** What a batch says for all its calls. */
const SHARED_FIELDS = ['context', 'integrations'];

export interface SegmentBatch {
  calls: Payload[];
  shared: JsonObject;
  writeKey: Json | undefined;
}

/** `batch` or a call's type. Null for the bare ingest address. */
export function segmentRoute(path: string): string | null {
  const trimmed = path.endsWith('/') ? path.slice(0, -1) : path;
  if (trimmed === '') return null;
  const route = ROUTES.get(trimmed);
  if (route) return route;
  const known = ['batch', ...CALL_TYPES].map((name) => `/v1/${name}`).join(', ');
  throw new InputError(
    `Unknown path "${truncate(path, 80)}". Post to the ingest address itself, or add one of ${known}.`,
  );
}

/** For an object that was posted to the bare address. */
export function callEvidence(value: Json): CallEvidence {
  if (!isObject(value)) return false;
  const { type, event, userId, anonymousId, messageId, writeKey } = value;
  if (type === undefined) return typeof event === 'string' && (userId ?? anonymousId) != null ? 'likely' : false;
  if (typeof type !== 'string' || !CALL_TYPES.includes(type)) return false;
  if ((userId ?? anonymousId ?? messageId ?? writeKey) == null) return false;
  return Object.keys(value).every((key) => CALL_FIELDS.has(key)) ? 'certain' : 'likely';
}

/** A body that was posted to the bare address is a batch only if it has nothing that a batch would not have. */
export function guessSegmentBatch(text: string): SegmentBatch | null {
  const start = skipSpace(text, 0);
  if (text[start] !== '{' || !text.includes('"batch"')) return null;
  if (skipSpace(text, valueEnd(text, start)) < text.length) return null;
  const members = splitting(text, () => membersOf(text));
  if (!members.get('batch')?.startsWith('[') || [...members.keys()].some((key) => !BATCH_FIELDS.has(key))) return null;
  if (SHARED_FIELDS.some((key) => !/^(\{|null$)/.test(members.get(key) ?? 'null'))) return null;
  if (members.has('writeKey')) return parseSegmentBatch(text, members);
  // The first is tried alone, so that a long list of something else does not meet the limit on a batch.
  const list = members.get('batch') ?? '';
  const first = skipSpace(list, 1);
  if (list[first] !== '{') return null;
  const isCall = ({ value }: Payload): boolean => callEvidence(value) !== false;
  if (!isCall(splitting(text, () => Payload.parse(list.slice(first, valueEnd(list, first)))))) return null;
  const batch = splitBatch(text, members);
  return batch.calls.every(isCall) ? batch : null;
}

export function parseSegmentBatch(text: string, members = splitting(text, () => membersOf(text))): SegmentBatch {
  const batch = splitBatch(text, members);
  batch.calls.forEach((call, index) => requireObject(call, 'batch', index));
  return batch;
}

function splitBatch(text: string, members: Map<string, string>): SegmentBatch {
  const wrapper = new Map<string, Payload>();
  const calls = splitting(text, () => {
    for (const [key, value] of members) if (key !== 'batch') wrapper.set(key, Payload.parse(value));
    const batch = members.get('batch');
    if (!batch?.startsWith('[')) throw new InputError('Expected an array of calls.', ['batch']);
    return elementsOf(batch).map((element) => Payload.parse(element));
  });
  const shared: JsonObject = {};
  let copied = 0;
  for (const key of SHARED_FIELDS) {
    const field = wrapper.get(key);
    if (!field || !isObject(field.value)) continue;
    if ((copied += field.text.length * calls.length) > LIMITS.requestBytes) {
      const limit = megabytes(LIMITS.requestBytes);
      const message = `Copied into every call, it makes the request larger than ${limit}, which is the limit.`;
      throw new LimitError(message, [key]);
    }
    shared[key] = withoutWriteKeys(field).exact;
  }
  return { calls, shared, writeKey: wrapper.get('writeKey')?.value };
}

/** Objects merge key by key, and `own` wins. */
function merge(shared: Json | undefined, own: Json): Json {
  if (!isObject(shared) || !isObject(own)) return own;
  const merged = { ...shared };
  for (const [key, value] of Object.entries(own)) setKey(merged, key, merge(child(shared, key), value));
  return merged;
}

function omitWriteKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(omitWriteKeys);
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => key !== 'writeKey');
  return Object.fromEntries(kept.map(([key, item]) => [key, omitWriteKeys(item)]));
}

/** At any depth, since relays and plug-ins copy the key into `_metadata`, `context` and the like. */
export function withoutWriteKeys(payload: Payload): Payload {
  const holdsOne = payload.text.includes('"writeKey"') || child(payload.value, 'writeKey') !== undefined;
  return holdsOne ? Payload.of(omitWriteKeys(payload.exact)) : payload;
}

/** A call as it is stored: no write key, its route's type, what its batch shares, and `context.traits` as `traits`. */
export function normalizeCall(sent: Payload, routeType: string | null, shared: JsonObject = {}): Payload {
  const payload = withoutWriteKeys(sent);
  const call = payload.value as JsonObject;
  const fields: JsonObject = {};
  if (routeType !== null && call.type !== routeType) fields.type = routeType;
  if (Object.keys(shared).length > 0 || isObject(child(call.context, 'traits'))) {
    const own = payload.exact as JsonObject;
    for (const [key, value] of Object.entries(shared)) fields[key] = merge(value, own[key] ?? {});
    const traits = child(fields.context ?? own.context, 'traits');
    // A group's traits describe the group, and those in its context describe the user. They must not mix.
    const describesGroup = (routeType ?? call.type) === 'group' && own.traits != null;
    if (isObject(traits) && !describesGroup) fields.traits = merge(traits, own.traits ?? {});
  }
  return payload.with(fields);
}
