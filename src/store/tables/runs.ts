import type { Run } from '../../model/delivery.js';
import { REPLANNED, type Bulk, type Reader, type Writer } from '../database.js';

const SAVE: Bulk<Run> = {
  table: 'Run',
  key: ['deliveryId', 'attempt'],
  columns: {
    deliveryId: 'int',
    attempt: 'int',
    status: 'text',
    startedAt: 'float',
    endedAt: 'float',
    cost: 'int',
    url: 'text',
    summary: 'text',
  },
};

/** A late report replaces what was stored when the run's time ran out. */
export function saveRuns(sql: Writer, runs: readonly Run[]): Promise<void> {
  return sql.insert(SAVE, runs);
}

/** The runs that have ended, oldest first. */
export function runsOfDeliveries(sql: Reader, deliveryIds: readonly number[]): Promise<Run[]> {
  return sql.all('SELECT * FROM "Run" WHERE "deliveryId" IN (?*) ORDER BY "deliveryId", attempt', deliveryIds);
}

/** In millionths, over the runs that reported one among an integration's latest deliveries. Null when none did. */
export async function averageCost(sql: Reader, integrationId: number): Promise<number | null> {
  const [row] = await sql.all<{ cost: number | null }>(
    `SELECT CAST(ROUND(AVG(cost)) AS BIGINT) AS cost FROM "Run" ${REPLANNED} WHERE "deliveryId" IN (
       SELECT id FROM "Delivery" WHERE "integrationId" = ? AND state = 'delivered' ORDER BY position DESC LIMIT 1000)`,
    integrationId,
  );
  return row?.cost ?? null;
}
