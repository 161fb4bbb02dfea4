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

test('a source can be given its secret afterwards, as a sender that first wants the address requires', async () => {
  const { sluice, cli } = await setUp();
  const added = await cli.run(
    'sources',
    'add',
    'billing',
    '--type',
    'http',
    '--provider',
    'stripe',
    '--expect-every',
    '1d',
  );
  expect(added.stderr).toContain('sluice sources update billing --signing-secret NAME');
  const update = (...options) => cli.run('sources', 'update', 'billing', ...options);
  expect(await update()).toMatchObject({ code: 2, stderr: expect.stringContaining('Name a setting') });
  expect(await update('--signing-secret', 'stripe-key')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('stripe-key'),
  });
  await sluice.setSecret('stripe-key', SECRET);
  expect((await deliver(sluice, 'billing', webhookOf('stripe'))).status).toBe(401);
  expect(await update('--signing-secret', 'stripe-key')).toMatchObject({ code: 0 });
  expect((await deliver(sluice, 'billing', webhookOf('stripe'))).status).toBe(200);
  expect(await cli.json('sources', 'show', 'billing')).toMatchObject({
    expectEvery: '1d',
    configuration: { provider: 'stripe' },
  });
});
