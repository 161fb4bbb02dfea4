import { expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../fakes/receiver.js';
import { startSluice } from '../support/server.js';
import { button, choose, combobox, group, link, openConsole, panel, save, see, tab, textbox } from './browser.js';

const sources = [{ name: 'shop', type: 'http' }];
const task = (event, login) => ({ event, user: { login } });

/** An integration whose runs go on until the test reports them. */
async function withAgent(guards) {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  const sluice = await startSluice();
  const destination = { type: 'webhook', url: receiver.url, completion: 'callback' };
  await sluice.apply({ sources, integrations: [{ name: 'fixer', sources: ['shop'], destination, guards }] });
  async function callBack(index, report?) {
    await expect.poll(() => receiver.requests.length).toBeGreaterThan(index);
    const address = String(receiver.requests[index]!.headers['sluice-callback']);
    return (await fetch(address, report && { method: 'POST', body: JSON.stringify(report) })).json();
  }
  return { sluice, receiver, callBack };
}

test('the overview approves, discards and cancels, and an approval never overrules a limit', async () => {
  const { sluice, receiver, callBack } = await withAgent({ approval: {}, budget: { limit: 1, per: '1d' } });
  const page = await openConsole(sluice);
  const [waiting, running] = [panel(page, 'Waiting for approval'), panel(page, 'Running now')];
  await see(running, 'Nothing at the moment');
  await sluice.send('shop', [task('Fix', 'ann'), task('Spam', 'bob'), task('Later', 'bob')]);
  await button(waiting.getByRole('row', { name: 'Spam' }), 'Discard').click();
  await button(page.getByRole('dialog'), 'Discard').click();
  await button(waiting.getByRole('row', { name: /^Fix/ }), 'Approve').click();
  await see(running, 'Running');
  await button(running, 'Cancel run').click();
  await button(page.getByRole('dialog'), 'Cancel run').click();
  await see(running, 'Stopping');
  expect(await callBack(0)).toMatchObject({ cancelled: true });

  await page.goto(`${sluice.url}/integrations/fixer/deliveries?status=approval`);
  const approving = page.waitForRequest((request) => /ReleaseDeliveries/.test(request.postData() ?? ''));
  await button(page, 'Approve all').click();
  await see(page, 'Nothing waits for approval');
  await page.getByText('Held', { exact: true }).click();
  await button(page, 'Release').waitFor();
  // As from a colleague's page that is a moment out of date.
  expect(await (await page.request.fetch(await approving)).json()).toMatchObject({ data: { result: { count: 0 } } });
  await button(page, /Later/).click();
  await see(page.getByRole('dialog'), /^Budget$/);
  await see(page.getByRole('dialog'), 'Held until');
  expect(receiver.requests.map(({ json }) => json.event)).toEqual(['Fix']);
});

test("a run's report is shown as text, and counts against each limit by day and by person", async () => {
  const limit = { per: '1d', estimate: 2 };
  const spend = [
    { ...limit, limit: 50 },
    { ...limit, limit: 5, by: 'user.login' },
  ];
  const { sluice, callBack } = await withAgent({ spend });
  await sluice.send('shop', task('Fix', 'ann'));
  const page = await openConsole(sluice, '/integrations/fixer/deliveries?status=running');
  await button(page, /Fix/).click();
  await see(panel(page, 'Runs'), 'Running');
  expect(await button(page, /^Retry/).count()).toBe(0);
  const report = { cost: 3.000125, url: 'https://example.com/pull/7', summary: '<b>Done</b> [x](javascript:x)' };
  await callBack(0, report);
  for (const text of ['Succeeded', '3.000125', report.summary]) await see(panel(page, 'Runs'), text);
  expect(await panel(page, 'Runs').getByRole('link').getAttribute('href')).toBe(report.url);
  await see(page, 'Nothing is running');

  await sluice.send('shop', task('Test', 'bob'));
  await callBack(1, { cost: 1 });
  await page.goto(sluice.url);
  for (const text of ['4.000125 of 50 spent in 1d', 'most by ann']) await see(panel(page, 'Spending'), text);
  await link(panel(page, 'Spending'), 'fixer').click();
  const each = panel(page, 'Spending of 5 per 1d for each user.login');
  for (const text of ['3.000125 of 5 spent', '1 of 5 spent', /^bob$/]) await see(each, text);
  await each.getByRole('listitem', { name: '4.000125 spent on 2 runs' }).waitFor();
});

test('a delivery that has not been tried offers no retry', async () => {
  const sluice = await startSluice();
  await sluice.apply({ sources, integrations: [{ name: 'fixer', sources: ['shop'], destination: { type: 'pull' } }] });
  await sluice.send('shop', task('Fix', 'ann'));
  const page = await openConsole(sluice, '/integrations/fixer/deliveries?status=pending');
  for (const name of ['Discard', 'Discard all']) await button(page, name).waitFor();
  expect(await button(page, /^Retry/).count()).toBe(0);
});

test('each guard of runs, the group and the completion are edited, and no save drops another', async () => {
  const { sluice } = await withAgent({});
  const stored = () => sluice.query('{ integration(id: "fixer") { group guards destination } }');
  const page = await openConsole(sluice, '/integrations/fixer/settings');
  await textbox(page, 'Group name').fill('agents');
  await choose(combobox(page, 'The work has ended at'), 'response');
  await save(page);

  await tab(page, 'Guards').click();
  for (const title of ['spending limit', 'approval', 'schedule', 'cancel on an event', 'supersede', 'budget'])
    await page.getByRole('switch', { name: `Use ${title}` }).press('Space');
  await textbox(panel(page, 'Spending limit'), 'Estimate').fill('0.25');
  await textbox(panel(page, 'Budget'), 'For each value of').fill('repository.name');
  await textbox(page, 'Time zone').fill('Europe/Berlin');
  await choose(combobox(page, 'Supersede'), 'running');
  await combobox(panel(page, 'Cancel on an event'), 'Value').fill('Closed');
  const releaseOn = group(page, 'Given by an event that meets');
  await releaseOn.getByText('YAML').click();
  await releaseOn.getByRole('textbox').fill('{ field: ok, operator: is_set }');
  await save(page);
  const guards = {
    spend: { limit: 100, per: '1d', estimate: 0.25 },
    budget: { limit: 200, per: '1d', by: 'repository.name' },
    approval: { releaseOn: { field: 'ok', operator: 'is_set' } },
    schedule: { days: ['mon', 'tue', 'wed', 'thu', 'fri'], from: '09:00', to: '18:00', timeZone: 'Europe/Berlin' },
    cancelOn: { logic: 'all', rules: [{ field: '$type', operator: 'glob', value: 'Closed' }] },
    supersede: 'running',
  };
  const destination = expect.objectContaining({ completion: 'response' });
  expect(await stored()).toEqual({ group: 'agents', guards, destination });

  await button(panel(page, 'Spending limit'), 'Add another').click();
  const typed = { 'At most': '5', 'In any': '1h', Estimate: '1', 'For each value of': 'user.login' };
  for (const [name, text] of Object.entries(typed)) await textbox(group(page, /^Spend.* 2$/), name).fill(text);
  await save(page);
  const spend = [guards.spend, { limit: 5, per: '1h', estimate: 1, by: 'user.login' }];
  await tab(page, 'Settings').click();
  await textbox(page, 'Group name').fill('');
  await save(page);
  expect(await stored()).toEqual({ group: null, guards: { ...guards, spend }, destination });
});
