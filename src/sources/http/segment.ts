// Segment's tracking API: its routes, its batches, and the shape that rules expect of a call.
import { InputError, LimitError } from '../../model/errors.js';
import { child, isObject, setKey, type Json, type JsonObject } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { Payload } from '../../model/payload.js';
import { truncate } from '../../model/text.js';
import { requireObject } from './plainJson.js';
import { elementsOf, membersOf, skipSpace, splitting, valueEnd } from './splitJson.js';

const CALL_TYPES = ['track', 'identify', 'page', 'screen', 'group', 'alias'];

/** The browser SDK uses a route's first letter. */
const ROUTES = new Map([
  ...[...CALL_TYPES, 'batch'].flatMap((name) => [name, name.charAt(0)].map((route) => [`/v1/${route}`, name] as const)),
  ['/v1/import', 'batch'],
]);

export interface SegmentBatch {
  calls: Payload[];
  context: JsonObject | null;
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

export function isSegmentCall(value: Json): boolean {
  if (!isObject(value)) return false;
  const { type, event, userId, anonymousId, messageId, writeKey } = value;
  if (type === undefined) return typeof event === 'string' && (userId ?? anonymousId) != null;
  return (
    typeof type === 'string' && CALL_TYPES.includes(type) && (userId ?? anonymousId ?? messageId ?? writeKey) != null
  );
}

/** The members of a body that was posted to the bare address, if it is a Segment batch. */
export function segmentBatchMembers(text: string): Map<string, string> | null {
  const start = skipSpace(text, 0);
  if (text[start] !== '{' || !text.includes('"batch"')) return null;
  if (skipSpace(text, valueEnd(text, start)) < text.length) return null;
  return splitting(text, () => {
    const members = membersOf(text);
    const batch = members.get('batch');
    if (!batch?.startsWith('[')) return null;
    if (members.has('writeKey')) return members;
    const first = skipSpace(batch, 1);
    if (batch[first] !== '{') return null;
    return isSegmentCall(Payload.parse(batch.slice(first, valueEnd(batch, first))).value) ? members : null;
  });
}

export function parseSegmentBatch(text: string, known: Map<string, string> | null): SegmentBatch {
  const wrapper = new Map<string, Payload>();
  const calls = splitting(text, () => {
    const members = known ?? membersOf(text);
    for (const [key, value] of members) if (key !== 'batch') wrapper.set(key, Payload.parse(value));
    const batch = members.get('batch');
    if (!batch?.startsWith('[')) throw new InputError('Expected an array of calls.', ['batch']);
    return elementsOf(batch).map((element) => Payload.parse(element));
  });
  const context = wrapper.get('context');
  if (context && context.text.length * calls.length > LIMITS.requestBytes) {
    const limit = `${LIMITS.requestBytes / 2 ** 20} MB`;
    throw new LimitError(`Copied into every call, it makes the request larger than ${limit}, which is the limit.`, [
      'context',
    ]);
  }
  return {
    calls: calls.map((call, index) => requireObject(call, 'batch', index)),
    context: context && isObject(context.value) ? (withoutWriteKeys(context).exact as JsonObject) : null,
    writeKey: wrapper.get('writeKey')?.value,
  };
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
function withoutWriteKeys(payload: Payload): Payload {
  const holdsOne = payload.text.includes('"writeKey"') || child(payload.value, 'writeKey') !== undefined;
  return holdsOne ? Payload.of(omitWriteKeys(payload.exact)) : payload;
}

/** A call as it is stored: no write key, its route's type, its batch's context, and `context.traits` as `traits`. */
export function normalizeCall(sent: Payload, routeType: string | null, batchContext: JsonObject | null): Payload {
  const payload = withoutWriteKeys(sent);
  const call = payload.value as JsonObject;
  const fields: JsonObject = {};
  if (routeType !== null && call.type !== routeType) fields.type = routeType;
  if (batchContext !== null || isObject(child(call.context, 'traits'))) {
    const own = payload.exact as JsonObject;
    if (batchContext !== null) fields.context = merge(batchContext, own.context ?? {});
    const traits = child(fields.context ?? own.context, 'traits');
    // A group's traits describe the group, and those in its context describe the user. They must not mix.
    const describesGroup = (routeType ?? call.type) === 'group' && own.traits != null;
    if (isObject(traits) && !describesGroup) fields.traits = merge(traits, own.traits ?? {});
  }
  return payload.with(fields);
}
