import { expect, test } from 'vitest';
import { expectStatuses } from '../pipeline/setUp.js';
import { startSluice } from '../support/server.js';
import { button, link, openConsole, panel, see } from './browser.js';

async function withHeldDelivery() {
  const sluice = await startSluice();
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http' }],
    integrations: [{ name: 'agent', sources: ['shop'], guards: { approval: {} } }],
  });
  await sluice.send('shop', { n: 1 });
  await expectStatuses(sluice, ['HELD']);
  return sluice;
}

test('an operate key is offered what it may do, and nothing else', async () => {
  const sluice = await withHeldDelivery();
  const { token } = await sluice.createKey('OPERATE', { name: 'on-call' });
  const page = await openConsole(sluice, '/integrations/agent/deliveries', { token });
  await button(page, /^(Release|Approve)$/).click();
  await expectStatuses(sluice, ['PENDING']);
  await button(page, 'Pause').click();
  await see(page, 'Paused by on-call.');
  expect(await link(page, 'Secrets').count()).toBe(0);

  await page.goto(`${sluice.url}/integrations/agent/settings`);
  await panel(page, 'Destination').waitFor();
  expect(await button(page, /^(Save|Delete integration|Rotate signing key)$/).count()).toBe(0);

  await page.goto(`${sluice.url}/sources/shop`);
  await panel(page, 'Manage').waitFor();
  expect(await panel(page, 'Manage').getByRole('button').allInnerTexts()).toEqual(['Replay blocked events', 'Disable']);

  await page.goto(`${sluice.url}/events/1`);
  await button(page, 'Replay').click();
  await see(page, /^Replayed/);
});

test('deleting an integration says how many deliveries it would discard', async () => {
  const page = await openConsole(await withHeldDelivery(), '/integrations/agent/settings');
  await button(page, 'Delete integration').click();
  await see(page.getByRole('dialog'), 'This discards 1 delivery');
});
