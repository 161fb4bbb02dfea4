import { expect, test } from 'vitest';
import {
  callBack,
  expectStates,
  inOneBatch,
  numbers,
  runsAndHolds,
  sendTogether,
  series,
  withCallbacks,
  withWebhook,
} from './setUp.js';

const costing = (cost) => ({ headers: { 'sluice-cost': String(cost) } });
const ALLOWANCES = '{ integration(id: "out") { allowances { guard used values { value used } days { used runs } } } }';
const used = async (sluice) => (await sluice.query(ALLOWANCES)).allowances[0].used;

test('with 9 of 10 spent and an estimate of 1, one of five simultaneous events is sent, also across a restart', async () => {
  let { sluice, receiver } = await withCallbacks({ guards: { spend: { limit: 10, per: '1d', estimate: 1 } } });
  await sluice.send('in', { n: 'first' });
  await expect.poll(() => receiver.requests).toHaveLength(1);
  await callBack(receiver.requests[0], { cost: 9 });

  await Promise.all(series(5).map((event) => sluice.send('in', event)));
  const held = () => sluice.deliveries({ statuses: ['HELD'] });
  await expect.poll(held).toHaveLength(4);
  await expect.poll(() => sluice.activity({ types: ['RUN_STARTED'] })).not.toHaveLength(0);
  await expect.poll(() => receiver.requests).toHaveLength(2);

  sluice = await sluice.restart();
  await sluice.send('in', { n: 5 });
  await expect.poll(held).toHaveLength(5);
  expect([receiver.requests.length, await used(sluice)]).toEqual([2, 10]);
});

test('a cost below the estimate makes room at once', async () => {
  const { sluice, receiver } = await withCallbacks({ guards: { spend: { limit: 3, per: '1d', estimate: 2 } } });
  await sendTogether(sluice, series(3));
  await expectStates(sluice, ['PENDING', 'spend', 'spend']);
  await expect.poll(() => receiver.requests).toHaveLength(1);
  await callBack(receiver.requests[0], { cost: 1 });
  await expect.poll(() => numbers(receiver.requests)).toEqual([0, 1]);
  await callBack(receiver.requests[1]);
  await expectStates(sluice, ['DELIVERED', 'DELIVERED', 'spend']);
  expect(await used(sluice)).toBe(3);
  expect(Date.parse((await runsAndHolds(sluice))[2].heldUntil) - Date.now()).toBeGreaterThan(23 * 3_600_000);
});

test('sums are exact, and a cost that cannot be read leaves the estimate', async () => {
  const guards = { spend: { limit: 0.6, per: '1d', estimate: 0.1 } };
  const { sluice, receiver } = await withWebhook({ guards }, costing(0.1));
  receiver.answerNext(costing(0.2), costing('$5'), costing(-1));
  await sluice.send(
    'in',
    series(6, () => ({ issue: 'a' })),
  );
  await expectStates(sluice, [...Array(5).fill('DELIVERED'), 'spend']);
  expect((await runsAndHolds(sluice)).map(({ runs }) => runs[0]?.cost)).toEqual([0.2, null, null, 0.1, 0.1, undefined]);
  expect((await runsAndHolds(sluice))[1].runs[0].summary).toContain('sluice-cost');
  expect((await sluice.query(ALLOWANCES)).allowances[0].days.at(-1)).toEqual({ used: 0.6, runs: 5 });
});

test.each([
  ['budget', { limit: 1, per: '1d', by: 'user.login' }],
  ['spend', { limit: 1, per: '1d', estimate: 1, by: 'user.login' }],
])('%s by a field gives each value an allowance, from the event before steps', async (guard, limit) => {
  const { sluice } = await withWebhook({ guards: { [guard]: limit }, steps: [{ remove: ['user'] }] });
  const from = (login) => ({ user: { login } });
  await sendTogether(sluice, [from('ann'), from('ann'), {}, {}, from('bob')]);
  await expectStates(sluice, ['DELIVERED', guard, 'DELIVERED', guard, 'DELIVERED']);
  expect((await runsAndHolds(sluice))[1].reason).toContain('ann');
  const { values } = (await sluice.query(ALLOWANCES)).allowances[0];
  expect(values).toEqual(expect.arrayContaining(['ann', 'bob', null].map((value) => ({ value, used: 1 }))));
});

test('every limit of a list must have room', async () => {
  const spend = [
    { limit: 3, per: '1d', estimate: 1 },
    { limit: 2, per: '1d', estimate: 1, by: 'who' },
  ];
  const { sluice } = await withWebhook({ guards: { spend } });
  await sendTogether(
    sluice,
    ['ann', 'ann', 'ann', 'bob', 'cy'].map((who) => ({ who })),
  );
  await expectStates(sluice, ['DELIVERED', 'DELIVERED', 'spend', 'DELIVERED', 'spend']);
});

test("a group counts its members' runs against each one's own limit, and takes turns on an issue", async () => {
  const { sluice, receiver, configure } = await withCallbacks();
  const { sources, integrations } = configure();
  const member = (name, limit) => ({
    ...integrations[0],
    name,
    group: 'agents',
    guards: { budget: { limit, per: '1d' } },
  });
  await sluice.apply({ sources, integrations: [member('out', 3), member('other', 4)] });

  await sluice.send('in', { n: 0, issue: 'a' });
  await expect.poll(() => sluice.activity({ types: ['RUN_STARTED'] })).toHaveLength(1);
  await sluice.send('in', { n: 1, issue: 'b' });
  await expect.poll(() => numbers(receiver.requests)).toEqual([0, 1]);
  await callBack(receiver.requests[0]);
  await expect.poll(() => numbers(receiver.requests)).toEqual([0, 1, 0]);

  await sluice.send('in', { n: 2, issue: 'c' });
  await expect
    .poll(() => sluice.deliveries({ integrationId: 'out', statuses: ['HELD'] }))
    .toMatchObject([{ issueRef: 'c' }]);
  await expect.poll(() => numbers(receiver.requests)).toEqual([0, 1, 0, 2]);
});

test('a cost that is reported after the run has timed out makes room too', async () => {
  const { sluice } = await withWebhook({
    guards: { spend: { limit: 1, per: '1d', estimate: 1 } },
    destination: { type: 'pull' },
    delivery: { timeout: '1s', retry: { attempts: 1 } },
  });
  const offers = sluice.subscribe('subscription { deliveries(integrationId: "out") { id } }');
  await sendTogether(sluice, series(2));
  await expectStates(sluice, ['FAILED', 'spend']);
  await sluice.mutate(
    'mutation { reportRun(input: { deliveryId: "1", succeeded: false, cost: 0 }) { userErrors { message } } }',
  );
  await expect.poll(() => offers.received).toEqual([{ id: '1' }, { id: '2' }]);
});

test("the room promised to a group's member that has no consumer holds up no other member", async () => {
  const { sluice, receiver, configure } = await withWebhook({ enabled: false });
  const { sources, integrations } = configure();
  const apply = (limit, enabled) => {
    const member = { ...integrations[0], group: 'agents', guards: { budget: { limit, per: '1d' } } };
    const pulled = { ...member, name: 'pulled', destination: { type: 'pull' }, enabled: true };
    return sluice.apply({ sources, integrations: [{ ...member, enabled }, pulled] });
  };
  await apply(1, false);
  const offers = sluice.subscribe('subscription { deliveries(integrationId: "pulled", maxUnacknowledged: 2) { id } }');
  await sluice.send('in', series(2));
  await expect.poll(() => sluice.deliveries({ statuses: ['HELD'] })).toHaveLength(1);
  await offers.client.dispose();
  await apply(2, false);
  await expect.poll(() => sluice.deliveries({ statuses: ['HELD'] })).toEqual([]);
  await apply(2, true);
  await expect.poll(() => numbers(receiver.requests)).toEqual([0]);
});

test('a run that begins with a probe has time for both', async () => {
  const { sluice, receiver } = await withWebhook({
    delivery: { timeout: '1h', retry: { attempts: 2, firstDelay: '10ms' } },
  });
  receiver.answerNext(502, 'hang');
  await sluice.send('in', {});
  await expect.poll(() => receiver.requests).toHaveLength(2);
  const [{ time }] = await sluice.app.store.sql.all<any>('SELECT "dueAt" - "startedAt" AS time FROM "Delivery"');
  expect([receiver.probes.length, Math.floor(time / 3_600_000)]).toEqual([1, 2]);
});

test('a burst counts for each value that one of its events has', async () => {
  const guards = { debounce: { quiet: '20ms' }, budget: { limit: 1, per: '1d', by: 'user' } };
  const { sluice } = await withWebhook({ guards });
  await sendTogether(sluice, [
    { issue: 'a', user: 'ann' },
    { issue: 'a', user: 'bob' },
  ]);
  await expectStates(sluice, ['DELIVERED']);
  await inOneBatch(() =>
    sluice.send('in', [
      { issue: 'b', user: 'cy' },
      { issue: 'b', user: 'bob' },
    ]),
  );
  await expect
    .poll(() => runsAndHolds(sluice))
    .toContainEqual(expect.objectContaining({ reason: expect.stringContaining('bob') }));
});

test('a limit that starts far off is kept exactly, through refusals and a restart', async () => {
  const guards = { budget: { limit: 1040, per: '1d' }, perIssue: { limit: 5000, per: '1d' } };
  let { sluice, receiver } = await withWebhook({ guards });
  const runs = async () => (await sluice.query(ALLOWANCES)).allowances.find(({ guard }) => guard === 'budget').used;
  receiver.answerNext(400, 503);
  await sluice.send('in', series(10));
  await expect.poll(() => receiver.accepted).toHaveLength(9);
  await expect.poll(runs).toBe(9);
  sluice = await sluice.restart();
  await sluice.send('in', series(1036));
  await expect.poll(() => sluice.deliveries({ statuses: ['HELD'] })).toHaveLength(5);
  await expect.poll(() => sluice.deliveries({ statuses: ['PENDING'] })).toEqual([]);
  expect([receiver.accepted.length, await runs()]).toEqual([1040, 1040]);
});
