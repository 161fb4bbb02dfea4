import type { BurstItem } from '../../model/burst.js';
import { RUNNING_STATES, type Delivery, type DeliveryPart, type DeliveryState } from '../../model/delivery.js';
import { REPLANNED, type Bulk, type Reader, type Writer } from '../database.js';
import { pageOfAny, Where, type Range } from '../select.js';

const PROGRESS = {
  state: 'text',
  form: 'text',
  queuedAt: 'float',
  dueAt: 'float',
  attempts: 'int',
  failures: 'int',
  runs: 'int',
  startedAt: 'float',
  reserved: 'int',
  heldBy: 'text',
  heldIn: 'text',
  waived: 'text',
  message: 'text',
  size: 'int',
  messageKey: 'text',
  issueKeys: 'text',
} as const;
const PLACE = { id: 'int', position: 'int' } as const;
const FIXED = { integrationId: 'int', sourceId: 'int', eventId: 'int', issueRef: 'text', createdAt: 'float' } as const;

const INSERT: Bulk<Delivery> = { table: 'Delivery', columns: { ...PLACE, ...FIXED, ...PROGRESS } };
const SAVE: Bulk<Delivery> = { table: 'Delivery', key: ['id'], columns: { ...PLACE, ...PROGRESS } };
const SAVE_UNLESS_MOVED: Bulk<Delivery> = { ...SAVE, key: ['id', 'position'] };

export function insertDeliveries(sql: Writer, deliveries: readonly Delivery[]): Promise<void> {
  return sql.insert(INSERT, deliveries);
}

/** For deliveries that were read in this transaction. */
export function saveDeliveries(sql: Writer, deliveries: readonly Delivery[]): Promise<void> {
  return sql.update(SAVE, deliveries);
}

/** For copies held in memory: one that a person has discarded or moved meanwhile is left as it is. */
export function saveUnlessMoved(sql: Writer, deliveries: readonly Delivery[]): Promise<void> {
  return sql.update(SAVE_UNLESS_MOVED, deliveries);
}

const START: Bulk<Delivery> = {
  table: 'Delivery',
  key: ['id', 'position'],
  columns: { ...PLACE, state: 'text', attempts: 'int', startedAt: 'float', dueAt: 'float', reserved: 'int' },
};

/** As `saveUnlessMoved`, for only what the start of a run changes. */
export function saveStarts(sql: Writer, deliveries: readonly Delivery[]): Promise<void> {
  return sql.update(START, deliveries);
}

const SELECT = 'SELECT * FROM "Delivery"';

export async function findDeliveries(sql: Reader, ids: readonly number[]): Promise<Map<number, Delivery>> {
  const rows = ids.length > 0 ? await sql.all<Delivery>(`${SELECT} WHERE id IN (?*)`, ids) : [];
  return new Map(rows.map((row) => [row.id, row]));
}

export interface DeliveryFilter {
  integrationId?: number | null;
  states: readonly DeliveryState[];
  issueRef?: string | null;
  heldBy?: string | null;
}

/** The second condition is that of the index. Without it, an issue's page would be picked out of the whole backlog. */
const OPEN_ON_ISSUE = `"issueRef" = ? AND state != 'delivered'`;

/** A page in the order of position. */
export function listDeliveries(sql: Reader, filter: DeliveryFilter, range: Range): Promise<Delivery[]> {
  const where = new Where()
    .and('"integrationId" = ?', filter.integrationId)
    .and(filter.states.includes('delivered') ? '"issueRef" = ?' : OPEN_ON_ISSUE, filter.issueRef)
    .and('"heldBy" = ?', filter.heldBy)
    .and('position > ?', range.above)
    .and('position < ?', range.below);
  // An issue has an index to itself, and its pages are too many to plan each.
  const select = filter.integrationId == null || filter.issueRef != null ? SELECT : `${SELECT} ${REPLANNED}`;
  return pageOfAny(sql, { select, where, column: 'state', values: filter.states, orderBy: 'position' }, range);
}

/** Those that wait or run, oldest first. */
export function listOpenOnIssue(sql: Reader, integrationId: number, issueRef: string): Promise<Delivery[]> {
  const where = `"integrationId" = ? AND ${OPEN_ON_ISSUE} AND state IN ('pending', 'held', 'running')`;
  return sql.all(`${SELECT} WHERE ${where} ORDER BY position + 0`, integrationId, issueRef);
}

/** Oldest first, so that one that was released and is held again has not lost its place. */
export function listHeldIn(sql: Reader, integrationId: number, line: string, limit: number): Promise<Delivery[]> {
  return sql.all(
    `${SELECT} ${REPLANNED} WHERE "integrationId" = ? AND "heldIn" = ? ORDER BY id LIMIT ?`,
    integrationId,
    line,
    limit,
  );
}

/** The next, by name, of the lines in which an integration has deliveries. */
export async function lineAfter(sql: Reader, integrationId: number, line: string): Promise<string | undefined> {
  const statement =
    'SELECT "heldIn" FROM "Delivery" WHERE "integrationId" = ? AND "heldIn" > ? ORDER BY "heldIn" LIMIT 1';
  return (await sql.all<{ heldIn: string }>(statement, integrationId, line))[0]?.heldIn;
}

/** All that these integrations have running, which their `concurrency` bounds. */
export function listRunning(sql: Reader, integrationIds: readonly number[]): Promise<Delivery[]> {
  return sql.all(`${SELECT} WHERE "integrationId" IN (?*) AND state IN (?*)`, integrationIds, RUNNING_STATES);
}

/** Reads only an index. */
export async function countDeliveries(sql: Reader, filter: Omit<DeliveryFilter, 'issueRef'>): Promise<number> {
  const where = new Where().and('"integrationId" = ?', filter.integrationId).and('state IN (?*)', filter.states);
  const statement = `SELECT count(*) AS n FROM "Delivery" ${REPLANNED} WHERE ${where.text}`;
  const [row] = await sql.all<{ n: number }>(statement, ...where.parameters);
  return row?.n ?? 0;
}

/** The deliveries that carry these events, oldest first. `carries` is the event asked for, which may be a later one of a list. */
export function deliveriesOfEvents(
  sql: Reader,
  eventIds: readonly number[],
): Promise<(Delivery & { carries: number })[]> {
  return sql.all(
    `SELECT * FROM (
       SELECT d.*, d."eventId" AS carries FROM "Delivery" AS d WHERE d."eventId" IN (?*)
       UNION ALL
       SELECT d.*, p."eventId" AS carries FROM "DeliveryPart" AS p JOIN "Delivery" AS d ON d.id = p."deliveryId"
       WHERE p."eventId" IN (?*) AND p."eventId" <> d."eventId"
     ) AS found ORDER BY id`,
    eventIds,
    eventIds,
  );
}

/** The integrations that have a delivery in one of `states`. */
export async function integrationsWith(sql: Reader, states: readonly DeliveryState[]): Promise<number[]> {
  const statement = 'SELECT DISTINCT "integrationId" + 0 AS id FROM "Delivery" WHERE state IN (?*)';
  return (await sql.all<{ id: number }>(statement, states)).map(({ id }) => id);
}

const INSERT_PARTS: Bulk<DeliveryPart> = {
  table: 'DeliveryPart',
  key: ['deliveryId', 'eventId'],
  columns: { deliveryId: 'int', eventId: 'int', body: 'text', place: 'int' },
};

export function insertParts(sql: Writer, parts: readonly DeliveryPart[]): Promise<void> {
  return sql.insert(INSERT_PARTS, parts);
}

export function findParts(sql: Reader, deliveryId: number): Promise<DeliveryPart[]> {
  return sql.all('SELECT * FROM "DeliveryPart" WHERE "deliveryId" = ? ORDER BY place, "eventId"', deliveryId);
}

export type PartContent = BurstItem & { deliveryId: number; hops: number };

/** What these deliveries' parts send, in order. The payload is read only for a part with no body of its own. */
export async function findContents(sql: Reader, deliveryIds: readonly number[]): Promise<PartContent[]> {
  // Sorted here, so that the database moves no text.
  const rows = await sql.all<PartContent & { id: number; place: number }>(
    `SELECT p."deliveryId", p.place, e.id, e."eventType", e."occurredAt", e.hops, coalesce(p.body, e.payload) AS body
     FROM "DeliveryPart" AS p JOIN "Event" AS e ON e.id = p."eventId" + 0 WHERE p."deliveryId" IN (?*)`,
    deliveryIds,
  );
  return rows.sort((one, other) => one.place - other.place || one.id - other.id);
}

/** The events of a delivery that has parts, oldest first. */
export async function eventIdsOfParts(sql: Reader, deliveryId: number): Promise<number[]> {
  const statement = 'SELECT "eventId" AS id FROM "DeliveryPart" WHERE "deliveryId" = ? ORDER BY place, "eventId"';
  return (await sql.all<{ id: number }>(statement, deliveryId)).map(({ id }) => id);
}
