import { expect, test } from 'vitest';
import { catchUpTallies } from '../../src/pipeline/upkeep/tally.js';
import { listActivity } from '../../src/store/tables/activity.js';
import { listDeliveries } from '../../src/store/tables/deliveries.js';
import { listEvents } from '../../src/store/tables/events.js';
import { provider } from '../support/database.js';
import { startSluice } from '../support/server.js';
import { visited } from './visited.js';

const FIRST_PAGE = { above: 0, below: Number.MAX_SAFE_INTEGER, order: 'DESC', limit: 21 } as const;

async function send(sluice, refs: string[]) {
  await sluice.send(
    'shop',
    refs.map((ref) => ({ ref })),
  );
  const { writes } = sluice.app.store;
  await expect.poll(() => writes.state.lastActivity).toBe(writes.state.lastEvent);
}

async function withShop() {
  const sluice = await startSluice();
  await sluice.createSource('shop', 'HTTP', { configuration: { refPointer: '/ref' } });
  return sluice;
}

test("the first page of an issue's events or activity reads about a page of rows, whatever the history", async () => {
  const sluice = await withShop();
  await send(sluice, Array(1500).fill('quiet-now'));
  await send(
    sluice,
    Array.from({ length: 3000 }, (_, n) => (n % 2 ? 'busy' : `other-${n}`)),
  );
  await catchUpTallies(sluice.app);
  for (const statistics of ['none', 'gathered']) {
    for (const list of [listEvents, listActivity]) {
      for (const filter of [{ issueRef: 'busy' }, { issueRef: 'quiet-now' }, { issueRef: 'busy', sourceId: 1 }]) {
        const read = async (sql) => expect(await list(sql, filter, FIRST_PAGE)).toHaveLength(FIRST_PAGE.limit);
        const about = `${list.name} ${JSON.stringify(filter)}, statistics: ${statistics}`;
        expect.soft(await visited(sluice, read), about).toBeLessThan(10 * FIRST_PAGE.limit);
      }
    }
    // Only PostgreSQL gathers them unasked.
    if (provider === 'postgresql')
      await sluice.app.store.writes.run(({ sql }) => sql.run('ANALYZE "Event", "Activity"'));
  }
});

test.each([
  ['many issues', "WHEN n < 15000 AND n % 2 = 0 THEN 'quiet-now' WHEN n % 10 = 1 THEN 'busy' ELSE 'x' || n"],
  ['two issues', "WHEN n < 20000 THEN 'quiet-now' ELSE 'busy'"],
])("the first page of an issue's events stays short in a long history of %s", async (_, refs) => {
  const sluice = await startSluice();
  const run = (statement) => sluice.app.store.writes.run(({ sql }) => sql.run(statement));
  await run(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 40000)
    INSERT INTO "Event" (id, "sourceId", "eventType", "issueRef", summary, "occurredAt", "receivedAt", hops, backfill,
      size, payload)
    SELECT n, 1, 'a', CASE ${refs} END,
      '${'s'.repeat(100)}', 0, 0, 0, 0, 2, '{}' FROM numbers`);
  for (const statistics of ['none', 'gathered']) {
    for (const issueRef of ['busy', 'quiet-now']) {
      const read = async (sql) =>
        expect(await listEvents(sql, { issueRef }, FIRST_PAGE)).toHaveLength(FIRST_PAGE.limit);
      expect.soft(await visited(sluice, read), `${issueRef}, statistics: ${statistics}`).toBeLessThan(100);
    }
    if (provider === 'postgresql') await run('ANALYZE "Event"');
  }
});

test("an issue's activity is whole and in order at once, and when paged in either direction", async () => {
  const sluice = await withShop();
  await send(sluice, ['a', 'b', 'a', 'a']);
  await catchUpTallies(sluice.app);
  await send(sluice, ['b', 'a', 'a']);
  const ids = async (range) => (await listActivity(sluice.app.store.sql, { issueRef: 'a' }, range)).map(({ id }) => id);
  expect(await ids({ order: 'DESC', limit: 9 })).toEqual([7, 6, 4, 3, 1]);
  expect(await ids({ order: 'DESC', below: 7, limit: 2 })).toEqual([6, 4]);
  expect(await ids({ order: 'ASC', above: 1, limit: 3 })).toEqual([3, 4, 6]);
});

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
