import { expect, onTestFinished, test, vi } from 'vitest';
import { SlowSteps } from '../../src/pipeline/decide/slowSteps.js';
import { insertDeferrals } from '../../src/store/tables/deferrals.js';
import { startReceiver } from '../fakes/receiver.js';
import { startSluice } from '../support/server.js';
import { button, openConsole, panel, save, see, tab, textbox } from './browser.js';

const sources = [{ name: 'shop', type: 'http' }];

test('a preview takes up the first event, whose page says first who stopped it; a double click confirms once', async () => {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  const sluice = await startSluice();
  const filters = { field: 'total', operator: 'equals', value: 5 };
  const destination = { type: 'webhook', url: receiver.url };
  await sluice.apply({ sources, integrations: [{ name: 'crm', sources: ['shop'], filters, destination }] });
  const page = await openConsole(sluice, '/integrations/crm/filters', { reducedMotion: 'no-preference' });
  await see(page, 'allowed no event yet');
  await sluice.send('shop', { event: 'Order', total: 1 });
  await see(panel(page, 'Live preview'), 'Dropped');

  let rotations = 0;
  page.on('request', (request) => void (rotations += Number(/RotateSigningKey/.test(request.postData() ?? ''))));
  await tab(page, 'Settings').click();
  await button(page, 'Rotate signing key').click();
  await button(page.getByRole('dialog'), 'Rotate signing key').dblclick();
  await textbox(page, 'Signing key').waitFor();
  expect(rotations).toBe(1);

  const { nodes } = await sluice.query('{ events { nodes { id } } }');
  await page.goto(`${sluice.url}/events/${nodes[0].id}`);
  await see(page.getByRole('alert'), /^crm: .*filter/i);
});

test('keys have distinct names, and revoking the one in use signs out every tab', async () => {
  const sluice = await startSluice();
  const create = (name) =>
    sluice.query(`mutation { createApiKey(input: { name: "${name}", role: ADMIN }) { token userErrors { message } } }`);
  const { token } = await create('ann');
  for (const name of ['Ann', 'admin']) expect((await create(name)).userErrors[0].message).toContain('is taken');
  const page = await openConsole(sluice, '/keys', { token, tolerate: /status of 401/ });
  await button(page, 'Revoke').click();
  const graphiql = await page.context().newPage();
  await graphiql.goto(`${sluice.url}/graphql`);
  await see(graphiql, 'ingestUrl');
  await tab(graphiql, 'DryRun').click({ delay: 100 });
  await see(graphiql.locator('.graphiql-tab-active'), 'DryRun');
  const reloaded = graphiql.waitForEvent('load');
  await button(page.getByRole('dialog'), 'Revoke').click();
  await button(page, 'Sign in').waitFor();
  await reloaded;
  expect(await graphiql.evaluate(`localStorage.getItem('sluice-token')`)).toBeNull();
});

test('events behind slow steps show in the backlog, and are not offered for discarding', async () => {
  // So that no worker looks for the stored row, and it goes on waiting.
  const knows = vi.spyOn(SlowSteps.prototype, 'knows').mockReturnValue(true);
  onTestFinished(() => knows.mockRestore());
  const sluice = await startSluice();
  await sluice.apply({ sources, integrations: [{ name: 'crm', sources: ['shop'] }] });
  const { catalog, store } = sluice.app;
  const ids = { integrationId: catalog.integrations.named('crm')!.id, sourceId: catalog.sources.named('shop')!.id };
  const deferral = { ...ids, eventId: 1, signal: '', configVersion: catalog.version, decidedAt: Date.now() };
  await store.writes.run((tx) => insertDeferrals(tx.sql, [deferral]));
  const page = await openConsole(sluice, '/integrations');
  await see(page, '1 pending');
  await page.goto(`${sluice.url}/integrations/crm/deliveries?status=pending`);
  await see(page, 'wait their turn for slow steps');
  expect(await button(page, 'Discard all').count()).toBe(0);
});

test('pending deliveries are counted and can be retried, a pause has a reason, and an idle rollback says so', async () => {
  const sluice = await startSluice();
  const receiver = await startReceiver(500);
  onTestFinished(() => receiver.close());
  const destination = { type: 'webhook', url: receiver.url };
  const crm = { name: 'crm', sources: ['shop'], destination, delivery: { retry: { firstDelay: '10m' } } };
  await sluice.apply({ sources, integrations: [crm] });
  await sluice.send('shop', { event: 'Order' });
  const page = await openConsole(sluice, '/integrations/crm/deliveries?status=pending');
  await see(page.locator('tbody'), '500');
  await button(page, 'Retry now').click();
  await expect.poll(() => receiver.requests.length).toBe(2);

  await sluice.apply({ sources, integrations: [{ ...crm, enabled: false }] });
  expect(await sluice.query('{ integration(id: "crm") { pauseReason } }')).toEqual({ pauseReason: 'Paused by admin.' });
  await button(page, 'Discard all').click();
  await see(page, 'Discard 1 pending delivery?');

  await page.goto(`${sluice.url}/integrations/crm/revisions?revision=1`);
  await button(page, 'Roll back').click();
  await button(page.getByRole('dialog'), 'Roll back').click();
  await see(page, 'Nothing changed');
  await see(page.getByRole('alert'), 'Paused by admin.');
});

test('a revision that leaves the edited parts alone is no conflict, and a key whose source is gone is dead', async () => {
  const sluice = await startSluice();
  const crm = { name: 'crm', sources: ['shop'], destination: { type: 'pull' }, filters: { logic: 'none', rules: [] } };
  await sluice.apply({ sources: [...sources, { name: 'old', type: 'http' }], integrations: [crm] });
  await sluice.createKey('INGEST', { sourceId: 'old' });
  await sluice.query('mutation { deleteEventSource(input: { sourceId: "old" }) { userErrors { message } } }');
  const page = await openConsole(sluice, '/integrations/crm/filters');
  await see(page, 'this group matches every event');
  await tab(page, 'Settings').click();
  await textbox(page, 'Timeout').fill('5s');
  await sluice.apply({ sources, integrations: [{ ...crm, enabled: false }] });
  await see(page, 'Paused by admin.');
  await save(page);
  await page.goto(`${sluice.url}/keys`);
  await see(page, 'Dead: its source was deleted');
  await page.goto(sluice.url);
  await see(page, 'up to 1,000 recent events');
});
