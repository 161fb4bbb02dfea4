import { hasPayload, type Attributes, type EventRecord, type StoredEvent } from '../../model/event.js';
import { Payload } from '../../model/payload.js';
import { REPLANNED, type Bulk, type Reader } from '../database.js';
import { Where, type Range } from '../select.js';
import type { Tx } from '../write/tx.js';
import { firstUnlisted, issueTerm, pageOfListed } from './listings.js';
import { SHARDS } from './state.js';

const INSERT: Bulk<StoredEvent> = {
  table: 'Event',
  columns: {
    id: 'int',
    sourceId: 'int',
    eventType: 'text',
    issueRef: 'text',
    summary: 'text',
    occurredAt: 'float',
    receivedAt: 'float',
    attributes: ['text', ({ attributes }) => attributes && JSON.stringify(attributes)],
    hops: 'int',
    backfill: ['int', ({ backfill }) => Number(backfill)],
    size: 'int',
    payload: ['text', ({ payload }) => payload.text],
    key: 'text',
  },
};

export async function insertEvents(tx: Tx, events: readonly StoredEvent[]): Promise<void> {
  await tx.sql.insert(INSERT, events);
  for (const event of events) tx.events.push(event);
}

type EventRow = Omit<EventRecord, 'attributes' | 'backfill' | 'payload'> & {
  attributes: string | null;
  backfill: number;
  payload?: string | null;
  key?: string | null;
};

/** How much payload text a batch holds in memory. */
export const BATCH_SIZE = 2 * 1024 * 1024;
const SCAN_ROWS = 1000;

const COLUMNS =
  'id, "sourceId", "eventType", "issueRef", summary, "occurredAt", "receivedAt", attributes, hops, backfill, size';
const SELECT = `SELECT ${COLUMNS} FROM "Event"`;
const SELECT_WITH_SMALL = `SELECT ${COLUMNS}, key,
  CASE WHEN size <= ${Math.floor(BATCH_SIZE / SCAN_ROWS)} THEN payload END AS payload FROM "Event"`;

function recordFrom(row: EventRow): EventRecord & Pick<StoredEvent, 'key'> {
  const { id, sourceId, eventType, issueRef, summary, occurredAt, receivedAt, hops, size, key = null } = row;
  const attributes = row.attributes === null ? null : (JSON.parse(row.attributes) as Attributes);
  const payload = row.payload == null ? null : Payload.stored(row.payload);
  const backfill = row.backfill === 1;
  return {
    id,
    sourceId,
    eventType,
    issueRef,
    summary,
    occurredAt,
    receivedAt,
    attributes,
    hops,
    backfill,
    size,
    payload,
    key,
  };
}

export interface EventFilter {
  sourceId?: number | null;
  issueRef?: string | null;
  shards?: readonly number[];
  /** Sources to leave out. */
  except?: readonly number[];
}

async function pageOf(select: string, sql: Reader, filter: EventFilter, range: Range): Promise<EventRecord[]> {
  const { issueRef, sourceId, shards, except } = filter;
  const where = new Where().and(`"sourceId" % ${SHARDS} IN (?*)`, shards).and('"sourceId" + 0 NOT IN (?*)', except);
  if (issueRef != null) {
    where.and('"sourceId" + 0 = ?', sourceId).and('"issueRef" = ?', issueRef);
    const query = { table: 'Event', term: issueTerm(issueRef), select, where } as const;
    return (await pageOfListed<EventRow>(sql, query, range)).map(recordFrom);
  }
  where.and('id > ?', range.above).and('id < ?', range.below);
  let order = `id ${range.order}`;
  if (sourceId != null) {
    // The list and the order leave only the source's index. For a source that was once busy, PostgreSQL would
    // otherwise walk the ids, past everything that came after its last event.
    where.and('"sourceId" IN (?*)', [sourceId]);
    order = `"sourceId" ${range.order}, ${order} ${REPLANNED}`;
  }
  const statement = `${select} WHERE ${where.text} ORDER BY ${order} LIMIT ?`;
  return (await sql.all<EventRow>(statement, ...where.parameters, range.limit)).map(recordFrom);
}

/** A page of events, without their payloads. */
export function listEvents(sql: Reader, filter: EventFilter, range: Range): Promise<EventRecord[]> {
  return pageOf(SELECT, sql, filter, range);
}

/** The same for a caller that goes on to `withPayloads`: small payloads come along, which saves finding their rows again. */
export function readEvents(sql: Reader, filter: EventFilter, range: Range): Promise<EventRecord[]> {
  return pageOf(SELECT_WITH_SMALL, sql, filter, range);
}

/**
 * For each of a source's issues, newest first: its events with ids `from` one and `below` another, and at least
 * `earlier` before those. The rows that are not yet listed are read once for all the issues.
 */
export async function listEventsOfIssues(
  sql: Reader,
  sourceId: number,
  issueRefs: readonly string[],
  { from, below, earlier: limit }: Record<'from' | 'below' | 'earlier', number>,
): Promise<Map<string, EventRecord[]>> {
  const unlisted = Math.min(await firstUnlisted(sql, 'Event'), from);
  const statement = `${SELECT} WHERE id >= ? AND id < ? AND "sourceId" + 0 = ? AND "issueRef" IN (?*) ORDER BY id DESC`;
  const recent = (await sql.all<EventRow>(statement, unlisted, below, sourceId, issueRefs)).map(recordFrom);
  const listed = await Promise.all(
    issueRefs.map((issueRef) => listEvents(sql, { sourceId, issueRef }, { below: unlisted, order: 'DESC', limit })),
  );
  const byIssue = new Map(issueRefs.map((issueRef): [string, EventRecord[]] => [issueRef, []]));
  for (const event of [...recent, ...listed.flat()]) byIssue.get(event.issueRef as string)?.push(event);
  return byIssue;
}

/** Those that exist, by id, without their payloads. */
export async function findEvents(sql: Reader, ids: readonly number[]): Promise<Map<number, EventRecord>> {
  const rows = ids.length > 0 ? await sql.all<EventRow>(`${SELECT} WHERE id IN (?*)`, ids) : [];
  return new Map(rows.map((row) => [row.id, recordFrom(row)]));
}

export async function findPayloads(sql: Reader, ids: readonly number[]): Promise<Map<number, Payload>> {
  if (ids.length === 0) return new Map();
  const rows = await sql.all<{ id: number; payload: string }>('SELECT id, payload FROM "Event" WHERE id IN (?*)', ids);
  return new Map(rows.map(({ id, payload }) => [id, Payload.stored(payload)]));
}

/** The events with their payloads, less any that was pruned meanwhile. Bound the list with `leadingBatch` first. */
export async function withPayloads(sql: Reader, events: readonly EventRecord[]): Promise<StoredEvent[]> {
  const unread = events.flatMap((event) => (event.payload ? [] : event.id));
  if (unread.length === 0) return events.filter(hasPayload);
  type Row = { id: number; payload: string; key: string | null };
  const rows = await sql.all<Row>('SELECT id, payload, key FROM "Event" WHERE id IN (?*)', unread);
  const byId = new Map(rows.map((row) => [row.id, row]));
  return events.flatMap((event): StoredEvent | StoredEvent[] => {
    if (hasPayload(event)) return event;
    const row = byId.get(event.id);
    return row ? [{ ...event, payload: Payload.stored(row.payload), key: row.key }] : [];
  });
}

/** The first items, up to the one that fills a batch. */
export function leadingBatch<Item>(items: readonly Item[], sizeOf: (item: Item) => number, full = BATCH_SIZE): Item[] {
  let size = 0;
  const last = items.findIndex((item) => (size += sizeOf(item)) >= full);
  return items.slice(0, last === -1 ? items.length : last + 1);
}

/** These events with their payloads, in batches bounded by rows and size. */
export async function* inBatches(sql: Reader, events: readonly EventRecord[]): AsyncGenerator<StoredEvent[]> {
  for (let start = 0; start < events.length;) {
    const batch = leadingBatch(events.slice(start, start + SCAN_ROWS), ({ size }) => size);
    start += batch.length;
    yield await withPayloads(sql, batch);
  }
}

/** Every matching event with its payload, in batches bounded by rows and size. */
export async function* scanEvents(
  sql: Reader,
  filter: EventFilter,
  bounds: Omit<Range, 'limit'>,
): AsyncGenerator<StoredEvent[]> {
  const range = { ...bounds, limit: SCAN_ROWS };
  for (;;) {
    const page = await readEvents(sql, filter, range);
    const last = page[SCAN_ROWS - 1];
    yield* inBatches(sql, page);
    if (!last) return;
    range[range.order === 'ASC' ? 'above' : 'below'] = last.id;
  }
}
