import { expect, test, vi } from 'vitest';
import { undecidedEvents } from '../../src/store/tables/backlog.js';
import { shardIn, shardOf } from '../../src/store/tables/state.js';
import { ADMIN_TOKEN } from '../support/database.js';
import { startSluice } from '../support/server.js';
import { series } from './setUp.js';

/** `flood` and `quiet` are in one shard. */
const NAMES = ['flood', ...series(15).map(({ n }) => `other-${n}`), 'quiet'];
const KEY = { authorization: `Bearer ${ADMIN_TOKEN}` };

async function withSources() {
  const sluice = await startSluice();
  for (const name of NAMES) await sluice.createSource(name);
  const [flood, quiet] = ['flood', 'quiet'].map((name) => sluice.app.catalog.sources.named(name)!.id);
  expect(shardOf(flood)).toBe(shardOf(quiet));
  return { sluice, flood, quiet };
}

const decided = async ({ app }): Promise<number[]> =>
  (await app.store.sql.all('SELECT "eventId" FROM "Activity" WHERE "configVersion" IS NOT NULL ORDER BY id')).map(
    ({ eventId }) => eventId,
  );
const pauseDeciding = ({ app }) => vi.spyOn(app.leases, 'active').mockReturnValue([]);
const upTo = (count) => series(count).map(({ n }) => n + 1);

/** No event reaches the write queue until `release` is called. */
function holdEvents({ app }) {
  const { writes } = app.store;
  const submit = writes.submit.bind(writes);
  const held: unknown[] = [];
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  vi.spyOn(writes, 'submit').mockImplementation(async (write, item: any, ...rest) => {
    if (item?.batch && held.push(item)) await released;
    return submit(write, item, ...rest);
  });
  return { held, release };
}

test("only the source that floods gets 429, and another's event is stored ahead of most of its requests", async () => {
  const { sluice } = await withSources();
  const { held, release } = holdEvents(sluice);
  const large = { text: 'x'.repeat(4_000_000) };
  const flood = series(12).map(() => sluice.post('/ingest/flood', large, KEY));
  const statuses: number[] = [];
  for (const answer of flood) void answer.then(({ status }) => statuses.push(status));
  // Nine of them are half of the queue.
  await expect.poll(() => statuses).toEqual([429, 429, 429]);
  const quiet = sluice.post('/ingest/quiet', large, KEY);
  await expect.poll(() => held).toHaveLength(2);
  release();
  expect(await quiet).toMatchObject({ status: 202 });
  expect((await Promise.all(flood)).filter(({ status }) => status === 202)).toHaveLength(9);
  expect(await sluice.query('{ events(sourceId: "quiet") { nodes { id } } }')).toEqual({ nodes: [{ id: '2' }] });
});

test("a flood's requests wait unread, and count for as many events as its last one held", async () => {
  const { sluice, flood } = await withSources();
  const { held, release } = holdEvents(sluice);
  const first = sluice.post('/ingest/flood', series(10_000), KEY);
  await expect.poll(() => held).toHaveLength(1);
  const accept = vi.spyOn(sluice.app.ingest, 'acceptUnread');
  let isAnswered = false;
  const broken = sluice.post('/ingest/flood', JSON.stringify(series(10_000)).slice(0, -1), KEY);
  void broken.then(() => (isAnswered = true));
  await expect.poll(() => accept).toHaveBeenCalledOnce();
  expect(await sluice.post('/ingest/flood', series(1), KEY)).toMatchObject({ status: 429 });
  expect(isAnswered).toBe(false);
  release();
  expect([await first, await broken]).toMatchObject([{ status: 202 }, { status: 400 }]);
  expect(await sluice.post('/ingest/flood', series(1), KEY)).toMatchObject({ status: 202 });
  expect(() => sluice.app.ingest.checkRoom(flood)).not.toThrow();
});

test('a large request that follows many small events shuts out no other source', async () => {
  const { sluice, quiet } = await withSources();
  const { held, release } = holdEvents(sluice);
  const first = sluice.post('/ingest/flood', series(10_000), KEY);
  await expect.poll(() => held).toHaveLength(1);
  const accept = vi.spyOn(sluice.app.ingest, 'acceptUnread');
  const large = sluice.post('/ingest/flood', { text: 'x'.repeat(4_000_000) }, KEY);
  await expect.poll(() => accept).toHaveBeenCalledOnce();
  expect.soft(() => sluice.app.ingest.checkRoom(quiet)).not.toThrow();
  release();
  expect([await first, await large]).toMatchObject([{ status: 202 }, { status: 202 }]);
});

test("an event does not wait for another source's backlog, which is decided once and in order across a restart", async () => {
  const { sluice, flood } = await withSources();
  const { writes, sql } = sluice.app.store;
  const paused = pauseDeciding(sluice);
  await sluice.send('flood', series(6000));
  await sluice.send('quiet', series(1));
  const reached = new Promise((resolve) => {
    writes.on('commit', ({ activity }) => {
      if (activity.some(({ eventId }) => eventId === 6001)) resolve(pauseDeciding(sluice));
    });
  });
  paused.mockRestore();
  await sluice.send('quiet', series(1));
  await reached;
  const early = await decided(sluice);
  expect(early.length).toBeLessThanOrEqual(2002);
  const count = 6000 - early.filter((id) => id <= 6000).length;
  expect(await undecidedEvents(sql, writes.state, [flood])).toMatchObject({ count });

  const again = await sluice.restart();
  await expect.poll(async () => (await decided(again)).length).toBe(6002);
  expect((await decided(again)).filter((id) => id <= 6000)).toEqual(upTo(6000));
});

test('several sources with a backlog are each decided once and in their own order', async () => {
  const { sluice } = await withSources();
  await Promise.all(NAMES.slice(0, 4).map((name) => sluice.send(name, series(1500))));
  await expect.poll(async () => (await decided(sluice)).length).toBe(6000);
  const order = await decided(sluice);
  expect(order.toSorted((a, b) => Math.ceil(a / 1500) - Math.ceil(b / 1500))).toEqual(upTo(6000));
});

test('an event that 0.1.0 left half decided goes only to the integrations that it had not reached', async () => {
  const sluice = await startSluice();
  const integrations = ['a', 'b'].map((name) => ({ name, sources: ['in'] }));
  await sluice.apply({ sources: [{ name: 'in', type: 'http' }], integrations });
  const { catalog, store } = sluice.app;
  pauseDeciding(sluice);
  await sluice.send('in', series(2));
  await store.writes.run(async ({ state }) => {
    shardIn(state, shardOf(catalog.sources.named('in')!.id)).stoppedAfter = catalog.integrations.named('a')!.id;
  });

  const again = await sluice.restart();
  await expect.poll(() => decided(again)).toEqual([1, 2]);
  await again.send('in', series(1));
  const query = '{ deliveries { nodes { integration { name } event { id } } } }';
  const pairs = async () =>
    (await again.query(query)).nodes.map(({ integration, event }) => integration.name + event.id);
  await expect.poll(async () => (await pairs()).sort()).toEqual(['a2', 'a3', 'b1', 'b2', 'b3']);
});
