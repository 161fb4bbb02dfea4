import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';
import { button, group, openConsole, panel, see, tab, textbox } from './browser.js';

test("the preview shows a debounced body, and a backtest the guards' cost and holds", async () => {
  const sluice = await startSluice();
  const guards = { debounce: { quiet: '1h' }, spend: { limit: 3, per: '1d', estimate: 2 } };
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http' }],
    integrations: [{ name: 'crm', sources: ['shop'], guards }],
  });
  await sluice.send('shop', [{ userId: 'ann' }, { userId: 'bob' }]);
  await expect.poll(() => sluice.deliveries()).toHaveLength(2);
  const { occurredAt } = await sluice.query('{ event(id: 2) { occurredAt } }');
  const page = await openConsole(sluice, '/integrations/crm');
  await tab(page, 'Steps').click();
  await see(group(panel(page, 'Live preview'), 'Output'), new RegExp(`"events"[^]*"id": "2"[^]*${occurredAt}`));
  await button(page, 'Run backtest').click();
  await see(panel(page, 'Backtest'), 'After: Cost 2 (2 a run, estimated) · spend held 1 (1 still)');
});

test('a templated request is previewed as it is typed, and shown with its delivery', async () => {
  const sluice = await startSluice();
  const destination = { type: 'webhook', method: 'PUT', url: 'https://example.com/{{ .userId }}', body: 'a: 1' };
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http' }],
    integrations: [{ name: 'crm', sources: ['shop'], enabled: false, destination }],
  });
  await sluice.send('shop', { userId: 'a/b' });
  await expect.poll(() => sluice.deliveries()).toHaveLength(1);
  const page = await openConsole(sluice, '/integrations/crm/settings');
  await textbox(page, 'Body').fill('id: {{ .userId }}');
  await see(group(panel(page, 'Live preview'), 'Request'), /PUT https:\/\/example.com\/a%2Fb[^]*\{"id":"a\/b"\}/);
  await textbox(page, 'Body').fill('a: 1');
  const [{ id }] = await sluice.deliveries();
  await page.goto(`${sluice.url}/integrations/crm/deliveries?delivery=${id}`);
  await see(group(page, 'Request'), /PUT https:\/\/example.com\/a%2Fb[^]*\{"a":1\}/);
});
