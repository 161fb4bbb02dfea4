// Requests to forget a person.
import type { Erasure, ErasureCounts } from '../../model/erasure.js';
import type { Bulk, Reader, Writer } from '../database.js';

const SAVE: Bulk<Erasure> = {
  table: 'Erasure',
  key: ['id'],
  columns: {
    id: 'int',
    author: 'text',
    requestedAt: 'float',
    finishedAt: 'float',
    counts: ['text', ({ counts }) => JSON.stringify(counts)],
    progress: 'text',
  },
};

export function saveErasure(sql: Writer, erasure: Erasure): Promise<void> {
  return sql.insert(SAVE, [erasure]);
}

async function select(sql: Reader, rest: string, ...parameters: number[]): Promise<Erasure[]> {
  const rows = await sql.all<Omit<Erasure, 'counts'> & { counts: string }>(
    `SELECT * FROM "Erasure" ${rest}`,
    ...parameters,
  );
  return rows.map((row) => ({ ...row, counts: JSON.parse(row.counts) as ErasureCounts }));
}

export function latestErasures(sql: Reader, limit: number): Promise<Erasure[]> {
  return select(sql, 'ORDER BY id DESC LIMIT ?', limit);
}

export async function findErasure(sql: Reader, id: number): Promise<Erasure | undefined> {
  return (await select(sql, 'WHERE id = CAST(? AS BIGINT)', id))[0];
}

export async function nextErasure(sql: Reader): Promise<Erasure | undefined> {
  return (await select(sql, 'WHERE "finishedAt" IS NULL ORDER BY id LIMIT 1'))[0];
}

/** They finish in order, so the two are the same unless one is under way. Null: there is none. */
export async function lastErasureIds(sql: Reader): Promise<Record<'requested' | 'finished', number | null>> {
  const [row] = await sql.all<Record<'requested' | 'finished', number | null>>(
    `SELECT (SELECT max(id) FROM "Erasure") AS requested,
       (SELECT max(id) FROM "Erasure" WHERE "finishedAt" IS NOT NULL) AS finished`,
  );
  return row!;
}
