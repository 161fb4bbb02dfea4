import { expect, test, vi } from 'vitest';
import { SWEEPS } from '../../src/store/tables/retention.js';
import { startReceiver } from '../fakes/receiver.js';
import { askToForget, erased, placesInBackup } from '../support/erasure.js';
import { by, startShop } from './support.js';

test('a preview counts what the replay then does, and the first decision stays in the log', async () => {
  const shop = await startShop({ name: 'crm' });
  await shop.receive([by('ann'), by('ci[bot]')]);
  await shop.setFilters({ exclude: [] });
  const log = await shop.activity();

  const preview = await shop.replay({ sourceId: 'shop', preview: true });
  expect(preview).toMatchObject({ events: 2, allowed: 2, newlyAllowed: 1, deliveries: 1, alreadyDelivered: 1 });
  expect([await shop.activity(), await shop.recipients(2)]).toEqual([log, []]);

  expect(await shop.replay({ sourceId: 'shop' })).toEqual(preview);
  expect([await shop.recipients(1), await shop.recipients(2)]).toEqual([['crm'], ['crm']]);
  expect((await shop.query('{ event(id: 2) { activity { type replay detail } } }')).activity).toEqual([
    { type: 'EVENT_PRE_FILTERED', replay: false, detail: expect.stringContaining('[bot]') },
    { type: 'EVENT_ALLOWED', replay: true, detail: 'Replayed by admin.' },
  ]);
  expect(await shop.replay({ eventIds: ['2'], redeliver: true })).toMatchObject({ deliveries: 1 });
  expect(await shop.recipients(2)).toEqual(['crm', 'crm']);
});

test('replays that race make each delivery once', async () => {
  const shop = await startShop();
  await shop.receive(Array.from({ length: 1500 }, () => by('ann')));
  await shop.addIntegration({ name: 'crm' });
  const results = await Promise.all([1, 2, 3].map(() => shop.replay({ sourceId: 'shop' })));
  expect(results.map(({ deliveries, alreadyDelivered }) => deliveries + alreadyDelivered)).toEqual([1500, 1500, 1500]);
  expect(results.reduce((sum, { deliveries }) => sum + deliveries, 0)).toBe(1500);
  expect(await shop.query('{ integration(id: "crm") { backlog { pending } } }')).toEqual({
    backlog: { pending: 1500 },
  });
});

/** Stops each replay between judging and recording, until its start is called. */
function holdReplays({ app: { store } }) {
  const run = store.writes.run.bind(store.writes);
  const starts: (() => void)[] = [];
  const held = vi.spyOn(store.writes, 'run').mockImplementation((work, size) => {
    if (!new Error().stack?.includes('replay.ts')) return run(work, size);
    return new Promise((resolve) => starts.push(() => resolve(run(work, size))));
  });
  return { starts, restore: () => held.mockRestore() };
}

test('replays of blocked events that overlap let each through once, even with redeliver', async () => {
  const shop = await startShop({ name: 'crm' });
  await shop.receive([by('ci[bot]')]);
  await shop.setFilters({ exclude: [] });
  const { starts, restore } = holdReplays(shop);
  const replays = Promise.all([1, 2].map(() => shop.replay({ sourceId: 'shop', onlyBlocked: true, redeliver: true })));
  await expect.poll(() => starts).toHaveLength(2);
  restore();
  for (const start of starts) start();

  expect((await replays).map(({ newlyAllowed }) => Number(newlyAllowed)).sort((a, b) => a - b)).toEqual([0, 1]);
  expect(await shop.activity({ types: ['EVENT_ALLOWED'] })).toHaveLength(1);
  expect(await shop.recipients(1)).toEqual(['crm']);
});

test.each([
  ['before', 0],
  ['after', 1],
])('pruning just %s a replay is recorded leaves no verdict without its event', async (order, events) => {
  const shop = await startShop();
  await shop.receive([by('ci[bot]')]);
  const { writes, sql } = shop.app.store;
  const horizon = { activity: writes.state.lastActivity } as never;
  const sweep = SWEEPS[0]!;
  const prune = () => writes.run(async (tx) => sweep.remove(tx, await sweep.expired(tx.sql, [1], horizon)));
  const { starts, restore } = holdReplays(shop);
  const replay = shop.replay({ eventIds: ['1'] });
  await expect.poll(() => starts).toHaveLength(1);
  restore();
  const jobs = order === 'before' ? [prune, starts[0]!] : [starts[0]!, prune];
  await Promise.all(jobs.map(async (job) => job()));

  expect(await replay).toMatchObject({ events, userErrors: [] });
  expect(await shop.events()).toHaveLength(events);
  expect(await sql.all('SELECT id FROM "Activity"')).toHaveLength(2 * events);
});

test('what is erased while a replay has it in hand is neither stored again nor sent', async () => {
  const [shop, receiver] = await Promise.all([startShop(), startReceiver()]);
  // As long as the mark that takes its place, so that the event's size does not give the change away.
  const id = 'user-471';
  await shop.receive([by('ann'), by('bob', { userId: id }), by('cy', { userId: 'cy', invited: id })]);
  const destination = { type: 'webhook', url: receiver.url };
  await shop.addIntegration({ name: 'plain', destination });
  await shop.addIntegration({ name: 'changed', destination, steps: [{ set: { n: 1 } }] });
  await shop.replay({ eventIds: ['1'] });
  const { starts, restore } = holdReplays(shop);
  const replay = shop.replay({ sourceId: 'shop' });
  await expect.poll(() => starts).toHaveLength(1);
  restore();
  expect(await erased(shop, await askToForget(shop, id))).toMatchObject({ events: 1, mentions: 1 });
  starts[0]!();

  expect(await replay).toMatchObject({ events: 2, deliveries: 2, alreadyDelivered: 2, undecided: 0 });
  await expect.poll(() => receiver.requests).toHaveLength(4);
  expect(receiver.requests.flatMap(({ json }) => json.invited ?? [])).toEqual(['[erased]', '[erased]']);
  expect(await placesInBackup(shop, [id])).toEqual([]);
});

test('an event that a burst carries is not delivered again', async () => {
  const shop = await startShop({ name: 'crm', guards: { debounce: { quiet: '1h' } } });
  await shop.receive([by('ann', { userId: 'u' }), by('ann', { userId: 'u' })]);
  expect(await shop.replay({ eventIds: ['2'] })).toMatchObject({ deliveries: 0, alreadyDelivered: 1 });
});

test('a replay can be for one integration, or for blocked events only', async () => {
  const shop = await startShop();
  await shop.receive([by('ann'), by('ci[bot]')]);
  for (const name of ['crm', 'chat']) await shop.addIntegration({ name });
  await shop.replay({ eventIds: ['1'], integrationId: 'chat' });
  expect(await shop.recipients(1)).toEqual(['chat']);
  const { explanation } = await shop.query('{ event(id: 1) { explanation { integration(id: "crm") { droppedBy } } } }');
  expect(explanation.integration.droppedBy).toBe('NOT_REPLAYED');

  await shop.setFilters({ exclude: [] });
  expect(await shop.replay({ sourceId: 'shop', onlyBlocked: true })).toMatchObject({ events: 1 });
  expect([await shop.recipients(1), await shop.recipients(2)]).toEqual([['chat'], ['chat', 'crm']]);
});

test('an event that awaits its first decision is left to the worker', async () => {
  const shop = await startShop({ name: 'crm' });
  const stalled = vi.spyOn(shop.app.leases, 'active').mockReturnValue([]);
  await shop.send('shop', by('ann'));
  expect(await shop.replay({ eventIds: ['1'] })).toMatchObject({ events: 0, undecided: 1 });
  expect(await shop.query('{ event(id: 1) { explanation { allowed } } }')).toEqual({ explanation: null });
  stalled.mockRestore();
  await shop.receive([by('bob')]);
  expect(await shop.recipients(1)).toEqual(['crm']);
});

test('an event whose decision failed is tried again', async () => {
  const shop = await startShop({ name: 'crm' });
  const fault = vi.spyOn(shop.app.catalog.index, 'integrationsFor').mockImplementation(() => {
    throw new Error('a fault');
  });
  await shop.receive([by('ann')]);
  fault.mockRestore();
  const { explanation } = await shop.query(
    '{ event(id: 1) { explanation { integration(id: "crm") { droppedBy reason } } } }',
  );
  expect(explanation.integration).toEqual({ droppedBy: 'DECISION_FAILED', reason: 'Deciding it failed: a fault' });
  expect(await shop.replay({ sourceId: 'shop', onlyBlocked: true })).toMatchObject({ newlyAllowed: 1, deliveries: 1 });
});

test('bad input replays nothing, and a read key may not replay', async () => {
  const shop = await startShop();
  await shop.receive([by('ann')]);
  const problems = async (input) => (await shop.replay(input)).userErrors;
  expect(await problems({ eventIds: ['1', '9'] })).toEqual([
    { message: 'There is no event 9.', path: ['eventIds', '1'] },
  ]);
  expect(await problems({})).toHaveLength(1);
  expect(await problems({ eventIds: ['1'], sourceId: 'shop' })).toHaveLength(1);
  const reader = shop.as((await shop.createKey('READ')).token);
  const { errors } = await reader.request('mutation { replayEvents(input: { sourceId: "shop" }) { events } }');
  expect(errors[0].extensions.code).toBe('FORBIDDEN');
  await shop.succeed('deleteEventSource', 'EventSourceIdInput', { sourceId: 'shop' });
  expect(await problems({ eventIds: ['1'] })).toMatchObject([{ message: 'The source of event 1 has been deleted.' }]);
  expect(await shop.activity()).toHaveLength(1);
});
