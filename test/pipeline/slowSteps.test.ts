import { expect, onTestFinished, test, vi } from 'vitest';
import { StepTimes } from '../../src/pipeline/decide/stepTimes.js';
import { countDeferred } from '../../src/store/tables/deferrals.js';
import { nextErasure } from '../../src/store/tables/erasures.js';
import { scrape } from '../operations/support.js';
import { expectStatuses, numbers, series, withWebhook } from './setUp.js';

const reasonOf = async (sluice, id) =>
  (await sluice.query(`{ event(id: ${id}) { explanation { integration(id: "out") { reason } } } }`)).explanation
    .integration.reason;

test('an integration with slow steps falls behind alone', async () => {
  const steps = [{ jsonata: '{"n": n, "sum": $sum([1..50000].($ * 2))}' }];
  const { sluice, receiver, configure } = await withWebhook({ steps });
  const config = configure();
  config.integrations.push({
    name: 'quick',
    filters: { field: 'n', operator: 'equals', value: 499 },
    sources: ['in'],
    destination: { type: 'webhook', url: `${receiver.url}/quick` },
  });
  await sluice.apply(config);
  await sluice.send(
    'in',
    series(500, () => ({ issue: 'a' })),
  );
  const at = (path) => numbers(receiver.requests.filter((request) => request.path === path));
  await expect.poll(() => at('/quick')).toEqual([499]);
  expect(await reasonOf(sluice, 500)).toContain('which have been slow');
  const replay = 'mutation { replayEvents(input: { eventIds: [500] }) { alreadyDelivered userErrors { message } } }';
  expect(await sluice.mutate(replay)).toMatchObject({ alreadyDelivered: 2 });
  const before = at('/').length;
  await expect.poll(() => at('/').length).toBeGreaterThan(before + 1);
  expect(at('/')).toEqual(series(at('/').length).map(({ n }) => n));
});

test('deferred events count as pending, and keep their order, their steps and their signals across a change and a restart', async () => {
  const steps = [{ jsonata: 'n = 1 ? null : n = 2 ? $error("no") : {"n": n * 10}' }];
  const guards = { cancelOn: { field: 'closed', operator: 'is_set' } };
  const filters = { field: 'n', operator: 'is_set' };
  let { sluice, receiver, configure } = await withWebhook({ steps, guards, filters, enabled: false });
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(StepTimes.prototype, 'isSlow').mockReturnValue(true);
  // Its workers do nothing, so that all is left to the next process.
  const { writes } = sluice.app.store;
  const run = writes.run.bind(writes);
  writes.run = (work, ...rest) =>
    String(work).includes('nextDeferrals') ? Promise.reject(new Error('Not yet.')) : run(work, ...rest);
  await sluice.send('in', [...series(4, () => ({ issue: 'a' })), { n: 4, issue: 'b' }, { closed: 1, issue: 'b' }]);
  await expect.poll(async () => [...(await countDeferred(sluice.app.store.sql)).values()]).toEqual([5]);
  expect(await sluice.query('{ integration(id: "out") { backlog { pending } } }')).toEqual({ backlog: { pending: 5 } });
  expect(await scrape(sluice)).toMatchObject({ 'sluice_deliveries_waiting{state="pending"}': 5 });
  await sluice.apply(configure({ steps: [], enabled: false }));
  vi.restoreAllMocks();
  sluice = await sluice.restart();
  await sluice.send('in', { n: 5, issue: 'a' });
  await expectStatuses(sluice, ['PENDING', 'FAILED', 'PENDING', 'DISCARDED', 'PENDING']);
  await sluice.apply(configure({ steps: [], enabled: true }));
  await expect.poll(() => numbers(receiver.requests)).toEqual([0, 30, 5]);
  await expect.poll(() => reasonOf(sluice, 4)).toBe('It was delivered.');
  expect(await reasonOf(sluice, 2)).toContain('Step 1 dropped it');
});

test('a name that is erased while slow steps work on an event is not in what they deliver', async () => {
  const { sluice, receiver } = await withWebhook({ steps: [{ set: { n: 1 } }] });
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(StepTimes.prototype, 'isSlow').mockReturnValue(true);
  const { sql, writes } = sluice.app.store;
  const run = writes.run.bind(writes);
  writes.run = async (work, ...rest) => {
    if (String(work).includes('removeDeferral')) {
      writes.run = run;
      await sluice.mutate('mutation { forgetUser(input: { userId: "user-4711" }) { userErrors { message } } }');
      await vi.waitUntil(async () => !(await nextErasure(sql)), 30_000);
    }
    return run(work, ...rest);
  };
  await sluice.send('in', { userId: 'other', invited: 'user-4711' });
  await expect.poll(() => receiver.requests).toHaveLength(1);
  expect(receiver.requests[0].json).toEqual({ n: 1, userId: 'other', invited: expect.not.stringContaining('4711') });
});
