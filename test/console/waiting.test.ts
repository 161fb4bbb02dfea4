import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';
import { button, link, openConsole, panel, rowsOf, see, startGitHub } from './browser.js';

test("the overview's first screen names a failing source and one with webhooks waiting, which can be released", async () => {
  const github = await startGitHub();
  const sluice = await startSluice();
  await sluice.setSecret('token', 'ghp_expired');
  const settings = { secretName: 'token', configuration: { owner: 'acme', name: 'app', baseUrl: github.baseUrl } };
  await sluice.createSource('shop');
  await sluice.createSource('polled', 'GITHUB', settings);
  const filters = { include: [{ type: 'PAYLOAD', pointer: '/user/permission', pattern: 'write' }] };
  const { webhookSecret } = await sluice.createSource('hooked', 'GITHUB', { ...settings, pollInterval: 0, filters });
  for (const happening of github.happenings.slice(0, 2)) {
    const { body, headers } = happening.webhook({ hookId: 1, secret: webhookSecret });
    await sluice.post('/ingest/hooked', body, headers);
  }

  const page = await openConsole(sluice);
  const attention = panel(page, 'Needs attention');
  await see(attention, /^GitHub: token rejected/);
  await see(attention, /^2 webhooks are waiting/);
  await panel(page, 'Events over time').waitFor();
  const { y, height } = (await attention.boundingBox())!;
  expect(y + height).toBeLessThan(page.viewportSize()!.height);
  expect(await attention.getByRole('link').allInnerTexts()).toEqual(['hooked', 'polled']);

  await link(attention, 'hooked').click();
  const waiting = panel(page, 'Waiting webhooks');
  await see(waiting, /token rejected/);
  const [first, second] = (await rowsOf(waiting)).map((cells) => cells.join(' '));
  expect(first).toMatch(/^Retrying.*Fix login bug.*acme\/app#1.*token rejected/s);
  expect(second).toMatch(/^Queued.*Build passed/s);
  await button(waiting, 'Store without look-up').click();
  await button(page.getByRole('dialog'), 'Store without look-up').click();
  await see(waiting, 'No webhooks are waiting');
  expect(await sluice.events({ sourceId: 'hooked' })).toHaveLength(2);

  await sluice.setSecret('token', github.token);
  const status = async () => (await sluice.query('{ eventSource(id: "polled") { health { status } } }')).health.status;
  await expect.poll(status).toBe('HEALTHY');
  await page.goto(sluice.url);
  await panel(page, 'Source health').waitFor();
  expect(await attention.count()).toBe(0);
});
