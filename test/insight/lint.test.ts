import { expect, test } from 'vitest';
import { by, startShop } from './support.js';

const WARNINGS = 'warnings { kind message path }';
const LINT = `query ($input: LintFiltersInput!) { lintFilters(input: $input) { sampled ${WARNINGS} userErrors { path } } }`;

test('saving filters warns of a path that never resolves, and saves them all the same', async () => {
  const shop = await startShop();
  await shop.receive([by('ann', { headers: { x: '1' } })]);
  const exclude = [{ type: 'PAYLOAD', pointer: '/header/x', pattern: '1' }];
  expect(await shop.setFilters({ exclude }, `${WARNINGS} eventSource { revision }`)).toMatchObject({
    eventSource: { revision: 2 },
    warnings: [{ kind: 'UNRESOLVED_PATH', path: ['exclude', '0'], message: expect.stringContaining('/headers/x') }],
  });
});

test('unsaved source filters are linted', async () => {
  const shop = await startShop();
  await shop.receive([by('ann'), by('bob')]);
  const filters = { include: [{ type: 'EVENT_TYPE', pattern: 'comment' }] };
  expect(await shop.query(LINT, { input: { sourceId: 'shop', filters } })).toMatchObject({
    sampled: 2,
    warnings: [
      { kind: 'BLOCKS_EVERYTHING' },
      { kind: 'UNSEEN_EVENT_TYPE', message: expect.stringContaining('"Comment"') },
    ],
  });
  expect((await shop.query(LINT, { input: { filters } })).userErrors).toEqual([{ path: ['sourceId'] }]);
});

test("an integration's filters are linted against the events that its sources allow", async () => {
  const shop = await startShop();
  await shop.receive([by('ann', { total: '5' }), by('ci[bot]', { total: 5 })]);
  const filters = { field: 'total', operator: 'greater_than', value: 1 };
  const wrong = { warnings: [{ kind: 'BLOCKS_EVERYTHING' }, { kind: 'WRONG_TYPE', path: ['filters'] }] };
  expect(await shop.addIntegration({ name: 'crm', filters }, WARNINGS)).toMatchObject(wrong);
  expect(await shop.editIntegration('crm', { filters: null }, WARNINGS)).toMatchObject({ warnings: [] });
  expect(await shop.query(LINT, { input: { integrationId: 'crm', changes: { filters } } })).toMatchObject({
    ...wrong,
    sampled: 1,
  });
});

test('traffic shows fields and noise, with rules that silence it', async () => {
  const shop = await startShop();
  await shop.receive([
    by('ann'),
    by('ann'),
    by('bob', { event: 'Like' }),
    ...Array.from({ length: 3 }, () => by('ci[bot]')),
  ]);
  const read = async () =>
    (
      await shop.query(`{ eventSource(id: "shop") { traffic {
        sampled fields { field types events commonValues { value count } } eventTypes { name count }
        noisiestActors(first: 1) { name count rule { type pointer pattern } } noisiestTypes { name count }
      } } }`)
    ).traffic;
  const traffic = await read();
  expect(traffic).toMatchObject({
    sampled: 6,
    eventTypes: [
      { name: 'Comment', count: 5 },
      { name: 'Like', count: 1 },
    ],
    noisiestActors: [{ name: 'ann', count: 2 }],
    noisiestTypes: [
      { name: 'Comment', count: 2 },
      { name: 'Like', count: 1 },
    ],
  });
  expect(traffic.fields.find(({ field }) => field === '/user/login')).toMatchObject({
    types: ['string'],
    events: 6,
    commonValues: [{ value: 'ci[bot]', count: 3 }, { value: 'ann' }, { value: 'bob' }],
  });
  await shop.setFilters({ exclude: [traffic.noisiestActors[0].rule] });
  expect((await read()).noisiestTypes).toEqual([
    { name: 'Comment', count: 3 },
    { name: 'Like', count: 1 },
  ]);
  expect((await read()).noisiestActors).toMatchObject([{ name: 'ci[bot]' }]);
});

test('the sample is of the latest events only', async () => {
  const shop = await startShop();
  await shop.receive([by('first', { event: 'Old' }), ...Array.from({ length: 1000 }, () => by('ann'))]);
  const { traffic } = await shop.query('{ eventSource(id: "shop") { traffic { sampled eventTypes { name } } } }');
  expect(traffic).toEqual({ sampled: 1000, eventTypes: [{ name: 'Comment' }] });
});
