import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';
import {
  button,
  choose,
  combobox,
  link,
  openConsole,
  panel,
  rowsOf,
  save,
  see,
  startGitHub,
  tab,
  textbox,
} from './browser.js';

const FILTERS = '{ eventSource(id: "app") { filters { include { type pattern } exclude { pointer pattern } } } }';

async function polledSource() {
  const github = await startGitHub();
  const sluice = await startSluice();
  await sluice.setSecret('token', github.token);
  const configuration = { owner: 'acme', name: 'app', baseUrl: github.baseUrl };
  await sluice.createSource('app', 'GITHUB', {
    configuration,
    secretName: 'token',
    pollInterval: 0,
    since: '2020-01-01',
  });
  await sluice.mutate('mutation { pollEventSource(input: { sourceId: "app" }) { userErrors { message } } }');
  await expect.poll(() => sluice.activity()).toHaveLength(5);
  return sluice;
}

test('rules are added, edited and deleted, tried unsaved by dry run and backtest, and saved', async () => {
  const sluice = await polledSource();
  const before = await sluice.query(FILTERS);
  const page = await openConsole(sluice, '/sources/app/filters');
  const [include, exclude] = [panel(page, 'Include Rules'), panel(page, 'Exclude Rules')];
  await button(page, 'Test Filters').click();
  await see(page, '3 allowed, 2 blocked out of 5 events');
  expect(await page.getByRole('tab').allInnerTexts()).toEqual([
    'Info',
    'Filters',
    'Poll Logs',
    'Filter Log',
    'Revisions',
  ]);

  await button(include, 'Add rule').click();
  expect(await combobox(include, 'Pointer').count()).toBe(0);
  await choose(combobox(include, 'Pattern'), 'comment-added');
  await button(include, 'Add').click();
  await button(exclude.getByRole('row', { name: '/comment/body' }), 'Delete').click();
  await button(exclude.getByRole('row', { name: '/comment/user/login' }), 'Edit').click();
  await combobox(exclude, 'Pointer').fill('/user/lo');
  await page.getByRole('option', { name: '/user/login', exact: true }).click();
  await combobox(exclude, 'Pattern').fill('an');
  await page.getByRole('option', { name: 'ann', exact: true }).click();
  await page.keyboard.press('Enter');
  await see(page, 'The rules have changed since this ran.');

  await button(page, 'Test Filters').click();
  await see(page, '2 allowed, 3 blocked out of 5 events');
  const rows = await rowsOf(panel(page, 'Dry run'));
  expect(rows.map(([result]) => result)).toEqual(['Blocked', 'Allowed', 'Allowed', 'Blocked', 'Blocked']);
  expect(rows[3]).toEqual([
    'Blocked',
    'comment-added',
    'acme/app#1',
    expect.stringContaining('ci[bot]'),
    'exclude payload /user/login matched *[bot]',
  ]);
  await button(page, 'Run backtest').click();
  await see(page, '2 newly blocked, 1 newly allowed out of 5 events');
  await see(panel(page, 'Backtest').getByRole('row', { name: 'Allowed' }), '/retest');
  expect(await sluice.query(FILTERS)).toEqual(before);

  await save(page);
  expect((await sluice.query(FILTERS)).filters).toEqual({
    include: [{ type: 'EVENT_TYPE', pattern: 'comment-added' }],
    exclude: [
      { pointer: '/user/login', pattern: '*[bot]' },
      { pointer: '/user/login', pattern: 'ann' },
    ],
  });
  await tab(page, 'Filter Log').click();
  await see(page, 'exclude payload /comment/body matched /*');
});

test('lint shows at the rule, and leaving with unsaved edits asks first', async () => {
  const page = await openConsole(await polledSource(), '/sources/app/filters');
  const exclude = panel(page, 'Exclude Rules');
  await button(exclude, 'Add rule').click();
  await choose(combobox(exclude, 'Type'), 'payload');
  await combobox(exclude, 'Pointer').fill('/user/logn');
  await combobox(exclude, 'Pattern').fill('bob');
  await page.keyboard.press('Enter');
  await see(exclude.getByRole('row', { name: '/user/logn' }).getByRole('note'), /Did you mean.*user.login/i);

  await tab(page, 'Info').click();
  await button(page, 'Keep editing').click();
  await see(exclude, '/user/logn');
  await link(page, 'Activity').click();
  await button(page, 'Leave').click();
  await page.waitForURL('**/activity');
});

test("a save does not overwrite someone else's, and keeps the edits", async () => {
  const sluice = await startSluice();
  await sluice.createSource('app', 'GITHUB');
  const page = await openConsole(sluice, '/sources/app/filters');
  await button(page, 'Delete').first().click();
  await sluice.mutate(
    'mutation { updateFilters(input: { sourceId: "app", filters: { include: [{ type: EVENT_TYPE, pattern: "pr-*" }] } }) { userErrors { message } } }',
  );
  await button(page, 'Save').click();
  await see(page.getByRole('alert'), /revision/);
  expect(await rowsOf(panel(page, 'Exclude Rules'))).toHaveLength(2);
  expect((await sluice.query(FILTERS)).filters.exclude).toHaveLength(3);
});

test("a rule whose form is open is not saved over the one that someone else's save put in its place", async () => {
  const sluice = await startSluice();
  const other = { type: 'EVENT_TYPE', pattern: 'Ping' };
  const condition = { field: 'total', operator: 'equals', value: 5 };
  await sluice.createSource('app', 'HTTP', { filters: { exclude: [{ type: 'CONDITION', condition }, other] } });
  const page = await openConsole(sluice, '/sources/app/filters');
  await button(page, 'Edit').first().click();
  await combobox(page, 'Value').fill('6');
  await sluice.mutate(
    'mutation { updateFilters(input: { sourceId: "app", filters: { exclude: [{ type: EVENT_TYPE, pattern: "Ping" }] } }) { userErrors { message } } }',
  );
  await page.waitForResponse(async (response) => (await response.text()).includes('"revision":2'));
  await button(page, 'Save').click();
  await see(page.getByRole('alert'), 'Not saved: someone else');
  await see(panel(page, 'Exclude Rules'), 'total equals 6');
  expect((await sluice.query(FILTERS)).filters.exclude).toEqual([{ pointer: null, pattern: 'Ping' }]);
  await button(page, 'Discard').click();
  expect(await rowsOf(panel(page, 'Exclude Rules'))).toHaveLength(1);
});

test('a source that takes webhooks only has no dry run, and says what to use instead', async () => {
  const sluice = await startSluice();
  await sluice.createSource('app', 'GITHUB');
  const page = await openConsole(sluice, '/sources/app/filters');
  await see(panel(page, 'Dry run'), 'The backtest tries the rules');
  expect(await button(page, 'Test Filters').isDisabled()).toBe(true);
});

test("the Info tab saves a source's settings and enrichment", async () => {
  const sluice = await startSluice();
  await sluice.createSource('app', 'GITHUB');
  const page = await openConsole(sluice, '/sources/app');
  await textbox(page, 'Seconds between polls').fill('300');
  await button(page, 'Add step').click();
  await page.getByRole('menuitem', { name: /^set/ }).click();
  await textbox(page, 'Step 1').fill('team: [');
  await button(page, 'Save').click();
  expect((await sluice.query('{ eventSource(id: "app") { revision } }')).revision).toBe(1);
  await textbox(page, 'Step 1').fill('team: 9007199254740993');
  await save(page);
  expect(await sluice.query('{ eventSource(id: "app") { pollInterval enrich } }')).toEqual({
    pollInterval: 300,
    enrich: [{ set: { team: 9007199254740993n } }],
  });
});

test("a condition rule on an array's items is saved, and a period's blocked events are counted and then replayed", async () => {
  const sluice = await startSluice();
  await sluice.createSource('app', 'HTTP', { filters: { exclude: [{ type: 'EVENT_TYPE', pattern: '*' }] } });
  await sluice.send(
    'app',
    ['TEA', 'TEST'].map((sku) => ({ event: 'Order', items: [{ sku }] })),
  );
  await expect.poll(() => sluice.activity()).toHaveLength(2);
  const page = await openConsole(sluice, '/sources/app/filters');
  await button(page, 'Edit').click();
  await choose(combobox(page, 'Type'), 'condition');
  await button(page, 'Add condition').click();
  await choose(combobox(page, 'Applies to'), 'these, for some item in');
  await choose(combobox(page, 'Array field'), 'items');
  await choose(combobox(page, 'Field'), 'sku');
  await choose(combobox(page, 'Value'), 'TEST');
  await save(page);
  await see(panel(page, 'Exclude Rules'), 'for some item in items (sku equals "TEST")');

  await tab(page, 'Info').click();
  await button(page, 'Replay blocked events').click();
  await button(page, 'Count first').click();
  await see(page, '1 of 2 blocked events now allowed');
  expect(await sluice.activity()).toHaveLength(2);
  await button(page, 'Replay').click();
  await expect.poll(() => sluice.activity({ types: ['EVENT_ALLOWED'] })).toHaveLength(1);
});
