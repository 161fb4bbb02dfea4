import { expect, test } from 'vitest';
import { startReceiver } from '../fakes/receiver.js';
import { startSluice } from '../support/server.js';
import { configOf, expectStatuses } from './setUp.js';

const REPLY_HEADERS = {
  'ce-specversion': '1.0',
  'ce-id': 'always-the-same',
  'ce-source': '/agent',
  'ce-type': 'answer',
  'content-type': 'application/json',
};

test('a source destination passes the transformed event on, with its type and issue', async () => {
  const sluice = await startSluice();
  await sluice.createSource('next');
  await sluice.apply(
    configOf({ steps: [{ template: 'twice: [{{ .n }}, {{ .n }}]' }], destination: { type: 'source', source: 'next' } }),
  );
  await sluice.send('in', { event: 'Order', issue: 'a', n: 2 });
  await expect
    .poll(() => sluice.events({ sourceId: 'next' }))
    .toMatchObject([{ eventType: 'Order', issueRef: 'a', payload: { twice: [2, 2] } }]);
});

test('a loop between sources stops at the hop limit, with a failed delivery that says so', async () => {
  const sluice = await startSluice();
  await sluice.apply(configOf({ destination: { type: 'source', source: 'in' } }));
  await sluice.send('in', { messageId: 'one' });
  await expect
    .poll(() => sluice.deliveries({ statuses: ['FAILED'] }))
    .toMatchObject([{ reason: expect.stringContaining('16 times') }]);
  expect(await sluice.events()).toHaveLength(17);
});

test('a reply is stored once for each delivery, whatever id it bears, and a bad one is noted without a second call', async () => {
  const sluice = await startSluice();
  const receiver = await startReceiver(({ json }) => ({
    headers: REPLY_HEADERS,
    body: json.n === 2 ? '{broken' : `{"to":${json.n}}`,
  }));
  await sluice.createSource('replies');
  await sluice.apply(configOf({ destination: { type: 'webhook', url: receiver.url, reply: 'replies' } }));
  await sluice.send(
    'in',
    [0, 1, 2].map((n) => ({ n, issue: 'a' })),
  );

  await expectStatuses(sluice, ['DELIVERED', 'DELIVERED', 'DELIVERED']);
  expect((await sluice.query('{ events(sourceId: "replies") { nodes { hops payload } } }')).nodes).toEqual(
    [1, 0].map((to) => ({ hops: 1, payload: { to } })),
  );
  expect((await sluice.deliveries())[2].reason).toContain('reply was not stored');
  expect(receiver.requests).toHaveLength(3);
});
