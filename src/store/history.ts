// Reads events in bulk for backtests, where the cost of each column of each row is most of the work.
import type { Reader } from './database.js';
import { pageOfAny, Where } from './select.js';

export interface HistoryRow {
  id: number;
  eventType: string;
  /** Null when it was too large to be read with the others. */
  payload: string | null;
  sourceId?: number;
  issueRef?: string | null;
  attributes?: string | null;
  receivedAt?: number;
  backfill?: number;
}

export type HistoryColumn = Exclude<keyof HistoryRow, 'id' | 'eventType' | 'payload'>;

/** A page aims at the first of these sizes, which is read in about a millisecond, and cannot pass the second. */
const USUAL_SIZE = 256 * 1024;
const LARGEST_SIZE = 16 * 1024 * 1024;
const MOST_ROWS = 1000;
/** SQLite joins at most 500 queries in a union. */
const MOST_MERGED = 50;

/** The events of these sources between two ids, oldest first. One query gives a page with its payloads. */
export async function* scanHistory(
  sql: Reader,
  sourceIds: readonly number[],
  { above, below }: { above: number; below: number },
  columns: readonly HistoryColumn[],
): AsyncGenerator<HistoryRow[]> {
  const others = columns.map((name) => `, "${name}"`).join('');
  const select = `SELECT id, "eventType", CASE WHEN size <= ? THEN payload END AS payload${others} FROM "Event"`;

  async function page(after: number, limit: number): Promise<HistoryRow[]> {
    const largest = Math.floor(LARGEST_SIZE / limit);
    if (sourceIds.length === 1) {
      const statement = `${select} WHERE "sourceId" = ? AND id > ? AND id < ? ORDER BY id LIMIT ?`;
      return sql.all(statement, largest, sourceIds[0] ?? 0, after, below, limit);
    }
    const ids: number[] = [];
    const where = new Where().and('id > ?', after).and('id < ?', below);
    for (let start = 0; start < sourceIds.length; start += MOST_MERGED) {
      const values = sourceIds.slice(start, start + MOST_MERGED);
      const query = { select: 'SELECT id FROM "Event"', where, column: '"sourceId"', values, orderBy: 'id' };
      for (const { id } of await pageOfAny<{ id: number }>(sql, query, { order: 'ASC', limit })) ids.push(id);
    }
    const first = ids.sort((one, other) => one - other).slice(0, limit);
    return sql.all(`${select} WHERE id IN (?*) ORDER BY id`, largest, first);
  }

  for (let after = above, limit = 16; ;) {
    const rows = await page(after, limit);
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    const size = rows.reduce((sum, { payload }) => sum + (payload?.length ?? LARGEST_SIZE / limit), 0);
    limit = Math.min(Math.ceil((USUAL_SIZE * rows.length) / size), MOST_ROWS);
    after = last.id;
  }
}
