import { parse } from 'graphql';
import { expect, test } from 'vitest';
import { SluiceClient, SluiceError } from '../../src/client/index.js';
import { recordedRuns, statuses } from '../cli/consuming.js';
import { faultyProxy, reopen, setUp, SHOP } from '../cli/support.js';
import { EventsDocument } from '../generated/graphql.js';

const BIG = 9007199254740993n;
const agent = (more = {}) => ({
  ...SHOP,
  integrations: [{ name: 'agent', sources: ['shop'], delivery: { retry: { firstDelay: '10ms' } }, ...more }],
});

async function connected(config: object = SHOP) {
  const { sluice } = await setUp(config);
  return { sluice, client: new SluiceClient(sluice) };
}

test('runs text and both forms of typed document, and keeps large integers', async () => {
  const { client } = await connected();
  await client.send('shop', { event: 'Purchase', order: BIG });
  expect(await client.request('{ viewer { role } events { nodes { payload } } }')).toMatchObject({
    viewer: { role: 'ADMIN' },
    events: { nodes: [{ payload: { order: BIG } }] },
  });
  expect((await client.run(EventsDocument, {})).nodes).toHaveLength(1);
  expect(await client.run(parse('{ __typename viewer { role } }') as {})).toEqual({ role: 'ADMIN' });
});

test('errors can be told apart by their code', async () => {
  const { sluice, client } = await connected();
  const reader = new SluiceClient({ url: sluice.url, token: (await sluice.createKey('READ')).token });
  const failure = (work) => work.then(expect.unreachable, (error) => error);
  const refused = await failure(client.apply({ yaml: 'sources: [{ name: a, type: nope }]' }));
  expect(refused).toBeInstanceOf(SluiceError);
  expect(refused).toMatchObject({ code: 'BAD_USER_INPUT', temporary: false, problems: [{}] });
  expect(refused.message).toContain('nope');
  const stranger = new SluiceClient({ url: sluice.url, token: 'wrong' });
  const attempts = [
    stranger.deliveries(),
    reader.apply({ yaml: 'sources: []' }),
    client.send('nowhere', {}),
    client.explain('99'),
    client.request('{ nothing }'),
  ];
  expect((await Promise.all(attempts.map(failure))).map(({ code }) => code)).toEqual([
    'UNAUTHENTICATED',
    'FORBIDDEN',
    'NOT_FOUND',
    'NOT_FOUND',
    'BAD_USER_INPUT',
  ]);
  expect(await failure(client.deliveries({}, { signal: AbortSignal.abort() }))).toMatchObject({ name: 'AbortError' });
  expect(() => new SluiceClient({ url: 'sluice:4000', token: 'key' })).toThrow('url must be');
  await sluice.close();
  expect(await failure(client.deliveries())).toMatchObject({ code: 'UNREACHABLE', temporary: true });
});

test('send stores each event once, through lost answers and when it is repeated with its key', async () => {
  const { sluice } = await connected();
  const url = await faultyProxy(sluice.url, ['lose-answer', null, 503, 'lose-answer']);
  const client = new SluiceClient({ url, token: sluice.token });
  // Too long for one request.
  const events = [1, 2, 3].map((n) => ({ event: 'Purchase', n, filler: 'x'.repeat(200_000) }));
  await client.send('shop', events, { idempotencyKey: 'monday' });
  expect(await client.send('shop', events, { idempotencyKey: 'monday' })).toEqual({ accepted: 0, duplicates: 3 });
  const { nodes } = await client.searchEvents({ withPayload: true });
  expect(nodes.map(({ payload }: any) => payload.n)).toEqual([3, 2, 1]);
});

test('following goes on after a restart with no gap and no repeat', async () => {
  const { sluice, client } = await connected();
  await client.send('shop', { event: 'Earlier' });
  await expect.poll(() => sluice.activity()).toHaveLength(1);
  const seen: string[] = [];
  const stop = new AbortController();
  const onOpen = (isFirst) => isFirst && void client.send('shop', [{ event: 'A' }, { event: 'B' }]);
  for await (const { event } of client.followActivity({ signal: stop.signal, onOpen })) {
    seen.push(event!.eventType);
    if (seen.length === 1) {
      await sluice.close();
      await (await reopen(sluice)).send('shop', [{ event: 'C' }, { event: 'D' }]);
    }
    if (event!.eventType === 'D') stop.abort();
  }
  expect(seen).toEqual(['A', 'B', 'C', 'D']);
});

test('a subscription that could not be resumed is refused', async () => {
  const { client } = await connected();
  await client.send('shop', { event: 'A' });
  const entries = client.resume(
    'subscription ($after: String) { activity(after: $after) { type } }',
    {},
    { after: '0' },
  );
  await expect(entries.next()).rejects.toThrow('must select `cursor`');
});

test('consume fails a run whose handler throws, and reports a later one although its link is bad', async () => {
  const { sluice, client } = await connected(agent());
  await client.send('shop', { event: 'Purchase', order: BIG });
  const stop = new AbortController();
  const handler = ({ attempt, payload }) => {
    if (attempt === 1) throw new Error('Not yet.');
    stop.abort();
    return { cost: 0.5, url: 'no link', summary: `Order ${payload.order}` };
  };
  await client.consume('agent', handler, { signal: stop.signal });
  expect(await recordedRuns(sluice)).toMatchObject([
    [{ status: 'FAILED' }, { status: 'SUCCEEDED', cost: 0.5, url: null, summary: `Order ${BIG}` }],
  ]);
});

test("a handler's signal aborts when its run is cancelled", async () => {
  const cancelOn = { field: 'event', operator: 'equals', value: 'Refund' };
  const filters = { ...cancelOn, value: 'Purchase' };
  const { sluice, client } = await connected(agent({ filters, guards: { cancelOn } }));
  await client.send('shop', { event: 'Purchase', userId: 'u1' });
  const stop = new AbortController();
  const handler = async (_, signal) => {
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    await client.send('shop', { event: 'Refund', userId: 'u1' });
    await aborted;
    stop.abort();
    return { cost: 2 };
  };
  await client.consume('agent', handler, { signal: stop.signal });
  expect(await recordedRuns(sluice)).toMatchObject([[{ status: 'CANCELLED', cost: 2 }]]);
});

test('plans, applies, explains a hold and releases it', async () => {
  const { sluice, client } = await connected();
  const yaml = JSON.stringify(agent({ guards: { approval: {} } }));
  expect(await client.plan({ yaml })).toMatchObject({ changes: [{ action: 'CREATE', name: 'agent' }] });
  expect(await client.apply({ yaml })).toHaveLength(1);
  expect(await client.plan({ yaml })).toEqual({ changes: [], notCompared: [] });
  await client.send('shop', { event: 'Purchase' });
  await expect.poll(() => statuses(sluice)).toEqual(['HELD']);
  const [event] = (await client.searchEvents({ search: 'purchase' })).nodes;
  expect((await client.explain(event!.id)).integrations).toMatchObject([{ deliveries: [{ status: 'HELD' }] }]);
  expect(await client.releaseDeliveries({ integrationId: 'agent' })).toBe(1);
  expect((await client.deliveries()).nodes).toMatchObject([{ status: 'PENDING' }]);
});
