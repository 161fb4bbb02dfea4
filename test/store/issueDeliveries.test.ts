import { expect, test } from 'vitest';
import { listDeliveries } from '../../src/store/tables/deliveries.js';
import { startSluice } from '../support/server.js';
import { visited } from './visited.js';

test("an issue's next deliveries are found without reading the rest of the backlog", async () => {
  const sluice = await startSluice();
  // No integration has these, so nothing sends them.
  await sluice.app.store.writes.run(({ sql }) =>
    sql.run(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20000)
      INSERT INTO "Delivery" (id, position, "integrationId", "sourceId", "eventId", "issueRef", state, form, "createdAt",
        "queuedAt", "dueAt", attempts, failures)
      SELECT n, n, 2, 1, n, 'issue-' || (n % 1000), 'pending', 'plain', 0, 0, 0, 0, 0 FROM numbers`),
  );
  const filter = { integrationId: 2, states: ['pending', 'running', 'cancelling'], issueRef: 'issue-7' } as const;
  const page = (sql) => listDeliveries(sql, filter, { above: 1007, below: 20_001, order: 'ASC', limit: 3 });
  expect((await page(sluice.app.store.sql)).map(({ id }) => id)).toEqual([2007, 3007, 4007]);
  expect(await visited(sluice, page)).toBeLessThan(50);
});
