import { expect, test } from 'vitest';
import { writeStory } from '../insight/story.js';
import { spawnSluice } from '../support/process.js';
import { startSluice } from '../support/server.js';
import { button, choose, combobox, group, link, openConsole, panel, rowsOf, save, see } from './browser.js';

const CONFIG = {
  sources: [
    { name: 'shop', type: 'http', filters: { exclude: [{ type: 'event-type', pattern: 'Ping*' }] } },
    { name: 'blog', type: 'http' },
  ],
};

/** A test that kills the server passes `spawnSluice`. */
async function started(start: () => Promise<any> = startSluice) {
  const sluice = await start();
  await sluice.apply(CONFIG);
  return sluice;
}

const events = (...types) => types.map((event) => ({ event }));

/** The event type of each row in view, newest first. */
const typesIn = (page) => async () =>
  (await page.locator('a.feed-row .small').allInnerTexts()).map((line) => line.split(' · ')[1]);

test('the feed is live, filters by outcome, source and text at an address that can be shared, and pauses', async () => {
  const sluice = await started();
  const page = await openConsole(sluice, '/activity');
  await see(page, 'No activity yet');
  await sluice.send('shop', events('Order', 'Ping', 'Refund'));
  await expect.poll(typesIn(page)).toEqual(['Refund', 'Ping', 'Order']);
  await sluice.send('blog', events('PostOrder'));
  await expect.poll(typesIn(page)).toEqual(['PostOrder', 'Refund', 'Ping', 'Order']);

  await choose(combobox(page, 'Outcome'), 'Allowed');
  await expect.poll(typesIn(page)).toEqual(['PostOrder', 'Refund', 'Order']);
  await page.getByRole('searchbox').fill('ORDER');
  await expect.poll(typesIn(page)).toEqual(['PostOrder', 'Order']);
  await choose(combobox(page, 'Source'), 'shop');
  await expect.poll(typesIn(page)).toEqual(['Order']);
  await page.reload();
  await expect.poll(typesIn(page)).toEqual(['Order']);

  await button(page, 'Pause').click();
  await sluice.send('shop', events('Order 2', 'Other', 'PingOrder'));
  await expect.poll(() => sluice.activity()).toHaveLength(7);
  await see(page, 'Paused');
  expect(await typesIn(page)()).toEqual(['Order']);
  await button(page, 'Resume').click();
  await expect.poll(typesIn(page)).toEqual(['Order 2', 'Order']);
});

test("an issue's web address gives its story at an address that can be shared, or the source that should have it", async () => {
  const sluice = await startSluice();
  await writeStory(sluice);
  const page = await openConsole(sluice, '/activity');
  await page.getByRole('searchbox').fill('https://github.com/acme/api/issues/42');
  const story = panel(page, 'acme/api#42');
  await story.waitFor();
  await page.reload();
  const told = () => story.getByRole('article').allInnerTexts();
  await expect
    .poll(told)
    .toEqual([
      expect.stringMatching(/by renovate\[bot\][^]*Blocked[^]*exclude/),
      expect.stringMatching(/agent: Its delivery is held/),
      expect.stringMatching(/agent: It was delivered[^]*Run at .* Succeeded · cost 2/),
    ]);
  expect(await page.locator('a.feed-row').allInnerTexts()).not.toContainEqual(expect.stringContaining('#420'));

  await page.getByRole('searchbox').fill('https://github.com/acme/api/issues/7');
  await see(panel(page, 'acme/api#7'), /The source "acme" should have seen it/);
  await see(panel(page, 'acme/api#7'), /takes webhooks only/);
});

test('the feed reconnects with no gap and no repeat', async () => {
  const first = await started(spawnSluice);
  const page = await openConsole(first, '/activity', {
    tolerate: /ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket connection/,
  });
  await see(page, 'No activity yet');
  await first.send('shop', events('Before'));
  await expect.poll(typesIn(page)).toEqual(['Before']);
  await first.kill();
  await see(page, 'Reconnecting');

  // On another port, so that the page cannot see this event arrive.
  const unseen = await spawnSluice(first.environment);
  await unseen.send('shop', events('During'));
  await unseen.kill('SIGTERM');
  const again = await spawnSluice({ ...first.environment, PORT: new URL(first.url).port });
  await again.send('shop', events('After'));
  await expect.poll(typesIn(page)).toEqual(['After', 'During', 'Before']);
});

test('a flood is counted in full, while the list and the page stay bounded', async () => {
  const sluice = await started();
  const page = await openConsole(sluice, '/activity');
  await see(page, 'No activity yet');
  await sluice.send('shop', events(...Array.from({ length: 6000 }, (_, index) => `E${index + 1}`)));
  await see(page, 'The newest 5,000 entries · 6,000 new');
  const shown = await typesIn(page)();
  expect(shown[0]).toBe('E6000');
  expect(shown.length).toBeLessThan(40);
});

test('an event explains itself, a field drafts a rule, and a blocked event is replayed', async () => {
  const sluice = await started();
  const filters = { field: 'total', operator: 'greater_than', value: 10 };
  await sluice.apply({ integrations: [{ name: 'crm', sources: ['shop'], filters }] });
  await sluice.send('shop', [
    { event: 'Ping', total: 50 },
    { event: 'Order', total: 5, items: [{ id: 9007199254740993n }] },
  ]);
  const page = await openConsole(sluice, '/activity');

  await link(page, /Order/).click();
  await button(panel(page, 'Integrations'), /crm.*global filter/).click();
  await see(panel(page, 'Integrations'), 'Found 5');
  await see(panel(page, 'Payload'), '9007199254740993');
  await button(page, 'Block events like this: /items/*/id').click();
  await see(page, 'Unsaved changes');
  expect(await rowsOf(panel(page, 'Exclude Rules'))).toEqual([
    ['event-type', '—', 'Ping*'],
    ['payload', '/items/*/id', '9007199254740993'],
  ]);
  await button(page, 'Delete').first().click();
  await save(page);

  await link(page, 'Activity').click();
  await link(page, /Blocked/).click();
  await see(panel(page, 'Source filters'), 'exclude event-type Ping*');
  await button(page, 'Replay').click();
  await see(panel(page, 'Source filters'), 'Allowed');
  expect(await sluice.deliveries()).toHaveLength(1);
});

test('hostile payload text stays text, and only an http(s) address becomes a link', async () => {
  const sluice = await started();
  const markup = '<img src=x onerror="console.error(1)"><script>console.error(2)</script>';
  const links = { script: 'javascript:console.error(3)', data: 'data:text/html,x', page: `${sluice.url}/healthz` };
  await sluice.send('shop', { event: markup, userId: markup, [markup]: markup, ...links });
  const page = await openConsole(sluice);
  await see(panel(page, 'Noisiest actors'), markup);
  await link(page, 'Activity').click();
  await page.locator('a.feed-row', { hasText: markup }).click();
  const payload = panel(page, 'Payload');
  await see(payload, links.script);
  expect(await payload.getByText(markup, { exact: true }).count()).toBe(4);
  expect(await payload.getByRole('link').allInnerTexts()).toEqual([links.page]);
  expect(await page.locator('img[src=x], body script').count()).toBe(0);
});

test('the overview counts events, and drafts a rule against a noisy actor, at phone width', async () => {
  const sluice = await started();
  await sluice.send('shop', [
    ...events('Ping'),
    { event: 'View', userId: 'crawler' },
    { event: 'Buy', userId: 'crawler' },
  ]);
  await expect.poll(() => sluice.activity()).toHaveLength(3);
  const page = await openConsole(sluice, '/', { viewport: { width: 375, height: 740 }, colorScheme: 'dark' });
  await see(panel(page, 'Allowed'), /^2$/);
  await see(panel(page, 'Rules that block most'), 'exclude event-type Ping*');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  await button(page, 'Draft a rule that blocks crawler').click();
  await see(panel(page, 'Exclude Rules'), 'crawler');
  await button(page, 'Discard').click();
  await button(page, 'Menu').click();
  await link(page, 'Integrations').click();
  await see(page, 'No integrations yet');
});

test('new entries do not move what a reader has scrolled to, and older ones load on request', async () => {
  const sluice = await started();
  await sluice.send('shop', events(...Array.from({ length: 250 }, (_, index) => `E${index + 1}`)));
  await expect.poll(() => sluice.activity()).toHaveLength(250);
  const page = await openConsole(sluice, '/activity');
  await button(page, 'Load older').click();
  await see(page, '250 entries');
  await group(page, 'Activity entries').evaluate((list) => list.scrollTo(0, list.scrollHeight));
  const oldest = link(page, /E1$/);
  const place = await oldest.boundingBox();
  await sluice.send('shop', events('New1', 'New2', 'New3'));
  await button(page, '3 new entries').waitFor();
  expect(await oldest.boundingBox()).toEqual(place);
  await oldest.press('Enter');
  await see(panel(page, 'Payload'), 'E1');
  await page.keyboard.press('Escape');
  await button(page, '3 new entries').click();
  await expect.poll(async () => (await typesIn(page)()).slice(0, 4)).toEqual(['New3', 'New2', 'New1', 'E250']);
});

test('a view says when the server is gone or the thing does not exist, and can try again', async () => {
  const sluice = await started(spawnSluice);
  const page = await openConsole(sluice, '/sources/gone', { tolerate: /ERR_CONNECTION|ERR_EMPTY_RESPONSE/ });
  await see(page, 'There is no source named gone');
  await sluice.kill();
  await link(page, 'Secrets').click();
  await see(page, 'The server cannot be reached.');
  await spawnSluice({ ...sluice.environment, PORT: new URL(sluice.url).port });
  await button(page, 'Try again').click();
  await see(page, 'No secrets yet');
});
