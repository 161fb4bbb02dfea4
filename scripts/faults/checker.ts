// Each check yields one line for each violation of its invariant.
import { isDeepStrictEqual } from 'node:util';
import { budgetsKept, mostRunsDated, oneAtATime, perIssueKept, spendKept } from './limits.js';
import type { Arrival, Entry, RunRecord } from './record.js';
import { INTEGRATIONS, type Happening } from './workload.js';

type Check = (record: RunRecord) => Iterable<string>;

function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The log's entries that pass `test`, by the id that the sender gave their event. */
function entriesByHappening({ events, activity }: RunRecord, test: (entry: Entry) => boolean) {
  const ids = new Map(events.map(({ id, payload }) => [id, payload.id]));
  return groupBy(activity.filter(test), ({ eventId }) => ids.get(eventId ?? ''));
}

function isVerdict({ type }: Entry): boolean {
  return type.startsWith('EVENT_');
}

function carriedBy({ body, integration }: Arrival): Happening[] {
  const parsed = JSON.parse(body);
  return integration === 'debounced' ? parsed.events.map(({ payload }: { payload: Happening }) => payload) : [parsed];
}

/** Every event in every request to one integration, in the order of arrival. */
function occurrences({ arrivals }: RunRecord, name: string): { arrival: Arrival; happening: Happening }[] {
  return arrivals
    .filter(({ integration }) => integration === name)
    .flatMap((arrival) => carriedBy(arrival).map((happening) => ({ arrival, happening })));
}

function owedTo(record: RunRecord, name: string): Happening[] {
  const allowed = entriesByHappening(record, ({ type }) => type === 'EVENT_ALLOWED');
  const { kind } = INTEGRATIONS[name]!;
  return record.sent
    .map(({ happening }) => happening)
    .filter((happening) => allowed.has(happening.id) && (kind === null || kind === happening.kind));
}

const noEventLost: Check = function* ({ sent, events }) {
  const stored = new Map(events.map(({ payload }) => [payload.id, payload]));
  for (const { happening, acknowledged } of sent) {
    const payload = stored.get(happening.id);
    if (!payload && acknowledged) yield `${happening.id} was acknowledged, but is not stored`;
    if (payload && !isDeepStrictEqual(payload, happening)) yield `${happening.id} is stored with another payload`;
  }
};

const noEventStoredTwice: Check = function* ({ sent, events }) {
  const known = new Set(sent.map(({ happening }) => happening.id));
  for (const [id, copies] of groupBy(events, ({ payload }) => payload.id)) {
    if (copies.length > 1) yield `${id} is stored ${copies.length} times`;
    if (!known.has(id)) yield `${id} is stored, but was never sent`;
  }
};

const oneVerdictEach: Check = function* ({ events, activity }) {
  const verdicts = groupBy(activity.filter(isVerdict), ({ eventId }) => eventId);
  for (const { id, payload } of events) {
    const count = verdicts.get(id)?.length ?? 0;
    if (count !== 1) yield `${payload.id} has ${count} verdicts`;
  }
};

const rightVerdict: Check = function* (record) {
  const verdicts = entriesByHappening(record, isVerdict);
  const changes = groupBy(record.ruleChanges, ({ source }) => source);
  for (const { happening, knownVersion } of record.sent) {
    for (const { type, matchedRule, configVersion } of verdicts.get(happening.id) ?? []) {
      const used = configVersion ?? 0;
      if (used < knownVersion) yield `${happening.id} was sent under version ${knownVersion}, but judged by ${used}`;
      const blocked = changes.get(happening.source)?.findLast(({ version }) => version <= used)?.tone ?? 0;
      const right =
        happening.tone === blocked
          ? ['EVENT_PRE_FILTERED', `exclude payload /tone matched ${blocked}`]
          : ['EVENT_ALLOWED', null];
      if (!isDeepStrictEqual([type, matchedRule], right))
        yield `${happening.id} is ${type} (${matchedRule}), but version ${used} makes it ${right[0]}`;
    }
  }
};

const everyDeliveryMade: Check = function* (record) {
  for (const [name, { expects = (happening: Happening) => happening }] of Object.entries(INTEGRATIONS)) {
    const seen = groupBy(occurrences(record, name), ({ happening }) => happening.id);
    for (const happening of owedTo(record, name)) {
      const taken = seen.get(happening.id)?.find(({ arrival }) => arrival.accepted);
      if (!taken) yield `${name} never took ${happening.id}`;
      else if (!isDeepStrictEqual(taken.happening, expects(happening)))
        yield `${name} took ${happening.id} with the wrong body`;
      seen.delete(happening.id);
    }
    for (const id of seen.keys()) yield `${name} was sent ${id}, which it is not owed`;
  }
};

const sameIdAndBody: Check = function* (record) {
  for (const [messageId, attempts] of groupBy(record.arrivals, (arrival) => arrival.messageId)) {
    const forms = new Set(attempts.map(({ integration, body }) => `${integration} ${body}`));
    if (forms.size > 1) yield `${messageId} came with ${forms.size} bodies`;
  }
  for (const name of Object.keys(INTEGRATIONS)) {
    for (const [id, attempts] of groupBy(occurrences(record, name), ({ happening }) => happening.id)) {
      const messageIds = new Set(attempts.map(({ arrival }) => arrival.messageId));
      if (messageIds.size > 1) yield `${name} was sent ${id} under ${messageIds.size} ids`;
    }
  }
};

/** An event may first be seen only after the one before it on its issue was taken. Held deliveries leave the line. */
const orderPerIssue: Check = function* (record) {
  for (const name of Object.keys(INTEGRATIONS)) {
    const held = entriesByHappening(
      record,
      ({ type, integration }) => type === 'DELIVERY_HELD' && integration === name,
    );
    const inLine = owedTo(record, name).filter(({ id, ref }) => ref && !held.has(id));
    const before = new Map<string, string>();
    for (const line of groupBy(inLine, ({ ref }) => ref).values()) {
      for (let index = 1; index < line.length; index++) before.set(line[index]!.id, line[index - 1]!.id);
    }
    const taken = new Set<string>();
    const carrier = new Map<string, Arrival>();
    for (const { arrival, happening } of occurrences(record, name)) {
      const earlier = before.get(happening.id);
      if (earlier && !taken.has(earlier) && carrier.get(earlier) !== arrival)
        yield `${name} was sent ${happening.id} before it took ${earlier}`;
      carrier.set(happening.id, arrival);
      if (arrival.accepted) taken.add(happening.id);
    }
  }
};

const noGapOrRepeat: Check = function* ({ activity, events, subscribers }) {
  const missing = activity.findIndex(({ cursor }, index) => cursor !== index + 1);
  if (missing >= 0) yield `the log has cursor ${activity[missing]!.cursor} where ${missing + 1} belongs`;
  const kinds = new Map(events.map(({ id, payload }) => [id, payload.kind]));
  const show = (entry?: Pick<Entry, 'cursor' | 'type' | 'eventId'>): string =>
    entry ? `${entry.cursor} (${entry.type}, event ${entry.eventId})` : 'nothing';
  for (const { name, kind, received } of subscribers) {
    const due = activity.filter(
      ({ type, eventId }) => kind === null || (type === 'EVENT_ALLOWED' && kinds.get(eventId ?? '') === kind),
    );
    for (let index = 0; index < Math.max(due.length, received.length); index++) {
      if (show(received[index]) === show(due[index])) continue;
      yield `${name} got ${show(received[index])} where the log has ${show(due[index])}`;
      break;
    }
  }
};

const CHECKS: Record<string, Check> = {
  'no acknowledged event lost': noEventLost,
  'no event stored twice': noEventStoredTwice,
  'one verdict each': oneVerdictEach,
  'the right verdict': rightVerdict,
  'every owed delivery made': everyDeliveryMade,
  'the same id and body on each attempt': sameIdAndBody,
  'order per issue kept': orderPerIssue,
  'no budget exceeded': budgetsKept,
  'no spending limit exceeded': spendKept,
  'no limit for an issue exceeded': perIssueKept,
  'one run at a time on an issue': oneAtATime,
  'most runs dated exactly': mostRunsDated,
  'no gap or repeat for a subscriber': noGapOrRepeat,
  'events taken while a replica is frozen': ({ freezes }) =>
    freezes.flatMap((isPassed, index) =>
      isPassed ? [] : `the others waited for the transaction of freeze ${index + 1}`,
    ),
  'no crash and no hang': ({ mishaps }) => mishaps,
};

/** The violations of each invariant. */
export function check(record: RunRecord): Record<string, string[]> {
  return Object.fromEntries(Object.entries(CHECKS).map(([name, find]) => [name, [...find(record)]]));
}

/** How many deliveries were taken, and how many of those came again afterwards. Repeats are allowed, and counted. */
export function countDeliveries({ arrivals }: Pick<RunRecord, 'arrivals'>): { made: number; repeated: number } {
  const [made, repeated] = [new Set<string>(), new Set<string>()];
  for (const { messageId, accepted } of arrivals) {
    if (made.has(messageId)) repeated.add(messageId);
    if (accepted) made.add(messageId);
  }
  return { made: made.size, repeated: repeated.size };
}
