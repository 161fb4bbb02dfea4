import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';
import {
  button,
  choose,
  combobox,
  group,
  openConsole,
  panel,
  save,
  see,
  startGitHub,
  tab,
  textbox,
} from './browser.js';

const STORED = '{ integration(id: "crm") { revision filters steps guards destination delivery } }';
const field = (scope, name: string) => scope.getByRole('textbox', { name });

async function withIntegration(settings = {}) {
  const sluice = await startSluice();
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http' }],
    integrations: [{ name: 'crm', sources: ['shop'], ...settings }],
  });
  return sluice;
}

test('text that cannot be read is an error at its field, outlasts a change of tab, and is never saved', async () => {
  const sluice = await withIntegration({ steps: [{ set: { a: 1 } }], guards: { budget: { limit: 9, per: '1d' } } });
  const before = await sluice.query(STORED);
  const page = await openConsole(sluice, '/integrations/crm');
  const global = panel(page, 'Global filter');
  await global.getByText('YAML').click();
  await global.getByRole('textbox').fill('field: a\noperator: is_set');
  await global.getByRole('textbox').fill('field: a\noperator: is_set: b');
  await see(global, /at line 2/);
  await tab(page, 'Steps').click();
  await textbox(page, 'Step 1').fill('a: [1');
  await tab(page, 'Guards').click();
  await field(page, 'At most').fill('2.5');
  await see(panel(page, 'Budget'), 'Expected a whole number.');
  await button(page, 'Save').click();
  await see(page, /^Global filter: .*at line 2/);
  await see(page, /^Step 1 › Set fields: /);
  await see(page, 'Guards › Budget › At most: Expected a whole number.');
  expect(await sluice.query(STORED)).toEqual(before);

  await field(page, 'At most').fill('2');
  await tab(page, 'Steps').click();
  expect(await textbox(page, 'Step 1').inputValue()).toBe('a: [1');
  await textbox(page, 'Step 1').fill('a: [1]');
  await tab(page, 'Filters').click();
  await global.getByRole('textbox').fill('');
  await global.getByText('Builder').click();
  await button(global, 'Add condition').click();
  await combobox(global, 'Field').fill('country');
  await button(page, 'Save').click();
  await see(page, /^Global filter › Rule 1/);
  await see(group(global, 'Group'), /value/i);
  await choose(combobox(global, 'Operator'), 'is one of');
  await combobox(global, 'Value').fill('DE, FR, "a, b", 2.5');
  await page.keyboard.press('Enter');
  await save(page);
  expect(await sluice.query(STORED)).toMatchObject({
    filters: { rules: [{ field: 'country', operator: 'in', value: ['DE', 'FR', 'a, b', 2.5] }] },
    steps: [{ set: { a: [1] } }],
    guards: { budget: { limit: 2 } },
  });

  await page.goto(`${sluice.url}/sources/shop/filters`);
  await button(panel(page, 'Exclude Rules'), /Add/).click();
  await choose(combobox(page, 'Type'), /payload/i);
  await combobox(page, 'Pointer').fill('/user/login');
  await button(page, 'Save').click();
  await see(group(page, 'Rule'), 'Finish this rule, or cancel it.');
  expect(await sluice.query('{ eventSource(id: "shop") { revision } }')).toEqual({ revision: 1 });
});

test("what was typed outlasts a switch, and a refusal is shown at its field in the form's words", async () => {
  const destination = { type: 'webhook', url: 'https://example.com/a' };
  const sluice = await withIntegration({ destination });
  const page = await openConsole(sluice, '/integrations/crm/guards');
  const toggle = () => page.getByRole('switch', { name: 'Use budget' }).press('Space');
  await toggle();
  await field(page, 'At most').fill('7');
  await toggle();
  await tab(page, 'Settings').click();
  await textbox(page, 'Address').fill('');
  await button(page, 'Save').click();
  await see(panel(page, 'Destination'), 'exactly one of "Address" and "Or a secret that holds it"');
  await textbox(page, 'Address').fill('https://example.com/b');
  await page.getByText('Slack', { exact: true }).click();
  await page.getByText('Webhook', { exact: true }).click();
  await tab(page, 'Guards').click();
  await toggle();
  await save(page);
  expect(await sluice.query(STORED)).toMatchObject({
    destination: { url: 'https://example.com/b' },
    guards: { budget: { limit: 7 } },
  });

  await field(page, 'At most').fill('8');
  await tab(page, 'Revisions').click();
  await button(page, /^Revision 1/).click();
  await button(page, 'Roll back').click();
  await see(page.getByRole('dialog'), 'Your unsaved edits will be lost.');
});

test('hash is a list of fields with a choice of how to normalize, and stays a plain list without one', async () => {
  const sluice = await withIntegration({ steps: [{ hash: ['email'] }] });
  const page = await openConsole(sluice, '/integrations/crm/steps');
  await combobox(page, 'Field').fill('traits.email');
  await page.keyboard.press('Enter');
  await save(page);
  const fields = ['email', 'traits.email'];
  expect((await sluice.query(STORED)).steps).toEqual([{ hash: fields }]);
  await choose(combobox(page, 'Normalize'), 'email');
  await save(page);
  expect((await sluice.query(STORED)).steps).toEqual([{ hash: { field: fields, normalize: 'email' } }]);
});

test('a new source keeps what was typed, is refused with a bad address, and says when it is not polled', async () => {
  const [sluice, github] = await Promise.all([startSluice(), startGitHub()]);
  const page = await openConsole(sluice, '/new/source');
  await page.getByText('More settings').first().click();
  await textbox(page, 'Enterprise Server address').fill(github.baseUrl);
  await field(page, 'Name').fill('repos');
  await textbox(page, 'GitHub URL').fill('https://github.com/');
  await button(page, 'Create source').click();
  await see(page, /^GitHub URL: Expected an address/);
  expect(await sluice.query('{ eventSources { nodes { name } } }')).toEqual({ nodes: [] });
  await textbox(page, 'GitHub URL').fill('acme/app');
  await page.getByRole('radio', { name: 'Jira' }).click();
  await page.getByRole('radio', { name: 'GitHub' }).click();

  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  await textbox(page, 'Token').fill(pem);
  expect(await textbox(page, 'Token').inputValue()).toBe(pem);
  await textbox(page, 'Token').fill('');
  await button(page, 'Create source').click();
  await textbox(page, 'Webhook address').waitFor();
  expect(await sluice.query('{ eventSource(id: "repos") { configuration } }')).toEqual({
    configuration: { owner: 'acme', name: 'app', baseUrl: github.baseUrl },
  });
  await page.goto(`${sluice.url}/sources`);
  await see(page, /^Webhooks only$/);

  await page.goto(`${sluice.url}/new/integration?blueprint=ai-agent`);
  await page.getByRole('combobox', { name: 'Accounts' }).fill('acme-agent');
  await field(page, 'Name').fill('agent');
  await page.getByText('Pull', { exact: true }).click();
  await button(page, 'Create integration').click();
  await see(panel(page, 'Name and sources'), 'Name at least one source');
  await choose(page.getByRole('combobox', { name: 'Sources' }), 'repos');
  await field(page, 'Name').click();
  await button(page, 'Create integration').click();
  await see(panel(page, 'Blueprint'), 'List people in "Trusted", or give a GitHub source a credential.');

  await page.goto(`${sluice.url}/secrets`);
  await button(page, 'New secret').click();
  await field(page, 'Name').fill('key');
  await field(page, 'Value').fill(pem);
  await sluice.query('mutation { setSecret(input: { name: "key", value: "theirs" }) { userErrors { message } } }');
  const secrets = () => sluice.query('{ secrets { updatedAt } }');
  const theirs = await secrets();
  await button(page, 'Store secret').click();
  await button(page, 'Replace it').click();
  expect(await secrets()).toEqual(theirs);
  await button(page.getByRole('dialog', { name: 'Replace key?' }), 'Replace it').click();
  await see(page, 'Stored key.');
  expect(await secrets()).not.toEqual(theirs);
});
