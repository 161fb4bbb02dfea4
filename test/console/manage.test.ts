import { expect, onTestFinished, test } from 'vitest';
import { startFakeJira } from '../fakes/jira/fakeJira.js';
import { startReceiver } from '../fakes/receiver.js';
import { startSluice } from '../support/server.js';
import { button, link, openConsole, panel, save, see, tab, textbox } from './browser.js';

async function confirm(page, verb) {
  await button(page, verb).click();
  await button(page.getByRole('dialog'), verb).click();
}

test('a Jira source is made from a pasted address, and its webhook secret is rotated with no gap', async () => {
  const jira = await startFakeJira({ deployment: 'data-center' });
  onTestFinished(() => jira.close());
  jira.createIssue({ summary: 'Printer on fire' });
  jira.now = Date.now();
  const sluice = await startSluice();
  const page = await openConsole(sluice, '/new/source?type=jira');
  await textbox(page, 'Jira URL').fill(`${jira.configuration.baseUrl}/browse/PROJ-1`);
  await textbox(page, 'Token').fill(jira.credential);
  await button(page, 'Test connection').click();
  await see(page, 'Connected. Found PROJ.');
  await textbox(page, 'Token').fill('untested');
  expect(await page.getByText('Connected.').count()).toBe(0);
  await textbox(page, 'Token').fill(jira.credential);
  await button(page, 'Create source').click();
  await see(panel(page, 'First event'), 'Printer on fire');
  const first = await textbox(page, 'Webhook secret').inputValue();

  await link(page, 'Set up filters').click();
  await tab(page, 'Info').click();
  await confirm(page, 'Rotate webhook secret');
  const second = await textbox(page, 'Webhook secret').inputValue();
  async function statusWith(secret) {
    jira.createIssue();
    const { headers, body } = jira.takeWebhooks(secret).at(-1)!;
    return (await fetch(`${sluice.url}/ingest/proj`, { method: 'POST', headers, body })).status;
  }
  expect(second).not.toBe(first);
  expect([await statusWith(first), await statusWith(second)]).toEqual([202, 202]);

  await button(page, 'Done').click();
  await button(page, 'Rotate webhook secret').click();
  await page.getByRole('checkbox', { name: 'Let the present one work' }).uncheck();
  await button(page.getByRole('dialog'), 'Rotate webhook secret').click();
  await expect.poll(() => textbox(page, 'Webhook secret').inputValue()).not.toBe(second);
  const third = await textbox(page, 'Webhook secret').inputValue();
  expect([await statusWith(first), await statusWith(second), await statusWith(third)]).toEqual([401, 401, 202]);
});

test('unsaved edits survive a new signing key, and do not stand in the way of deleting', async () => {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  const sluice = await startSluice();
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http' }],
    integrations: [{ name: 'crm', sources: ['shop'], destination: { type: 'webhook', url: receiver.url } }],
  });
  const page = await openConsole(sluice, '/integrations/crm/settings');
  await textbox(page, 'Timeout').fill('5s');
  await confirm(page, 'Rotate signing key');
  expect(await textbox(page, 'Signing key').inputValue()).toMatch(/^whsec_/);
  await button(page, 'Done').click();
  await save(page);
  await page.getByText('Pull', { exact: true }).click();
  expect(await button(page, 'Rotate signing key').count()).toBe(0);
  await confirm(page, 'Delete integration');
  await page.waitForURL('**/integrations');

  await page.goto(`${sluice.url}/sources/shop`);
  await textbox(page, 'Pointer to its id').fill('/id');
  expect(await button(page, 'Disable').isDisabled()).toBe(true);
  await confirm(page, 'Delete source');
  await page.waitForURL('**/sources');
  expect((await sluice.query('{ eventSources { nodes { name } } }')).nodes).toEqual([]);
});

test('a person is forgotten, and the erasure is listed without their id', async () => {
  const sluice = await startSluice();
  await sluice.createSource('web');
  await sluice.send('web', { userId: 'user-4711' });
  const page = await openConsole(sluice, '/erasures');
  await textbox(page, 'User id').fill('user-4711');
  await confirm(page, 'Forget');
  await page.getByRole('cell', { name: '1', exact: true }).waitFor();
  await expect.poll(async () => (await sluice.events())[0].issueRef).toBeNull();
  expect(await page.getByRole('table').innerText()).not.toContain('user-4711');
});

test("an erasure's entry in the log leads to the erasures, where a phone labels every count", async () => {
  const sluice = await startSluice();
  await sluice.query('mutation { forgetUser(input: { userId: "u1" }) { userErrors { message } } }');
  const page = await openConsole(sluice, '/activity', { viewport: { width: 375, height: 740 } });
  await link(page, /asked for erasure/).click();
  await expect.poll(() => new URL(page.url()).pathname).toBe('/erasures');
  await page.getByRole('cell').last().waitFor();
  const label = `getComputedStyle(document.querySelector('td:last-child'), '::before').content`;
  expect(await page.evaluate(label)).toBe('"Other mentions"');
});
