import { expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '../../src/model/limits.js';
import { startSluice } from '../support/server.js';
import { configOf, expectStatuses, QUICK_RETRY, series } from './setUp.js';

const OFFERS =
  'subscription($id: ID!, $most: Int) { deliveries(integrationId: $id, maxUnacknowledged: $most) { id messageId attempt payload } }';

async function withPull(integration = {}) {
  const sluice = await startSluice();
  await sluice.apply(configOf({ destination: { type: 'pull' }, ...integration }));
  const { token } = await sluice.createKey('CONSUME', { integrationId: 'out' });
  return { sluice, token, consumer: sluice.as(token) };
}

const take = (client, most = 1, id = 'out') => client.subscribe(OFFERS, { id, most });
const answer = (client, verb, deliveryId, more = '') =>
  client
    .query(`mutation { ${verb}Delivery(input: { deliveryId: "${deliveryId}" ${more} }) { userErrors { message } } }`)
    .then(({ userErrors }) => userErrors);
const offered = ({ received }) => received.map(({ payload }) => payload.n);

test('what arrived while the consumer was away comes in order per issue, no more at once than it asks for', async () => {
  const { sluice, consumer } = await withPull();
  await sluice.send(
    'in',
    series(4, (n) => ({ issue: 'aabc'[n] })),
  );
  const offers = take(consumer, 2);
  await expect.poll(() => offered(offers)).toEqual([0, 2]);
  await answer(consumer, 'acknowledge', '3');
  await expect.poll(() => offered(offers)).toEqual([0, 2, 3]);
  await answer(consumer, 'acknowledge', '1');
  await expect.poll(() => offered(offers)).toEqual([0, 2, 3, 1]);
  expect(await answer(consumer, 'acknowledge', '1')).toEqual([]);
  await expectStatuses(sluice, ['DELIVERED', 'PENDING', 'DELIVERED', 'PENDING']);
});

test('deliveries that stand behind a long line on one issue are offered while that line waits', async () => {
  const { sluice, consumer } = await withPull();
  await sluice.send('in', [...series(700, () => ({ issue: 'A' })), { n: 700 }, { n: 701 }, { n: 702 }]);
  const offers = take(consumer, 2);
  for (const count of [2, 3, 4]) {
    await expect.poll(() => offered(offers)).toEqual([0, 700, 701, 702].slice(0, count));
    await answer(consumer, 'acknowledge', offers.received.at(-1).id);
  }
});

test('two consumers never get the same delivery', async () => {
  const { sluice, consumer } = await withPull();
  const both = [take(consumer, 8), take(consumer, 8)];
  await sluice.send('in', series(16));
  await expect.poll(() => both.map(({ received }) => received.length)).toEqual([8, 8]);
  expect(new Set(both.flatMap(offered)).size).toBe(16);
});

test('acknowledgements that arrive together each count once, and a bad one among them harms no other', async () => {
  const { sluice, consumer } = await withPull({ delivery: { concurrency: 40 } });
  await sluice.send('in', series(40));
  const { received } = take(consumer, 40);
  await expect.poll(() => received).toHaveLength(40);
  const ids = [...received.flatMap(({ id }) => [id, id]), '999'];
  const acknowledge =
    'mutation ($id: ID!) { acknowledgeDelivery(input: { deliveryId: $id }) { userErrors { message } } }';
  const answers = await Promise.all(ids.map((id) => consumer.query(acknowledge, { id })));
  expect(answers.flatMap(({ userErrors }) => userErrors)).toEqual([{ message: 'This key has no delivery 999.' }]);
  expect(await sluice.activity({ types: ['DELIVERY_SUCCEEDED'] })).toHaveLength(40);
  await expectStatuses(sluice, Array(40).fill('DELIVERED'));
});

test('offers of large payloads arrive whole and in order, though together they pass the limit for one response', async () => {
  const { sluice, consumer } = await withPull();
  const text = 'x'.repeat(LIMITS.responseCharacters / 8);
  for (const event of series(9)) await sluice.send('in', { ...event, text });
  const offers = take(consumer, 9);
  await expect.poll(() => offered(offers)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
  expect(offers.received.every(({ payload }) => payload.text === text)).toBe(true);
});

test('what is not acknowledged in time is offered again, each time for a run of the budget', async () => {
  const { sluice, consumer } = await withPull({
    delivery: { timeout: '600ms', retry: { attempts: 1000 } },
    guards: { budget: { limit: 3, per: '1d' } },
  });
  await sluice.send('in', series(1));
  const offers = take(consumer);
  await expectStatuses(sluice, ['HELD']);
  expect(offers.received).toEqual([1, 2, 3].map((attempt) => ({ ...offers.received[0], attempt })));
  offers.close();
  await answer(consumer, 'acknowledge', '1');
  await expectStatuses(sluice, ['DELIVERED']);
  expect((await sluice.query('{ integration(id: "out") { budget { used } } }')).budget.used).toBe(3);
});

test('an offer outlives a restart: it is not made again early, and can be extended and acknowledged', async () => {
  let { sluice, consumer, token } = await withPull();
  await sluice.send('in', series(2));
  const before = take(consumer);
  await expect.poll(() => offered(before)).toEqual([0]);

  sluice = await sluice.restart();
  consumer = sluice.as(token);
  const after = take(consumer, 5);
  await expect.poll(() => offered(after)).toEqual([1]);
  expect([await answer(consumer, 'extend', '1'), await answer(consumer, 'acknowledge', '1')]).toEqual([[], []]);
  await expectStatuses(sluice, ['DELIVERED', 'PENDING']);
});

test('a rejected delivery comes back after a wait, or fails for good', async () => {
  const { sluice, consumer } = await withPull({ delivery: { retry: QUICK_RETRY } });
  await sluice.send(
    'in',
    series(2, () => ({ issue: 'a' })),
  );
  const offers = take(consumer);
  await expect.poll(() => offered(offers)).toEqual([0]);
  await answer(consumer, 'reject', '1');
  await expect.poll(() => offered(offers)).toEqual([0, 0]);
  await answer(consumer, 'reject', '1', 'retry: false, reason: "No such repository."');
  await expect.poll(() => offered(offers)).toEqual([0, 0, 1]);
  expect(await sluice.deliveries({ statuses: ['FAILED'] })).toMatchObject([{ reason: 'No such repository.' }]);
});

test('a backlog does not get past the budget when the consumer returns', async () => {
  const { sluice, consumer } = await withPull({ guards: { budget: { limit: 2, per: '1d' } } });
  await sluice.send('in', series(5));
  const offers = take(consumer, 10);
  await expectStatuses(sluice, ['PENDING', 'PENDING', 'HELD', 'HELD', 'HELD']);
  await expect.poll(() => offered(offers)).toEqual([0, 1]);
});

test("a consume key cannot take or answer another integration's deliveries, nor one that was never offered", async () => {
  const { sluice, consumer } = await withPull();
  await sluice.apply({ integrations: [{ name: 'other', sources: ['in'] }] });
  await sluice.send('in', { n: 0 });
  const [refused, admins] = [take(consumer, 1, 'other'), take(sluice, 1, 'other')];
  await expect.poll(() => [refused.error?.[0].extensions.code, admins.received.length]).toEqual(['FORBIDDEN', 1]);
  expect(await answer(consumer, 'acknowledge', admins.received[0].id)).toMatchObject([
    { message: expect.stringContaining('no delivery') },
  ]);
  const [own] = await sluice.deliveries({ integrationId: 'out' });
  expect(await answer(consumer, 'acknowledge', own.id)).toMatchObject([
    { message: expect.stringContaining('not been offered') },
  ]);
});

test('a consumer is told when the database fails its subscription', async () => {
  const { sluice, consumer } = await withPull();
  await sluice.send('in', series(1));
  await expectStatuses(sluice, ['PENDING']);
  const failing = vi.spyOn(sluice.app.store.writes, 'submit').mockRejectedValue(new Error('The disk is full.'));
  const offers = take(consumer);
  await expect.poll(() => offers.error?.[0].extensions.code).toBe('INTERNAL_SERVER_ERROR');
  failing.mockRestore();
  const again = take(consumer);
  await expect.poll(() => offered(again)).toEqual([0]);
});

test('an offer that a slow reader has not taken in time is taken back, is no run, and goes to another consumer', async () => {
  const { sluice, consumer } = await withPull({ delivery: { timeout: '2s', retry: QUICK_RETRY } });
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const slow = sluice.app.deliveryWorkers.consume(sluice.app.catalog.integrations.named('out')!.id, 3, leaving.signal);
  await sluice.send('in', { n: 0 });
  await slow.next();
  await answer(consumer, 'acknowledge', '1');
  await sluice.send('in', { n: 1 });
  const offers = take(consumer);
  await expect.poll(() => offered(offers)).toContain(1);
  const { runs } = await sluice.query('{ delivery(id: 2) { runs { attempt } } }');
  expect(runs[0].attempt).toBe(offers.received[0].attempt);
  expect(runs[0].attempt).toBeGreaterThan(1);
});
