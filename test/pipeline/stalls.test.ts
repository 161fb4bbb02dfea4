// The process stands still between putting a run on record and handing it over, as when it is frozen or swapped out.
import { expect, onTestFinished, test, vi } from 'vitest';
import { Messages } from '../../src/pipeline/deliver/messages.js';
import { Tx } from '../../src/store/write/tx.js';
import { startSluice } from '../support/server.js';
import { configOf, expectStatuses, QUICK_RETRY, withWebhook } from './setUp.js';

const standStill = (time) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, time);

/** Stalls once, in the first call of the method that `isMoment` picks. */
function stallIn(owner, method, time, isMoment: (...given: any[]) => boolean = () => true) {
  const real = owner.prototype[method];
  const spy = vi.spyOn(owner.prototype, method).mockImplementation(function (this: unknown, ...given) {
    if (isMoment(...given)) {
      spy.mockRestore();
      standStill(time);
    }
    return real.apply(this, given);
  });
  onTestFinished(() => spy.mockRestore());
}

test('a consumer is not offered a run whose time has run out', async () => {
  const sluice = await startSluice();
  await sluice.apply(configOf({ destination: { type: 'pull' }, delivery: { timeout: '1s', retry: QUICK_RETRY } }));
  stallIn(Tx, 'logDelivery', 1100, (_, { type }) => type === 'RUN_STARTED');
  const { received } = sluice.subscribe('subscription { deliveries(integrationId: "out") { attempt } }');
  await sluice.send('in', { n: 0 });
  await expect.poll(() => received).not.toEqual([]);
  expect(received[0].attempt).toBeGreaterThan(1);
});

test('a webhook is not sent a run whose time has run out, and does not count as down for it', async () => {
  const { sluice, receiver } = await withWebhook({
    guards: { budget: { limit: 10, per: '1d' } },
    delivery: { timeout: '1s', retry: QUICK_RETRY },
  });
  stallIn(Messages, 'load', 2600);
  await sluice.send('in', [{ n: 0 }, { n: 1 }, { n: 2 }]);
  // Not yet through the API, which loads messages too.
  await expect.poll(() => receiver.requests).toHaveLength(3);
  await expectStatuses(sluice, Array(3).fill('DELIVERED'));
  expect(receiver.requests).toHaveLength(3);
  expect(await sluice.activity({ types: ['DELIVERY_ATTEMPT_FAILED'] })).not.toEqual([]);
  expect(await sluice.activity({ types: ['DESTINATION_DOWN'] })).toEqual([]);
});
