import { expect, test } from 'vitest';
import { scopedDigest } from '../../src/model/digest.js';
import { DAY } from '../../src/model/duration.js';
import { Pruner } from '../../src/pipeline/upkeep/prune.js';
import { catchUpTallies } from '../../src/pipeline/upkeep/tally.js';
import { startSluice } from '../support/server.js';

async function withShop(input?) {
  const sluice = await startSluice();
  await sluice.createSource('shop', 'HTTP', input);
  return sluice;
}

const write = ({ app }, statement, ...values) => app.store.writes.run(({ sql }) => sql.run(statement, ...values));
const types = async (sluice) => (await sluice.events()).map(({ eventType }) => eventType);

test.each([
  ['an id alone', (event) => ({ event, messageId: 'm1' })],
  ['a user as well', (event) => ({ event, messageId: 'm1', userId: 'u1' })],
  ['a type that Segment has too', (status) => ({ type: 'group', messageId: 'm1', status })],
  ['a list around it', (event) => ({ batch: [{ event, messageId: 'm1', userId: 'u1' }] })],
])('the reports on one message are separate events, and only an equal one is a duplicate: %s', async (_, report) => {
  const sluice = await withShop();
  const accepted: number[] = [];
  for (const step of ['delivered', 'opened', 'bounced', 'opened'])
    accepted.push((await sluice.send('shop', report(step))).accepted);
  expect(accepted).toEqual([1, 1, 1, 0]);
});

test.each(['', '/v1/track'])('a Segment call to "%s" is known by its messageId when a retry differs', async (path) => {
  const sluice = await withShop();
  const call = (sentAt) => ({ type: 'track', event: 'Purchase', userId: 'u1', messageId: 'm1', sentAt });
  expect(await sluice.send(`shop${path}`, call('2026-01-01T00:00:00Z'))).toMatchObject({ accepted: 1 });
  expect(await sluice.send(`shop${path}`, call('2026-01-01T00:00:09Z'))).toMatchObject({ duplicates: 1 });
});

test.each([
  ['as it came', {}],
  ['enriched', { enrich: [{ set: { region: 'eu' } }] }],
])('a guessed id that 0.1.0 stored by itself stops a repeat and no other event: %s', async (_, input) => {
  const before = await withShop(input);
  await before.send('shop', { event: 'delivered', messageId: 'm1' });
  const { id } = before.app.catalog.sources.named('shop')!;
  await write(before, 'UPDATE "EventKey" SET key = ?', scopedDigest(id, 'event\nmessage:"m1"'));
  await write(before, 'UPDATE "Resource" SET "hasBareIds" = 1');
  const sluice = await before.restart();
  for (const event of ['delivered', 'opened', 'delivered']) await sluice.send('shop', { event, messageId: 'm1' });
  expect(await types(sluice)).toEqual(['delivered', 'opened']);
});

test('an Idempotency-Key that comes with other content is refused by name, and nothing is stored', async () => {
  const sluice = await withShop();
  const key = { 'idempotency-key': 'order-7' };
  expect(await sluice.send('shop', { event: 'paid' }, key)).toMatchObject({ accepted: 1 });
  expect(await sluice.send('shop', { event: 'refunded', messageId: 'r' }, key)).toMatchObject({
    status: 422,
    error: expect.stringContaining('"order-7"'),
  });
  expect(await sluice.send('shop', { event: 'paid' }, key)).toEqual({ status: 202, accepted: 0, duplicates: 1 });
  expect(await sluice.send('shop', { event: 'refunded', messageId: 'r' })).toMatchObject({ accepted: 1 });
});

test('a binary CloudEvent with another id is other content, and one of two racing requests wins the key', async () => {
  const sluice = await withShop();
  const headers = { 'idempotency-key': 'k', 'ce-specversion': '1.0', 'ce-type': 't', 'ce-source': '/s' };
  const answers = await Promise.all(['1', '2'].map((id) => sluice.send('shop', {}, { ...headers, 'ce-id': id })));
  expect(answers.map(({ status }) => status)).toEqual(expect.arrayContaining([202, 422]));
  expect(await sluice.events()).toHaveLength(1);
});

test('an Idempotency-Key that 0.1.0 stored without its content still stops a repeat', async () => {
  const sluice = await withShop();
  await sluice.send('shop', {}, { 'idempotency-key': 'k' });
  await write(sluice, 'UPDATE "EventKey" SET content = NULL');
  expect(await sluice.send('shop', {}, { 'idempotency-key': 'k' })).toMatchObject({ status: 202, duplicates: 1 });
});

test('an id and an Idempotency-Key last as long as an event that is still owed, and no longer', async () => {
  const sluice = await startSluice();
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http', configuration: { idPointer: '/id' } }],
    integrations: [{ name: 'worker', sources: ['shop'], filters: { eventType: 'owed' } }],
  });
  const [settled, owed] = [
    { id: 1, event: 'settled' },
    { id: 2, event: 'owed' },
  ];
  const request = [[{ event: 'settled' }, { event: 'owed' }], { 'idempotency-key': 'k' }] as const;
  await sluice.send('shop', [settled, owed]);
  await sluice.send('shop', ...request);
  await expect.poll(() => sluice.deliveries()).toHaveLength(2);
  await catchUpTallies(sluice.app);
  for (const [table, column] of Object.entries({ Event: 'receivedAt', EventKey: 'receivedAt', Activity: 'at' }))
    await write(sluice, `UPDATE "${table}" SET "${column}" = "${column}" - ${2 * DAY}`);
  const pruner = new Pruner(sluice.app, DAY);
  while (await pruner.step(sluice.app.leases.covering(0)!));

  expect(await types(sluice)).toEqual(['owed', 'owed']);
  expect(await sluice.send('shop', owed)).toMatchObject({ accepted: 0 });
  expect(await sluice.send('shop', ...request)).toMatchObject({ accepted: 0 });
  expect(await sluice.send('shop', settled)).toMatchObject({ accepted: 1 });
});
