import { readFileSync } from 'node:fs';
import { buildSchema, parse, validate } from 'graphql';
import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';
import { button, openConsole, panel, see, tab } from './browser.js';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test('the examples are valid', () => {
  expect(validate(buildSchema(read('schema.graphql')), parse(read('scripts/graphiql-examples.graphql')))).toEqual([]);
});

test('GraphiQL signs in from its link, runs a query and follows a subscription', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  const page = await openConsole(sluice, '/graphql', { token: '', tolerate: /status of 401/ });
  const results = panel(page, 'Result Window');
  await see(results, 'UNAUTHENTICATED');
  await Promise.all([page.waitForEvent('load'), page.evaluate(`location.hash = 'token=${sluice.token}'`)]);
  await see(page, 'ingestUrl');
  expect(page.url()).not.toContain(sluice.token);
  await button(page, /^Execute query/).click();
  await see(results, '"shop"');
  expect(await page.getByRole('tab').allInnerTexts()).toEqual([
    'ListSources',
    'UpdateFilters',
    'DryRun',
    'WatchActivity',
  ]);

  await tab(page, 'WatchActivity').click();
  await see(page, 'subscription');
  // GraphiQL would run the last tab's operation until it has read this one's, which is before it stores the tabs.
  await expect.poll(() => page.evaluate(`localStorage.getItem('graphiql:tabState')`)).toContain('"activeTabIndex":3');
  const subscribed = page.waitForResponse((response) => response.headers()['content-type'] === 'text/event-stream');
  await button(page, /^Execute query/).click();
  await subscribed;
  await sluice.send('shop', { event: 'Order' });
  await see(results, 'EVENT_ALLOWED');
});
