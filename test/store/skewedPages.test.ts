import { expect, test } from 'vitest';
import { REPLANNED } from '../../src/store/database.js';
import { listDeliveries, listHeldIn } from '../../src/store/tables/deliveries.js';
import { listEvents } from '../../src/store/tables/events.js';
import { scanHistory } from '../../src/store/tables/history.js';
import { provider } from '../support/database.js';
import { startSluice } from '../support/server.js';
import { visited } from './visited.js';

const NUMBERS = 'WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 10000)';

test("a quiet source's or integration's page is found without reading past a busy one's rows", async () => {
  const sluice = await startSluice();
  const { sql: reader, writes } = sluice.app.store;
  const all = { above: 0, below: Number.MAX_SAFE_INTEGER };
  const page = { order: 'DESC', limit: 20 } as const;
  const history = (sourceIds) => (sql) => scanHistory(sql, { sourceIds, columns: [], withBackfill: true }, all).next();
  const reads = {
    events: (sql) => listEvents(sql, { sourceId: 2 }, { ...all, ...page }),
    latestEvent: (sql) => listEvents(sql, { sourceId: 2 }, { order: 'DESC', limit: 1 }),
    onceBusy: (sql) => listEvents(sql, { sourceId: 6 }, { order: 'DESC', limit: 1 }),
    history: history([2]),
    mergedHistory: history([2, 3]),
    deliveries: (sql) => listDeliveries(sql, { integrationId: 5, states: ['held'] }, page),
    line: (sql) => listHeldIn(sql, 5, 'budget', 1),
  };
  // Planned first while the tables are empty.
  for (const read of Object.values(reads)) await visited(sluice, read);
  // No source or integration has these, so nothing works on them.
  await writes.run(async ({ sql }) => {
    await sql.run(`${NUMBERS} INSERT INTO "Event" (id, "sourceId", "eventType", summary, "occurredAt", "receivedAt",
        hops, backfill, size, payload)
      SELECT n, CASE WHEN n < 4000 THEN 6 ELSE 1 END, 'a', '', 0, 0, 0, 0, 2, '{}' FROM numbers`);
    await sql.run(`${NUMBERS} INSERT INTO "Delivery" (id, position, "integrationId", "sourceId", "eventId", state,
        "heldIn", form, "createdAt", "queuedAt", "dueAt", attempts, failures)
      SELECT n, n, 4, 1, n, 'held', 'budget', 'plain', 0, 0, 0, 0, 0 FROM numbers`);
  });
  for (const statistics of ['none', 'gathered']) {
    for (const [name, read] of Object.entries(reads))
      expect.soft(await visited(sluice, read), `${name}, statistics: ${statistics}`).toBeLessThan(20);
    // Only PostgreSQL gathers them unasked.
    if (provider === 'postgresql') await writes.run(({ sql }) => sql.run('ANALYZE "Event", "Delivery"'));
  }

  if (provider !== 'postgresql') return;
  // The same holds outside a write, and other statements keep their one plan.
  const modes = async (sql) => {
    const ask = `SELECT current_setting('plan_cache_mode') AS mode`;
    return [...(await sql.all(`${REPLANNED} ${ask}`)), ...(await sql.all(ask))].map(({ mode }) => mode);
  };
  for (const found of [await modes(reader), await writes.run(({ sql }) => modes(sql))])
    expect(found).toEqual(['force_custom_plan', 'force_generic_plan']);
});
