import { expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../fakes/receiver.js';
import { startSluice } from '../support/server.js';
import { button, choose, combobox, group, openConsole, panel, rowsOf, save, see, tab, textbox } from './browser.js';

const STORED = '{ integration(id: "crm") { filters eventFilters steps guards } }';
const ACCOUNT = 9007199254740993n;
const purchase = (userId) => ({
  event: 'Purchase',
  userId,
  account: ACCOUNT,
  traits: { email: 'ada@example.com', plan: 'pro' },
});

async function withShop(...integrations) {
  const sluice = await startSluice();
  await sluice.apply({ sources: [{ name: 'shop', type: 'http' }], integrations });
  return sluice;
}

test('an integration is created from a blueprint, with the answers to its questions', async () => {
  const sluice = await withShop();
  const page = await openConsole(sluice, '/new/integration');
  await page.getByRole('radio', { name: 'ai-agent' }).click();
  await page.getByRole('combobox', { name: 'Accounts' }).fill('acme-agent');
  await page.keyboard.press('Enter');
  await textbox(page, 'Daily limit').fill('7');
  await textbox(page, 'Name').fill('crm');
  await choose(page.getByRole('combobox', { name: 'Sources' }), 'shop');
  await textbox(page, 'Name').click();
  await textbox(page, 'Address').fill(`${sluice.url}/ingest/shop`);
  await button(page, 'Create integration').click();
  expect(await textbox(page, 'Signing key').inputValue()).toMatch(/^whsec_/);
  await button(page, 'Done').click();
  await see(panel(page, 'Blueprint checks'), 'user.permission');
  await tab(page, 'Guards').click();
  await see(page, '0 of 7 used in 1d');
});

test("a built-in blueprint's checks are previewed, narrowed by filters, and changed through their parameters", async () => {
  const parameters = { accounts: ['acme-agent'] };
  const filters = { field: 'userId', operator: 'is_set' };
  const sluice = await withShop({ name: 'crm', sources: ['shop'], blueprint: 'ai-agent', parameters, filters });
  await sluice.send('shop', purchase('u1'));
  const page = await openConsole(sluice, '/integrations/crm');
  await see(panel(page, 'Live preview'), 'Dropped');
  expect(await combobox(panel(page, 'Global filter'), 'Field').inputValue()).toBe('userId');
  await textbox(page, 'Daily limit').fill('7');
  await button(page, 'Save').click();
  const stored = () => sluice.query('{ integration(id: "crm") { ownFilters budget { limit } } }');
  await expect.poll(stored).toEqual({ ownFilters: filters, budget: { limit: 7 } });
});

test('nested groups, YAML, event-level filters and steps are previewed, saved exactly and rolled back', async () => {
  const sluice = await withShop({ name: 'crm', sources: ['shop'] });
  await sluice.send('shop', purchase('u1'));
  const original = await sluice.query(STORED);
  const page = await openConsole(sluice, '/integrations/crm');
  const [global, preview] = [panel(page, 'Global filter'), panel(page, 'Live preview')];

  await button(global, 'Add condition').click();
  await choose(combobox(global, 'Field'), 'account');
  await combobox(global, 'Value').fill(String(ACCOUNT - 1n));
  await see(preview, 'Dropped');
  await combobox(global, 'Value').fill(String(ACCOUNT));
  await see(preview, 'Passes');
  await button(global, 'Add group').click();
  const nested = group(global, 'Group').last();
  await choose(combobox(nested, 'Field'), 'traits.email');
  await choose(combobox(nested, 'Operator'), 'is set');

  await global.getByText('YAML').click();
  const yaml = await global.getByRole('textbox').inputValue();
  expect(yaml).toContain(`value: ${ACCOUNT}`);
  await global.getByRole('textbox').fill(yaml.replace('logic: any', 'logic: none'));
  await global.getByText('Builder').click();
  expect(await combobox(nested, 'Logic').inputValue()).toBe('None of');
  await button(page, 'Run backtest').click();
  await see(page, '1 newly blocked, 0 newly allowed out of 1 event');
  await choose(combobox(nested, 'Logic'), 'Any of');
  await button(page, 'Run backtest').click();
  await see(page, '0 newly blocked, 0 newly allowed out of 1 event');

  await choose(combobox(page, 'Event type'), 'Purchase');
  await button(page, 'Add event filter').click();
  const forPurchase = group(page, 'Purchase events must meet');
  await button(forPurchase, 'Add condition').click();
  await combobox(forPurchase, 'Field').fill('traits.plna');
  await combobox(forPurchase, 'Value').fill('p');
  await see(forPurchase.getByRole('note'), /traits.plan/);
  await combobox(forPurchase, 'Field').fill('traits.plan');
  await choose(combobox(forPurchase, 'Value'), 'pro');

  await tab(page, 'Steps').click();
  await button(page, 'Add step').click();
  await page.getByRole('menuitem', { name: /^template/ }).click();
  await textbox(page, 'Step 1').fill('id: {{ .account');
  await preview.getByRole('alert').waitFor();
  await textbox(page, 'Step 1').fill('id: {{ .account }}');
  await see(group(preview, 'Output'), `"id": ${ACCOUNT}`);
  await save(page);
  expect(await sluice.query(STORED)).toEqual({
    filters: {
      logic: 'all',
      rules: [
        { field: 'account', operator: 'equals', value: ACCOUNT },
        { logic: 'any', rules: [{ field: 'traits.email', operator: 'is_set' }] },
      ],
    },
    eventFilters: { Purchase: { logic: 'all', rules: [{ field: 'traits.plan', operator: 'equals', value: 'pro' }] } },
    steps: [{ template: 'id: {{ .account }}' }],
    guards: original.guards,
  });

  await tab(page, 'Revisions').click();
  await see(group(page, 'Difference'), /^\+.*traits\.plan/);
  await button(page, /^Revision 1/).click();
  await button(page, 'Roll back').click();
  await button(page.getByRole('dialog'), 'Roll back').click();
  await button(page, /^Revision 3/).waitFor();
  expect(await sluice.query(STORED)).toEqual(original);
});

test('a guard set here holds deliveries, which are released, retried and discarded', async () => {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  const destination = { type: 'webhook', url: receiver.url };
  const sluice = await withShop({ name: 'crm', sources: ['shop'], destination, delivery: { retry: { attempts: 1 } } });
  const page = await openConsole(sluice, '/integrations/crm/guards');
  await page.getByRole('switch', { name: 'Use budget' }).press('Space');
  await page.getByRole('textbox', { name: 'At most' }).fill('1');
  await save(page);
  await sluice.send('shop', purchase('u1'));
  await expect.poll(() => receiver.accepted).toHaveLength(1);
  await sluice.send('shop', ['u2', 'u3'].map(purchase));
  await see(page, '1 of 1 used in 1d');

  await tab(page, 'Deliveries').click();
  const row = (userId) => page.getByRole('row', { name: userId });
  receiver.answerNext(500);
  await button(row('u2'), 'Release').click();
  await button(row('u2'), 'Retry').click();
  // A release is good for one run, so the budget holds the retry.
  await button(row('u2'), 'Release').click();
  await button(row('u3'), 'Discard').click();
  await button(page.getByRole('dialog'), 'Discard').click();
  await see(row('u3'), 'Discarded');
  await see(row('u2'), 'Delivered');
  await button(row('u2'), /Purchase/).click();
  await expect
    .poll(async () => (await rowsOf(panel(page, 'Attempts'))).map(([, result]) => result))
    .toEqual(['HTTP 500', 'HTTP 200']);
  expect(receiver.accepted.map(({ json }) => json.userId)).toEqual(['u1', 'u2']);
});

test("the preview offers only events that the source allowed, and the overview's shares add up", async () => {
  const sluice = await withShop({ name: 'crm', sources: ['shop'], destination: { type: 'pull' } });
  const byBots = Array.from({ length: 7 }, () => ({ event: 'Ping', user: { login: 'ci[bot]' } }));
  await sluice.send('shop', [purchase('u1'), ...byBots]);
  await expect.poll(() => sluice.activity()).toHaveLength(8);
  const page = await openConsole(sluice, '/integrations/crm');
  await see(panel(page, 'Live preview'), 'Passes');
  await combobox(page, 'Sample event').click();
  expect(await page.getByRole('option').allInnerTexts()).toEqual([expect.stringContaining('Purchase')]);
  await page.goto(sluice.url);
  await see(page, '13% of all events');
  await see(page, '87% of all events');
});
