import type { Parameter, Reader } from './database.js';

/** The conditions of a WHERE clause, gathered one by one. */
export class Where {
  readonly #conditions: string[] = [];
  readonly parameters: Parameter[] = [];

  /** Adds a condition with its parameters, unless the first is null or undefined. */
  and(condition: string, parameter: Parameter | undefined, ...more: Parameter[]): this {
    if (parameter === undefined || parameter === null) return this;
    this.#conditions.push(condition);
    this.parameters.push(parameter, ...more);
    return this;
  }

  get text(): string {
    return this.#conditions.join(' AND ') || 'TRUE';
  }
}

/** A page of rows in the order of their number. Both bounds are exclusive. */
export interface Range {
  above?: number | null;
  below?: number | null;
  order: 'ASC' | 'DESC';
  limit: number;
}

/**
 * A page of the rows that have any of `values` in a column. An index is in order only within one value, so each is
 * read by itself and the results are merged: a rare value then costs no scan past the common ones.
 */
export async function pageOfAny<Row>(
  sql: Reader,
  query: { select: string; where: Where; column: string; values: readonly (string | number)[]; orderBy: string },
  { order, limit }: Range,
): Promise<Row[]> {
  const { select, where, column, orderBy } = query;
  const values = [...new Set(query.values)];
  if (values.length === 0) return [];
  const page = `ORDER BY ${orderBy} ${order} LIMIT ?`;
  const parts = values.map(
    (_, n) => `SELECT * FROM (${select} WHERE ${column} = ? AND ${where.text} ${page}) AS p${n}`,
  );
  const parameters = values.flatMap((value) => [value, ...where.parameters, limit]);
  return sql.all<Row>(`${parts.join(' UNION ALL ')} ${page}`, ...parameters, limit);
}

const TIME_COLUMNS = { Event: 'receivedAt', Activity: 'at' } as const;

type NumberedTable = keyof typeof TIME_COLUMNS;

/** The first stored id that is at least this one. Pruning and restores leave gaps that are too long to step through. */
export async function firstIdFrom(sql: Reader, table: NumberedTable, id: number): Promise<number | undefined> {
  return (await sql.all<{ id: number }>(`SELECT id FROM "${table}" WHERE id >= ? ORDER BY id LIMIT 1`, id))[0]?.id;
}

/**
 * The id that divides rows stored before `time` (up to it) from the rest. Ids and times rise together, so a binary
 * search does the work of an index that every insert would have to pay for. Commits of different replicas that overlap
 * can be out of step by their length, and the result then errs by as much.
 */
export async function lastIdBefore(
  sql: Reader,
  table: NumberedTable,
  time: number,
  atMost = Number.MAX_SAFE_INTEGER,
): Promise<number> {
  const [last] = await sql.all<{ id: number | null }>(`SELECT max(id) AS id FROM "${table}" WHERE id <= ?`, atMost);
  const next = `SELECT id, "${TIME_COLUMNS[table]}" AS at FROM "${table}" WHERE id >= ? ORDER BY id LIMIT 1`;
  let low = 0;
  let high = last?.id ?? 0;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const [row] = await sql.all<{ id: number; at: number }>(next, middle);
    if (row && row.at < time) low = row.id;
    else high = middle - 1;
  }
  return low;
}

/** Epoch milliseconds: from `since`, and before `until`. */
export interface Period {
  since?: number | null;
  until?: number | null;
}

/** The exclusive id bounds of a period. */
export async function idsInPeriod(
  sql: Reader,
  table: NumberedTable,
  { since, until }: Period,
): Promise<{ above: number; below: number }> {
  return {
    above: since == null ? 0 : await lastIdBefore(sql, table, since),
    below: until == null ? Number.MAX_SAFE_INTEGER : (await lastIdBefore(sql, table, until)) + 1,
  };
}
