// The examples that are applied, and then given an event.
import { expect } from 'vitest';
import { commandWith, fileWith, SHOP } from '../../cli/support.js';
import { receiver, settled } from '../../examples/support.js';
import { deliver, SECRET, webhookOf } from '../../sources/http/senders.js';
import { startSluice } from '../../support/server.js';
import { example, swap } from './blocks.js';

/** A server with `shop`, these secrets and the example, in which a receiver has the place of `origin`. */
async function applied(yaml, origin?, secrets = {}) {
  const [sluice, api] = [await startSluice(), await receiver()];
  for (const [name, value] of Object.entries(secrets)) await sluice.setSecret(name, value);
  await sluice.apply(SHOP);
  await sluice.apply(origin ? swap(yaml, { [origin]: api.url }) : yaml);
  async function send(source, events) {
    await sluice.send(source, events);
    await settled(sluice);
    return api.requests;
  }
  return { sluice, api, send };
}

const NIA = { userId: 'nia', traits: { email: 'nia@example.com' } };

example('docs/configuration.md', 'the CRM gets people with an address', ['crm-token'], async (yaml) => {
  const { send } = await applied(yaml, 'https://example.com', { 'crm-token': 'abc' });
  expect(await send('shop', [{ userId: 'guest' }, NIA])).toMatchObject([
    { path: '/hook', headers: { authorization: 'Bearer abc' }, json: NIA },
  ]);
});

example('docs/configuration.md', "the blueprint's agent wakes for a writer", ['blueprint: ai-agent'], async (yaml) => {
  const { sluice } = await applied(yaml);
  const label = (userId, permission) => ({
    event: 'issue-labeled',
    userId,
    label: { name: 'agent-task' },
    user: { login: userId, permission },
  });
  await sluice.send('shop', [label('sam', 'read'), label('mira', 'write')]);
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ issueRef: 'mira' }]);
});

example('docs/configuration.md', "the Subscription calls its channel's subscriber", ['kind: Sub'], async (yaml) => {
  const { send } = await applied(yaml, 'https://invoicer.example.com');
  expect(await send('orders', { total: 12 })).toMatchObject([{ path: '/', json: { total: 12 } }]);
});

example('docs/delivery.md', "a profile is put to its user's address", ['method: PUT'], async (yaml) => {
  const { send } = await applied(yaml, 'https://api.example.com');
  expect(await send('shop', NIA)).toMatchObject([{ method: 'PUT', path: '/users/nia', json: NIA.traits }]);
});

example('docs/guards.md', 'each person gets ten runs, and closing cancels', ['cancelOn:'], async (yaml) => {
  const fixer = await receiver();
  const { sluice } = await applied(`${yaml}    destination: { type: webhook, url: "${fixer.url}" }`);
  const from = (login, userId) => ({ userId: `issue-${userId}`, user: { login } });
  const counted = (status) => sluice.deliveries({ statuses: [status] }).then(({ length }) => length);
  await sluice.send('shop', [...Array.from({ length: 11 }, (_, n) => from('ann', n)), from('bob', 11)]);
  await expect.poll(() => Promise.all(['DELIVERED', 'HELD'].map(counted))).toEqual([11, 1]);
  const [{ id, issueRef }] = await sluice.deliveries({ statuses: ['HELD'] });
  await sluice.send('shop', { event: 'issue-closed', userId: issueRef });
  await expect.poll(() => sluice.deliveries({ statuses: ['DISCARDED'] })).toMatchObject([{ id }]);
});

example('docs/recipes.md', "each paid invoice is put to its customer's address once", ['stripe-key'], async (yaml) => {
  const { sluice, api } = await applied(yaml, 'https://api.example.com', { 'stripe-key': SECRET });
  const data = { object: { id: 'in_1', customer: 'cus_7', amount_paid: 1200 } };
  for (const type of ['invoice.created', 'invoice.paid', 'invoice.paid'])
    await deliver(sluice, 'billing', webhookOf('stripe', { payload: { id: type, type, data } }));
  await settled(sluice);
  expect(api.requests).toMatchObject([{ method: 'PUT', path: '/customers/cus_7', json: { paid: 1200 } }]);
});

example('docs/recipes.md', 'Slack is told of a refused request', ['type: activity'], async (yaml) => {
  const slack = await receiver({ body: 'ok' });
  const { sluice } = await applied(yaml, null, { 'slack-url': slack.url });
  await sluice.send('shop', '{');
  await expect.poll(() => slack.requests[0]?.json.text).toContain('shop');
});

example('docs/kubernetes.md', 'the Transform is served', ['kind: Transform'], async (yaml) => {
  const running = commandWith({ PORT: '0' }).start('function', fileWith(yaml));
  const [, url] = await running.printed(/listening on (\S+)\n/);
  const headers = { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': '/till', 'ce-type': 'sale' };
  const reply = await fetch(url!, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: '{"amount": 12}',
  });
  expect(await reply.json()).toEqual({ total: 12 });
});
