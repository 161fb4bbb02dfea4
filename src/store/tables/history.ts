// Reads in bulk for backtests and replays, where the cost of each column of each row is most of the work.
import { DECISION_TYPES } from '../../model/activity.js';
import { REPLANNED, type Reader } from '../database.js';
import { pageOfAny, Where } from '../select.js';
import { typeCode } from './activity.js';
import { IS_ERASED } from './personalData.js';

export interface HistoryRow {
  id: number;
  eventType?: string;
  /** Null when it was too large to be read with the others. */
  payload?: string | null;
  sourceId?: number;
  issueRef?: string | null;
  attributes?: string | null;
  receivedAt?: number;
  backfill?: number;
}

export type HistoryColumn = Exclude<keyof HistoryRow, 'id'>;

export interface HistoryQuery {
  sourceIds: readonly number[];
  columns: readonly HistoryColumn[];
  withBackfill: boolean;
}

/** A page aims at the first of these sizes, which is read in about a millisecond, and cannot pass the second. */
const USUAL_SIZE = 1024 * 1024;
const LARGEST_SIZE = 16 * 1024 * 1024;
const MOST_ROWS = 1000;
/** SQLite joins at most 500 queries in a union. */
const MOST_MERGED = 50;
const SELECT_IDS = `SELECT id FROM "Event" ${REPLANNED}`;
const PAYLOAD = 'CASE WHEN size <= ? THEN payload END AS payload';

/** The events of these sources between two ids, oldest first, less those that are erased. */
export async function* scanHistory(
  sql: Reader,
  { sourceIds, columns, withBackfill }: HistoryQuery,
  { above, below }: { above: number; below: number },
): AsyncGenerator<HistoryRow[]> {
  const others = columns.map((name) => (name === 'payload' ? PAYLOAD : `"${name}"`));
  // The sign marks those to leave out. A condition would let one page pass over any number of rows.
  const marked = `CASE WHEN ${IS_ERASED} ${withBackfill ? '' : 'OR backfill = 1'} THEN -id ELSE id END AS id`;
  const select = `SELECT ${[marked, ...others].join(', ')} FROM "Event" AS e`;

  async function page(after: number, limit: number): Promise<HistoryRow[]> {
    const largest = columns.includes('payload') ? [Math.floor(LARGEST_SIZE / limit)] : [];
    if (sourceIds.length === 1) {
      const statement = `${select} ${REPLANNED} WHERE "sourceId" = ? AND id > ? AND id < ? ORDER BY e.id LIMIT ?`;
      return sql.all(statement, ...largest, sourceIds[0] ?? 0, after, below, limit);
    }
    const ids: number[] = [];
    const where = new Where().and('id > ?', after).and('id < ?', below);
    for (let start = 0; start < sourceIds.length; start += MOST_MERGED) {
      const values = sourceIds.slice(start, start + MOST_MERGED);
      const query = { select: SELECT_IDS, where, column: '"sourceId"', values, orderBy: 'id' };
      for (const { id } of await pageOfAny<{ id: number }>(sql, query, { order: 'ASC', limit })) ids.push(id);
    }
    const first = ids.sort((one, other) => one - other).slice(0, limit);
    return sql.all(`${select} WHERE id IN (?*) ORDER BY e.id`, ...largest, first);
  }

  let limit = 16;
  for (let rows = await page(above, limit); rows.length > 0;) {
    let size = 0;
    for (const { payload = '' } of rows) size += payload?.length ?? LARGEST_SIZE / limit;
    limit = Math.min(Math.ceil((USUAL_SIZE * rows.length) / size), MOST_ROWS);
    // Asked for early, a page comes from PostgreSQL in a few large reads, and neither side keeps waking the other.
    const next = page(Math.abs(rows.at(-1)!.id), limit);
    // Its failure is thrown below, unless the caller stops first.
    next.catch(() => {});
    const kept = rows.filter(({ id }) => id > 0);
    if (kept.length > 0) yield kept;
    rows = await next;
  }
}

/** Whether each event's latest decision allowed it. An event that has none yet is left out. */
export async function latestAllowed(sql: Reader, eventIds: readonly number[]): Promise<Map<number, boolean>> {
  if (eventIds.length === 0) return new Map();
  const rows = await sql.all<{ id: number; allowed: number }>(
    `SELECT "eventId" AS id, CASE WHEN max(id) = max(id) FILTER (WHERE type = ?) THEN 1 ELSE 0 END AS allowed
     FROM "Activity" WHERE "eventId" IN (?*) AND type IN (?*) GROUP BY "eventId"`,
    typeCode('EVENT_ALLOWED'),
    eventIds,
    DECISION_TYPES.map(typeCode),
  );
  return new Map(rows.map(({ id, allowed }) => [id, allowed === 1]));
}
