// What decided events still owe integrations whose steps are slow.
import { REPLANNED, type Bulk, type Reader, type Writer } from '../database.js';
import { SHARDS } from './state.js';

export interface Deferral {
  eventId: number;
  integrationId: number;
  /** A guard's signal as JSON. Empty: the steps have yet to run. */
  signal: string;
  sourceId: number;
  configVersion: number;
  decidedAt: number;
}

const INSERT: Bulk<Deferral> = {
  table: 'Deferral',
  columns: {
    eventId: 'int',
    integrationId: 'int',
    signal: 'text',
    sourceId: 'int',
    configVersion: 'int',
    decidedAt: 'float',
  },
};

export function insertDeferrals(sql: Writer, deferrals: readonly Deferral[]): Promise<void> {
  return sql.insert(INSERT, deferrals);
}

/** An integration's first, of the sources in these shards. An event's signals come before its steps. */
export function nextDeferrals(
  sql: Reader,
  integrationId: number,
  shards: readonly number[],
  limit: number,
): Promise<Deferral[]> {
  const where = `"integrationId" = ? AND "sourceId" % ${SHARDS} IN (?*)`;
  return sql.all(
    `SELECT * FROM "Deferral" ${REPLANNED} WHERE ${where} ORDER BY "eventId", signal DESC LIMIT ?`,
    integrationId,
    shards,
    limit,
  );
}

/** Returns whether it was still there. */
export async function removeDeferral(sql: Writer, { eventId, integrationId, signal }: Deferral): Promise<boolean> {
  const statement = 'DELETE FROM "Deferral" WHERE "eventId" = ? AND "integrationId" = ? AND signal = ?';
  return (await sql.run(statement, eventId, integrationId, signal)) > 0;
}

/** The steps that have yet to run on these events. */
export function stepsDeferredFor(sql: Reader, eventIds: readonly number[]): Promise<Deferral[]> {
  return sql.all(`SELECT * FROM "Deferral" WHERE "eventId" IN (?*) AND signal = ''`, eventIds);
}

/** How many events wait for each integration's steps. One that waits only for signals has 0. */
export async function countDeferred(sql: Reader): Promise<Map<number, number>> {
  const rows = await sql.all<{ id: number; n: number }>(
    `SELECT "integrationId" AS id, count(*) FILTER (WHERE signal = '') AS n FROM "Deferral" GROUP BY 1`,
  );
  return new Map(rows.map(({ id, n }) => [id, n]));
}

/** The same for one integration. */
export async function countDeferredFor(sql: Reader, integrationId: number): Promise<number> {
  const statement = `SELECT count(*) AS n FROM "Deferral" WHERE "integrationId" = ? AND signal = ''`;
  const [row] = await sql.all<{ n: number }>(statement, integrationId);
  return row?.n ?? 0;
}
