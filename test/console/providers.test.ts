import { expect, test } from 'vitest';
import { deliver, NEXT_SECRET, SECRET, webhookOf } from '../sources/http/senders.js';
import { startSluice } from '../support/server.js';
import { button, openConsole, panel, see, textbox } from './browser.js';

test("a provider's page says what to paste where, why a webhook was refused, and shows the first event", async () => {
  const sluice = await startSluice();
  const page = await openConsole(sluice, '/new/source');
  await page.getByRole('radio', { name: 'Stripe' }).click();
  await see(page, 'what to paste into Stripe');
  await button(page, 'Create source').click();
  await see(panel(page, 'Webhook'), 'Workbench > Webhooks');
  expect(await textbox(page, 'Webhook address').inputValue()).toBe(`${sluice.url}/ingest/stripe`);
  await deliver(sluice, 'stripe', webhookOf('stripe'));
  await see(panel(page, 'First event'), "lacks Stripe's signing secret");

  await page.getByLabel('Signing secret from Stripe').fill(SECRET);
  await button(page, 'Store secret').click();
  await see(page, 'Stored as stripe-signing');
  await deliver(sluice, 'stripe', webhookOf('stripe', { secret: NEXT_SECRET }));
  await see(panel(page, 'First event'), 'The signature does not match');
  await deliver(sluice, 'stripe', webhookOf('stripe'));
  await see(panel(page, 'First event'), 'invoice.paid');

  await page.goto(`${sluice.url}/new/source?type=gitlab`);
  await button(page, 'Create source').click();
  const secret = await textbox(page, 'Webhook secret').inputValue();
  await deliver(sluice, 'gitlab', { body: '{}' });
  await see(panel(page, 'Refused requests'), '1 × no credentials');
  await deliver(sluice, 'gitlab', webhookOf('gitlab, by its token', { secret }));
  await see(panel(page, 'First event'), 'Issue closed by ann');
});
