// What retention may delete. Revisions, profiles, occurrences, tallies and poll cursors are not here: they are small,
// and explanations, opt-outs and the pollers' duplicate check rely on them for good.
import { DECISION_TYPES } from '../../model/activity.js';
import { OPEN_STATES } from '../../model/delivery.js';
import type { Reader } from '../database.js';
import type { Tx } from '../write/tx.js';
import { typeCode } from './activity.js';
import { findComments } from './comments.js';
import { findDeliveries } from './deliveries.js';
import { leadingBatch } from './events.js';
import { relist } from './listings.js';
import { updatingWords, updatingWordsOfEvents } from './words.js';

/** Where the past ends. */
export interface Horizon {
  /** The time that has surely been reached. */
  now: number;
  time: number;
  /** The last event received before `time`. */
  event: number;
  /** The last activity that was logged before `time` and has been tallied. */
  activity: number;
  /** Whether a poller may come upon this source's events again. */
  mayBePolled(sourceId: number): boolean;
  /** The milliseconds that an integration's guards look back. */
  guardWindow(integrationId: number): number;
}

/** A walk through one table in the order of its key, a bounded window at a time. */
export interface Sweep<Key extends string | number> {
  start: Key;
  /** The next keys after this one. None means that the walk is over. */
  window(sql: Reader, after: Key, horizon: Horizon): Promise<Key[]>;
  expired(sql: Reader, keys: Key[], horizon: Horizon): Promise<Key[]>;
  remove(tx: Tx, keys: Key[]): Promise<unknown>;
}

const WINDOW = 500;

function keysOf<Key>(rows: { key: Key }[]): Key[] {
  return rows.map(({ key }) => key);
}

/** `column IN (?*)` picks the entries. A reader whose cursor is before the last of them would now miss something. */
async function removeActivity(tx: Tx, column: string, values: number[]): Promise<void> {
  const chosen = `FROM "Activity" WHERE ${column} IN (?*)`;
  const ids = keysOf<number>(await tx.sql.all(`SELECT id AS key ${chosen} ORDER BY id + 0`, values));
  tx.state.prunedThrough = Math.max(tx.state.prunedThrough, ids.at(-1) ?? 0);
  await tx.sql.run(`DELETE ${chosen}`, values);
  await relist(tx.sql, 'Activity', ids);
}

// The sums and concatenations hide from the planner every index but the event's.
const IS_OPEN = `d.state || '' IN (${OPEN_STATES.map((state) => `'${state}'`).join(', ')})`;
const SETTLED_EVENTS = `SELECT e.id AS key FROM "Event" AS e WHERE e.id IN (?*)
  AND (SELECT a.type FROM "Activity" AS a
       WHERE a."eventId" = e.id AND a.type IN (${DECISION_TYPES.map(typeCode).join(', ')})
       ORDER BY a.id + 0 DESC LIMIT 1) <> ${typeCode('EVENT_FAILED')}
  AND NOT EXISTS (SELECT 1 FROM "Activity" AS a WHERE a."eventId" = e.id AND a.id + 0 > ?)
  AND NOT EXISTS (SELECT 1 FROM "Deferral" AS f WHERE f."eventId" = e.id)
  AND NOT EXISTS (SELECT 1 FROM "Delivery" AS d WHERE d."eventId" = e.id AND ${IS_OPEN})
  AND NOT EXISTS (
    SELECT 1 FROM "DeliveryPart" AS p JOIN "Delivery" AS d ON d.id = p."deliveryId" WHERE p."eventId" = e.id
    AND (${IS_OPEN} OR EXISTS (
      SELECT 1 FROM "Activity" AS a WHERE a."eventId" = d."eventId" AND a."deliveryId" = d.id AND a.id + 0 > ?)))`;

async function removeEvents(tx: Tx, ids: number[]): Promise<void> {
  await removeActivity(tx, '"eventId"', ids);
  const ofEvents = 'FROM "Delivery" WHERE "eventId" IN (?*)';
  for (const table of ['DeliveryPart', 'Reply', 'Run'])
    await tx.sql.run(`DELETE FROM "${table}" WHERE "deliveryId" IN (SELECT id ${ofEvents})`, ids);
  await tx.sql.run('DELETE FROM "DeliveryPart" WHERE "eventId" IN (?*)', ids);
  await tx.sql.run(`DELETE ${ofEvents}`, ids);
  await tx.sql.run('DELETE FROM "Event" WHERE id IN (?*)', ids);
  await relist(tx.sql, 'Event', ids);
}

/**
 * An event goes whole, with its activity and deliveries, once its latest decision is a verdict, nothing that carries
 * it is open, and all that was logged about it is past the horizon too. An undecided one has no latest decision.
 */
const events: Sweep<number> = {
  start: 0,
  async window(sql, after, { event }) {
    const statement = `SELECT id AS key, size FROM "Event" WHERE id > ? AND id <= ? ORDER BY id LIMIT ${WINDOW}`;
    return keysOf(leadingBatch(await sql.all<{ key: number; size: number }>(statement, after, event), (e) => e.size));
  },
  expired: async (sql, ids, { activity }) => keysOf<number>(await sql.all(SETTLED_EVENTS, ids, activity, activity)),
  remove: (tx, ids) => updatingWordsOfEvents(tx.sql, ids, () => removeEvents(tx, ids)),
};

/** Activity about no event, such as a poll that failed. */
const news: Sweep<number> = {
  start: 0,
  async window(sql, after, { activity }) {
    const statement = `SELECT id AS key FROM "Activity" WHERE id > ? AND id <= ? ORDER BY id LIMIT ${WINDOW}`;
    return keysOf<number>(await sql.all(statement, after, activity));
  },
  expired: async (sql, ids) =>
    keysOf<number>(await sql.all('SELECT id AS key FROM "Activity" WHERE id IN (?*) AND "eventId" + 0 IS NULL', ids)),
  remove: (tx, ids) => updatingWords(tx.sql, 'Activity', ids, () => removeActivity(tx, 'id', ids)),
};

/** The walk through a table of small rows that nothing refers to. */
function wholeTable<Key extends string | number>(
  table: string,
  column: string,
  start: Key,
): Omit<Sweep<Key>, 'expired'> {
  const next = `SELECT "${column}" AS key FROM "${table}" WHERE "${column}" > ? ORDER BY "${column}" LIMIT ${WINDOW}`;
  return {
    start,
    window: async (sql, after) => keysOf<Key>(await sql.all(next, after)),
    remove: (tx, keys) => tx.sql.run(`DELETE FROM "${table}" WHERE "${column}" IN (?*)`, keys as string[]),
  };
}

const KEYS_WITHOUT_EVENTS = `SELECT key, "sourceId" FROM "EventKey" AS k WHERE key IN (?*) AND "receivedAt" < ?
  AND (SELECT min(e.id) FROM "Event" AS e
       WHERE e."sourceId" = k."sourceId" AND e.id BETWEEN k."firstEvent" AND k."lastEvent") IS NULL`;

/** A duplicate key lasts as long as any event that it stands for. */
const eventKeys: Sweep<string> = {
  ...wholeTable<string>('EventKey', 'key', ''),
  async expired(sql, keys, horizon) {
    const rows = await sql.all<{ key: string; sourceId: number }>(KEYS_WITHOUT_EVENTS, keys, horizon.time);
    return keysOf(rows.filter(({ sourceId }) => !horizon.mayBePolled(sourceId)));
  },
};

const bursts: Sweep<string> = {
  ...wholeTable<string>('Burst', 'key', ''),
  expired: async (sql, keys, { time }) =>
    keysOf<string>(await sql.all('SELECT key FROM "Burst" WHERE key IN (?*) AND "closesAt" < ?', keys, time)),
};

const LATEST_CHARGES = `SELECT "deliveryId" AS key, min("integrationId") AS "integrationId", max(at) AS at FROM "Charge"
  WHERE "deliveryId" IN (?*) GROUP BY "deliveryId"`;

/** A delivery's charges go together. One whose run has not ended is dated far in the future. */
const charges: Sweep<number> = {
  ...wholeTable<number>('Charge', 'deliveryId', 0),
  async expired(sql, keys, horizon) {
    const rows = await sql.all<Record<'key' | 'integrationId' | 'at', number>>(LATEST_CHARGES, keys);
    return keysOf(
      rows.filter(
        ({ integrationId, at }) => at < Math.min(horizon.time, horizon.now - horizon.guardWindow(integrationId)),
      ),
    );
  },
};

/** A comment's row lasts as long as any delivery that it tells of. Its mark finds it again afterwards. */
const comments: Sweep<string> = {
  ...wholeTable<string>('Comment', 'key', ''),
  async expired(sql, keys) {
    const rows = await findComments(sql, keys);
    const left = await findDeliveries(
      sql,
      rows.flatMap(({ deliveries }) => deliveries),
    );
    return keysOf(rows.filter(({ deliveries }) => !deliveries.some((id) => left.has(id))));
  },
};

export const SWEEPS: readonly Sweep<string | number>[] = [events, news, eventKeys, bursts, charges, comments];
