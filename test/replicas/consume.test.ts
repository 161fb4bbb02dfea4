import { test } from 'vitest';
import { close, expectCancelled, working } from '../cli/consuming.js';
import { startSluice } from '../support/server.js';

test('sluice consume hears of a cancellation that arrives at another replica', async () => {
  const agent = await working({});
  await close(await startSluice(agent.sluice.environment));
  await expectCancelled(agent);
});
