import { expect, test } from 'vitest';
import { startReceiver } from '../fakes/receiver.js';
import { startSluice } from '../support/server.js';

test('smoke', async () => {
  const sluice = await startSluice();
  const receiver = await startReceiver();
  await sluice.apply({ sources: [{ name: 's', type: 'http' }], integrations: [
    { name: 'hook', sources: ['s'], destination: { type: 'webhook', url: receiver.url } },
    { name: 'pull', sources: ['s'], steps: [{ template: 'n: {{ .n }}' }], guards: { debounce: { quiet: '200ms' }, budget: { limit: 1, per: '500ms' } } },
  ] });
  for (let n = 0; n < 6; n++) await sluice.send('s', { n: 9007199254740993n + BigInt(n), userId: `u${n % 2}`, event: 'x' });
  await expect.poll(() => receiver.requests).toHaveLength(6);
  const sub = sluice.subscribe('subscription { deliveries(integrationId: "pull", maxUnacknowledged: 5) { id payload attempt } }');
  await expect.poll(() => sub.received, { timeout: 4000 }).toHaveLength(1);
  await sluice.mutate('mutation($id: ID!) { acknowledgeDelivery(input: {deliveryId: $id}) { userErrors { message } } }', { id: sub.received[0].id });
  await expect.poll(() => sub.received, { timeout: 4000 }).toHaveLength(2);
  console.dir([sub.received, (await sluice.activity()).map((a) => a.summary), (await sluice.deliveries()).slice(-1)], { depth: 6 });
  await receiver.close();
});
