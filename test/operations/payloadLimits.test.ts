// Work that reads large payloads holds few at a time.
import { expect, test } from 'vitest';
import { configOf, series } from '../pipeline/setUp.js';
import { WRITERS } from '../polling/outage.js';
import { startGitHub } from '../polling/services.js';
import { MB, spawnCapped } from './support.js';

test('many lists of a large waiting webhook are answered at once', async () => {
  const [sluice, { configuration }] = await Promise.all([spawnCapped(), startGitHub()]);
  await sluice.setSecret('token', 'ghp_expired');
  const settings = { configuration, secretName: 'token', pollInterval: 0, filters: WRITERS };
  const source = await sluice.createSource('app', 'GITHUB', settings);
  const body = { text: 'x'.repeat(8 * MB), sender: { login: 'ann' }, repository: { full_name: 'acme/app' } };
  await sluice.sendWebhook(source, 'repository_dispatch', body);

  const list = () => sluice.query('{ waitingWebhooks(sourceId: "app") { nodes { status } } }');
  expect(await Promise.all(series(40).map(list))).toEqual(Array(40).fill({ nodes: [{ status: 'RETRYING' }] }));
});

test('a pull consumer is offered a backlog of large events that would not fit in memory together', async () => {
  const sluice = await spawnCapped();
  await sluice.apply(configOf({ destination: { type: 'pull' } }));
  // One character outside Latin-1 doubles the memory that a text takes.
  const text = `€${'x'.repeat(10 * MB)}`;
  for (const event of series(16)) expect(await sluice.send('in', { ...event, text })).toMatchObject({ status: 202 });
  await expect.poll(async () => (await sluice.query('{ deliveries { nodes { id } } }')).nodes).toHaveLength(16);

  const offers = sluice.subscribe('subscription { deliveries(integrationId: "out", maxUnacknowledged: 16) { id } }');
  await expect.poll(() => offers.error ?? offers.received.length).toBe(16);
});
