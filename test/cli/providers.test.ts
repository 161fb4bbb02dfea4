import { expect, test } from 'vitest';
import { deliver, SECRET, webhookOf } from '../sources/http/senders.js';
import { setUp } from './support.js';

test("sources add makes a provider's source, with a stored secret or with one of its own", async () => {
  const { sluice, cli } = await setUp();
  await sluice.setSecret('stripe-key', SECRET);
  const add = (name) => ['sources', 'add', name, '--type', 'http', '--provider', name];
  const [stripe, { webhookSecret: secret }] = await Promise.all([
    cli.run(...add('stripe'), '--signing-secret', 'stripe-key'),
    cli.json(...add('gitea')),
  ]);
  expect(stripe).toMatchObject({ code: 0, stderr: expect.stringContaining('Workbench > Webhooks') });
  expect(await cli.text('sources', 'show', 'stripe')).toMatch(/Signing secret +stripe-key/);
  expect((await deliver(sluice, 'stripe', webhookOf('stripe'))).status).toBe(200);
  expect((await deliver(sluice, 'gitea', webhookOf('gitea', { secret }))).status).toBe(200);
});
