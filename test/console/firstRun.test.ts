import { expect, test } from 'vitest';
import { freshEnvironment } from '../support/database.js';
import { ON_A_TERMINAL, spawnSluice } from '../support/process.js';
import { startSluice } from '../support/server.js';
import { button, link, openConsole, panel, see, startGitHub, tab, textbox } from './browser.js';

test('a newcomer goes from the printed link to a polled GitHub source and its first event', async () => {
  const github = await startGitHub();
  const sluice = await spawnSluice(await freshEnvironment({ SLUICE_ADMIN_TOKEN: undefined, ...ON_A_TERMINAL }));
  const [, path, token] = await sluice.printed(/Console +http:\/\/[^/]+(\/)#token=(\S+)/);
  const page = await openConsole(sluice, path, { token });
  await link(page, 'Add a source').waitFor();
  expect(page.url()).toBe(`${sluice.url}/`);

  await link(page, 'Add a source').click();
  await textbox(page, 'GitHub URL').fill(`${github.baseUrl}/acme/app/issues/1`);
  await textbox(page, 'Token').fill('a-wrong-token');
  expect(await textbox(page, 'Name').inputValue()).toBe('app');
  await button(page, 'Test connection').click();
  await see(page, /token rejected/);
  await textbox(page, 'Token').fill(github.token);
  await button(page, 'Test connection').click();
  await see(page, 'Connected. Found acme/app.');

  await button(page, 'Create source').click();
  await see(panel(page, 'First event'), 'Events are arriving.');
  expect(await textbox(page, 'Webhook address').inputValue()).toBe(`${sluice.url}/ingest/app`);
  const webhookSecret = await textbox(page, 'Webhook secret').inputValue();
  expect((await sluice.sendWebhook({ name: 'app', webhookSecret }, 'star', { action: 'created' })).status).toBe(202);
  expect(await sluice.as(token).query('{ secrets { name usedBy } }')).toEqual([{ name: 'app-token', usedBy: ['app'] }]);

  await link(page, 'Set up filters').click();
  await tab(page, 'Poll Logs').click();
  await page.reload();
  await see(page, '5 new events');
});

test('an HTTP source gives a key that works, and shows the first event when it comes', async () => {
  const sluice = await startSluice();
  const page = await openConsole(sluice, '/new/source?type=http');
  await textbox(page, 'Name').fill('not a name');
  await button(page, 'Create source').click();
  await see(page.getByRole('alert'), /name/);
  await textbox(page, 'Name').fill('shop');
  await button(page, 'Create source').click();
  await see(page, 'Waiting for the first event');
  await button(page, 'Create an ingest key').click();
  await sluice.as(await textbox(page, 'Ingest key').inputValue()).send('shop', { event: 'Refund' });
  await see(panel(page, 'First event'), 'Refund');
  await see(panel(page, 'First event'), 'Allowed');
});

test('the form refuses an unknown key, and a read key gets a console with nothing to change', async () => {
  const sluice = await startSluice();
  await sluice.createSource('app', 'GITHUB');
  const page = await openConsole(sluice, '/sources/app/filters', { token: '', tolerate: /status of 401/ });
  async function signIn(token) {
    await textbox(page, 'Admin token or API key').fill(token);
    await page.keyboard.press('Enter');
  }
  await signIn('unknown');
  await see(page, 'The server does not know that key');
  await signIn((await sluice.createKey('INGEST')).token);
  await see(page, 'needs an admin, operate or read key');
  await signIn((await sluice.createKey('READ')).token);
  await see(panel(page, 'Exclude Rules'), '/comment/body');
  expect(await page.getByRole('main').getByRole('button').allInnerTexts()).toEqual(['Run backtest']);
  expect(await link(page, 'Secrets').count()).toBe(0);
  await page.goto(`${sluice.url}/keys`);
  await see(page, 'This page needs an admin key');
  await button(page, 'Sign out').click();
  await page.reload();
  await see(page, 'Sign in to Sluice');
});

test('secrets and keys are made, used and ended', async () => {
  const sluice = await startSluice();
  const page = await openConsole(sluice, '/secrets');
  await see(page, 'No secrets yet');
  await button(page, 'New secret').click();
  await textbox(page, 'Name').fill('slack-url');
  await textbox(page, 'Value').fill('hidden');
  await button(page, 'Store secret').click();
  await button(page, 'Delete').waitFor();
  expect(await sluice.query('{ secrets { name } }')).toEqual([{ name: 'slack-url' }]);
  await button(page, 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await see(page, 'No secrets yet');

  await link(page, 'API keys').click();
  await button(page, 'New key').click();
  await textbox(page, 'Name').fill('dashboard');
  await button(page, 'Create key').click();
  const holder = sluice.as(await textbox(page, 'Token').inputValue());
  expect(await holder.query('{ viewer { name role } }')).toEqual({ name: 'dashboard', role: 'READ' });
  await button(page, 'Done').click();
  await button(page, 'Revoke').click();
  await button(page.getByRole('dialog'), 'Revoke').click();
  await see(page.getByRole('table'), 'Revoked');
  expect((await holder.request('{ viewer { name } }')).status).toBe(401);
});
