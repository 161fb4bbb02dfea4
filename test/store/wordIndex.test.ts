import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { searchActivity } from '../../src/actions/insight/activity.js';
import { searchEvents } from '../../src/actions/insight/search.js';
import { readSearch } from '../../src/actions/insight/searchText.js';
import { DAY } from '../../src/model/duration.js';
import { Pruner } from '../../src/pipeline/upkeep/prune.js';
import { catchUpTallies } from '../../src/pipeline/upkeep/tally.js';
import { indexWords } from '../../src/pipeline/upkeep/wordIndexer.js';
import { BLOCK, firstUnindexed } from '../../src/store/tables/words.js';
import { askToForget, erased, placesInBackup } from '../support/erasure.js';
import { startSluice } from '../support/server.js';
import { listed } from './listed.js';
import { visited } from './visited.js';

const run = ({ app }, statement) => app.store.writes.run(({ sql }) => sql.run(statement));
const stored = ({ app }) => app.store.sql.all('SELECT * FROM "Word" WHERE word >= 0 ORDER BY list, word, block');

async function index({ app }) {
  while (await indexWords(app));
}

async function rebuilt(sluice) {
  await run(sluice, 'DELETE FROM "Word"');
  await index(sluice);
  return stored(sluice);
}

/** The ids that a search finds among events, and the ids of the events whose activity it finds. */
async function search({ app }, text, sql = app.store.sql) {
  const pipeline = { ...app, store: { ...app.store, sql }, timings: { searchTime: Infinity } };
  const filter = { search: await readSearch(pipeline, text) };
  const narrowed = { ...filter, issueRef: filter.search?.ref };
  const window = { below: null, limit: 50 };
  const events = (await searchEvents(pipeline, narrowed, window)).items.map(({ id }) => id);
  expect((await searchActivity(pipeline, narrowed, window)).items.map(({ eventId }) => eventId)).toEqual(events);
  return events;
}

/** `special` gives some of the events, by id. */
async function withEvents(count, special) {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  const { writes } = sluice.app.store;
  await sluice.send(
    'shop',
    Array.from({ length: count }, (_, n) => special[n + 1] ?? { event: 'Common' }),
  );
  await expect.poll(() => writes.state.lastActivity).toBe(count);
  return sluice;
}

test('a search by reference or by a rare word reads a few blocks, whatever the history', async () => {
  const sluice = await startSluice();
  const last = 12 * BLOCK + 100;
  // No source has these events, so nothing decides them again.
  await sluice.app.store.writes.run(async ({ sql, state }) => {
    await sql.run(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${last})
      INSERT INTO "Event" (id, "sourceId", "eventType", "issueRef", summary, "occurredAt", "receivedAt", hops, backfill,
        size, payload)
      SELECT n, 1, 'a', CASE WHEN n = 42 THEN 'acme/api#42' ELSE 'acme/api#420' END,
        CASE WHEN n = 7 THEN 'Common zeppelin' ELSE 'Common' END, 0, 0, 0, 0, 2, '{}' FROM numbers`);
    await sql.run('INSERT INTO "Activity" (id, type, at, "eventId", replay) SELECT id, 0, 0, id, 0 FROM "Event"');
    Object.assign(state, { lastEvent: last, lastActivity: last, talliedThrough: last });
    for (const shard of state.leases.shards) shard.decidedThrough = last;
  });
  const searches = { 'acme/api#42': [42], '#42': [42], 'common ZEPPELIN': [7], gondola: [] };
  // The first search does without the index, and has it made.
  expect(await search(sluice, 'zeppelin')).toEqual([7]);
  await expect.poll(() => firstUnindexed(sluice.app.store.sql, 'Activity')).toBe(12 * BLOCK);
  await listed(sluice);
  for (const [text, ids] of Object.entries(searches)) {
    const read = async (sql) => expect(await search(sluice, text, sql)).toEqual(ids);
    expect.soft(await visited(sluice, read), text).toBeLessThan(4 * BLOCK);
  }
});

test('the index finds what a scan finds, at the edges of its blocks and after a gap in the ids', async () => {
  const edges = [1, BLOCK - 1, BLOCK, 3 * BLOCK - 1, 3 * BLOCK];
  const special = { ...Object.fromEntries(edges.map((id) => [id, { event: 'Rare one' }])), 5: { event: 'Rare two' } };
  const sluice = await withEvents(3 * BLOCK + 1, special);
  await sluice.app.store.writes.run(async ({ state }) => void (state.lastEvent += 2 ** 40));
  await sluice.send('shop', { event: 'Rare one' });
  await expect.poll(() => sluice.app.store.writes.state.lastActivity).toBe(3 * BLOCK + 2);
  await index(sluice);
  expect(await search(sluice, 'one rare')).toEqual([2 ** 40 + 3 * BLOCK + 2, ...edges.toReversed()]);
  expect(await search(sluice, 'two')).toEqual([5]);
  expect(await search(sluice, 'two one')).toEqual([]);
});

test('erasure and retention leave the index as if it were made anew', async () => {
  const sluice = await withEvents(BLOCK + 10, {
    3: {
      type: 'page',
      name: 'Zeppelin tickets',
      userId: 'user-4711',
      messageId: 'a',
      timestamp: '2027-01-01T00:00:00Z',
    },
    4: { event: 'Gondola tickets', userId: 'bob' },
  });
  await run(sluice, `UPDATE "Activity" SET detail = 'Refused: user-4711' WHERE id = 9`);
  await index(sluice);
  const hashes = ['zeppelin', '4711'].map((word) => String(crc32(word) >>> 1));
  for (const hash of hashes) expect(await placesInBackup(sluice, [`"word":${hash}`])).toEqual(['Word']);
  expect(await search(sluice, 'zeppelin tickets')).toEqual([3]);
  await erased(sluice, await askToForget(sluice, 'user-4711'));
  const afterErasure = await stored(sluice);
  expect(
    await placesInBackup(
      sluice,
      hashes.map((hash) => `"word":${hash}`),
    ),
  ).toEqual([]);
  expect(await rebuilt(sluice)).toEqual(afterErasure);
  expect(await search(sluice, 'tickets')).toEqual([4]);

  await catchUpTallies(sluice.app);
  await run(sluice, `UPDATE "Event" SET "receivedAt" = "receivedAt" - ${2 * DAY} WHERE id < 600`);
  await run(sluice, `UPDATE "Activity" SET at = at - ${2 * DAY} WHERE id < 600`);
  const pruner = new Pruner(sluice.app, DAY);
  while (await pruner.step(sluice.app.leases.covering(0)!));
  const afterPruning = await stored(sluice);
  expect(afterPruning).toHaveLength(2);
  expect(await rebuilt(sluice)).toEqual(afterPruning);
});
