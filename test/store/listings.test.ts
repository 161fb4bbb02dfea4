import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ACTIVITY_TYPES } from '../../src/model/activity.js';
import { DAY } from '../../src/model/duration.js';
import { Pruner } from '../../src/pipeline/upkeep/prune.js';
import { catchUpTallies } from '../../src/pipeline/upkeep/tally.js';
import { listActivity } from '../../src/store/tables/activity.js';
import { listEvents, listEventsOfIssues } from '../../src/store/tables/events.js';
import { issueTerm, LISTED_BLOCK, listNextBlock } from '../../src/store/tables/listings.js';
import { provider } from '../support/database.js';
import { askToForget, erased } from '../support/erasure.js';
import { startSluice } from '../support/server.js';
import { listed } from './listed.js';
import { visited } from './visited.js';

const FIRST_PAGE = { order: 'DESC', limit: 21 } as const;

const run = ({ app }, statement) => app.store.writes.run(({ sql }) => sql.run(statement));
const idsOf = (rows) => rows.map(({ id }) => id);

/** Events with the ids `first` to `last`, and an entry for each. The columns are SQL in terms of `n`, the id. */
async function addHistory(sluice, first, last, { ref, source = '1', type = '0', event = 'n' }) {
  const numbers = `WITH RECURSIVE numbers (n) AS (
    SELECT CAST(${first} AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < ${last})`;
  // No source has these events, so nothing decides them again.
  await sluice.app.store.writes.run(async ({ sql, state }) => {
    await sql.run(`${numbers} INSERT INTO "Event" (id, "sourceId", "eventType", "issueRef", summary, "occurredAt",
        "receivedAt", hops, backfill, size, payload)
      SELECT n, coalesce(${source}, 1), 'a', ${ref}, '', 0, 0, 0, 0, 2, '{}' FROM numbers`);
    await sql.run(`${numbers} INSERT INTO "Activity" (id, type, at, "sourceId", "eventId", replay)
      SELECT n, ${type}, 0, ${source}, ${event}, 0 FROM numbers`);
    Object.assign(state, { lastEvent: last, lastActivity: last, talliedThrough: last });
    for (const shard of state.leases.shards) shard.decidedThrough = last;
  });
}

test('a first page reads the newest block and one row for each other, whatever it asks for', async () => {
  const sluice = await startSluice();
  const blocks = 20;
  await addHistory(sluice, 1, blocks * LISTED_BLOCK + 100, {
    ref: "CASE WHEN n < 15000 AND n % 2 = 0 THEN 'quiet-now' WHEN n % 10 = 1 THEN 'busy' ELSE 'x' || n END",
    source: 'CASE WHEN n < 30 THEN 2 ELSE 1 END',
    type: 'CASE WHEN n = 5 THEN 2 ELSE 0 END',
  });
  await listed(sluice);
  const ofIssues = [
    [{ issueRef: 'busy' }, 21],
    [{ issueRef: 'busy', sourceId: 1 }, 21],
    [{ issueRef: 'quiet-now' }, 21],
    [{ issueRef: 'x7' }, 1],
    [{ issueRef: 'nobody' }, 0],
  ];
  const ofLog = [
    [{ types: ['EVENT_ALLOWED'] }, 21],
    [{ types: ['EVENT_FAILED', 'POLL_FAILED'] }, 1],
    [{ sourceId: 2 }, 21],
    [{ sourceId: 0 }, 0],
  ];
  for (const statistics of ['none', 'gathered']) {
    for (const list of [listEvents, listActivity]) {
      for (const [filter, length] of list === listEvents ? ofIssues : [...ofIssues, ...ofLog]) {
        const read = async (sql) => expect(await list(sql, filter, FIRST_PAGE)).toHaveLength(length);
        // An entry of an issue is read with its event.
        const most = 2 * (101 + FIRST_PAGE.limit) + 2 * blocks;
        const about = `${list.name} ${JSON.stringify(filter)}, statistics: ${statistics}`;
        expect.soft(await visited(sluice, read), about).toBeLessThan(most);
      }
    }
    // Only PostgreSQL gathers them unasked.
    if (provider === 'postgresql') await run(sluice, 'ANALYZE "Event", "Activity", "Listing"');
  }
});

test('the events of many issues are found with one reading of the newest block', async () => {
  const sluice = await startSluice();
  const last = 3 * LISTED_BLOCK + 1000;
  await addHistory(sluice, 1, last, { ref: "'x' || n % 1500", source: 'CASE WHEN n % 7 = 0 THEN 2 ELSE 1 END' });
  await listed(sluice);
  const { sql } = sluice.app.store;
  const refs = Array.from({ length: 50 }, (_, n) => `x${30 * n}`);
  for (const from of [last - 100, 2 * LISTED_BLOCK]) {
    const found = await listEventsOfIssues(sql, 1, refs, { from, below: last - 50, earlier: 200 });
    for (const issueRef of refs) {
      const alone = await listEvents(sql, { sourceId: 1, issueRef }, { below: last - 50, order: 'DESC', limit: 200 });
      expect(found.get(issueRef)).toEqual(alone);
    }
  }
  const read = (reader) => listEventsOfIssues(reader, 1, refs, { from: last, below: last, earlier: 200 });
  expect(await visited(sluice, read)).toBeLessThan(1000 + 30 * refs.length);
});

/** Two references that the listings cannot tell apart. */
function lookalikes() {
  const seen = new Map();
  for (let n = 0; ; n++) {
    const ref = `${(n * 2654435761) % 2 ** 32}`;
    const term = JSON.stringify(issueTerm(ref));
    if (seen.has(term)) return [seen.get(term), ref];
    seen.set(term, ref);
  }
}

test('any page is what a scan gives, before and after it is listed, and across a gap in the ids', async () => {
  const sluice = await startSluice();
  const { sql } = sluice.app.store;
  const [one, other] = lookalikes();
  const shape = {
    ref: `CASE WHEN n % ${LISTED_BLOCK} IN (0, ${LISTED_BLOCK - 1}) THEN 'edge' WHEN n % 2 = 0 THEN '${one}'
      WHEN n % 701 = 0 THEN '${other}' WHEN n % 3 = 0 THEN 'a %_:' || n % 5 END`,
    source: 'CASE WHEN n % 997 = 0 THEN 3 WHEN n % 13 > 0 THEN 1 + n % 2 END',
    type: 'CASE WHEN n % 499 = 0 THEN 2 ELSE n % 7 % 2 * 3 END',
    event: 'CASE WHEN n % 11 > 0 THEN n WHEN n % 2 = 0 THEN n % 100 END',
  };
  const gap = 2 ** 40;
  await addHistory(sluice, 1, 3 * LISTED_BLOCK + 500, shape);
  await addHistory(sluice, gap - 300, gap + LISTED_BLOCK + 200, shape);
  const events = await sql.all('SELECT id, "sourceId", "issueRef" FROM "Event" ORDER BY id');
  const entries = await sql.all(`SELECT a.id, a."sourceId", a.type, e."issueRef"
    FROM "Activity" AS a LEFT JOIN "Event" AS e ON e.id = a."eventId" ORDER BY a.id`);

  const maybe = (arbitrary) => fc.option(arbitrary, { freq: 2 });
  const edges = [1, 2, 3].flatMap((block) => [-1, 0, 1].map((step) => block * LISTED_BLOCK + step));
  const bound = maybe(fc.oneof(fc.constantFrom(...edges, gap, gap + LISTED_BLOCK), fc.nat(4 * LISTED_BLOCK)));
  const filters = fc.record({
    issueRef: maybe(fc.constantFrom(one, other, 'edge', 'a %_:3', 'nobody')),
    sourceId: maybe(fc.nat(3)),
    types: maybe(fc.subarray(ACTIVITY_TYPES.slice(0, 5))),
  });
  const ranges = fc.record({
    above: bound,
    below: bound,
    order: fc.constantFrom('ASC', 'DESC'),
    limit: fc.constantFrom(1, 7, 100, 1500),
  });
  const agreesWithScan = fc.asyncProperty(filters, ranges, async (filter, range) => {
    const scan = (rows) => {
      const kept = rows
        .filter(({ id }) => id > (range.above ?? 0) && id < (range.below ?? Infinity))
        .filter((row) => ['issueRef', 'sourceId'].every((name) => [null, row[name]].includes(filter[name])))
        .filter(({ type }) => type === undefined || (filter.types?.includes(ACTIVITY_TYPES[type]) ?? true));
      return idsOf(range.order === 'ASC' ? kept : kept.toReversed()).slice(0, range.limit);
    };
    expect(idsOf(await listEvents(sql, filter, range))).toEqual(scan(events));
    expect(idsOf(await listActivity(sql, filter, range))).toEqual(scan(entries));
  });
  await listed(sluice);
  await fc.assert(agreesWithScan, { seed: 1, numRuns: 250 });
  // As after an upgrade, when the server has yet to list most of the history.
  await run(sluice, 'DELETE FROM "Listing" WHERE block > 0');
  await fc.assert(agreesWithScan, { seed: 2, numRuns: 50 });
});

test('erasure and retention leave the listings as if they were made anew', async () => {
  const sluice = await startSluice();
  const { store } = sluice.app;
  const stored = () => store.sql.all('SELECT * FROM "Listing" ORDER BY list, key, block');
  const rebuilt = async () => {
    await store.writes.run(async ({ sql, state }) => {
      await sql.run('DELETE FROM "Listing"');
      for (const table of ['Event', 'Event', 'Activity', 'Activity']) await listNextBlock(sql, table, state.lastEvent);
    });
    return stored();
  };
  const traces = async (ref) => (await stored()).filter(({ entries }) => entries.includes(` ${issueTerm(ref).tag}:`));
  const count = 2 * LISTED_BLOCK + 10;
  await sluice.createSource('shop');
  await sluice.send(
    'shop',
    Array.from({ length: count }, (_, n) => ({ event: 'Paid', userId: n % 1500 === 2 ? 'ann' : 'bob' })),
  );
  await expect.poll(() => store.writes.state.lastActivity).toBe(count);
  await listed(sluice);
  expect(await traces('ann')).toHaveLength(4);

  await erased(sluice, await askToForget(sluice, 'ann'));
  expect(await traces('ann')).toEqual([]);
  expect(await stored()).toEqual(await rebuilt());

  await catchUpTallies(sluice.app);
  const firstKept = LISTED_BLOCK + 600;
  await run(sluice, `UPDATE "Event" SET "receivedAt" = "receivedAt" - ${2 * DAY} WHERE id < ${firstKept}`);
  await run(sluice, `UPDATE "Activity" SET at = at - ${2 * DAY} WHERE id < ${firstKept}`);
  const pruner = new Pruner(sluice.app, DAY);
  while (await pruner.step(sluice.app.leases.covering(0)!));
  const afterPruning = await stored();
  expect(new Set(afterPruning.map(({ block }) => block))).toEqual(new Set([1]));
  expect(await rebuilt()).toEqual(afterPruning);
  expect(idsOf(await listActivity(store.sql, { issueRef: 'bob' }, { order: 'ASC', limit: 1 }))).toEqual([firstKept]);
});
