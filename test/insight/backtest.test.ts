import { expect, onTestFinished, test, vi } from 'vitest';
import { MOST_BACKTESTS } from '../../src/actions/insight/backtestRun.js';
import { CallCounter } from '../../src/actions/insight/callCounter.js';
import { CHANGES_AT_ONCE } from '../../src/actions/insight/planBacktest.js';
import { inOneBatch } from '../pipeline/setUp.js';
import { storeAsIs } from '../support/stored.js';
import { by, byUser, startShop } from './support.js';

const FLIPS = '{ nodes { event { id } reason } pageInfo { hasNextPage endCursor } }';
const TOTALS = '{ allowed blocked calls { matched droppedBySteps stepFailures merged held calls } }';
const BACKTEST = `($input: BacktestInput!) { backtest(input: $input) {
  userErrors { message path }
  report {
    done progress events before ${TOTALS} after ${TOTALS} rules { path hits } warnings { kind }
    newlyBlockedCount newlyAllowedCount newlyBlocked ${FLIPS} newlyAllowed ${FLIPS}
  }
} }`;
const SLOW = {
  integration: { name: 'slow', sources: ['shop'], steps: [{ jsonata: '{"n": $sum([1..3000].($ * 2))}' }] },
};

const backtest = async (client, input) => (await client.mutate(`query ${BACKTEST}`, { input })).report;
const idsOf = ({ nodes }) => nodes.map(({ event }) => Number(event.id));

test('unsaved filters give totals, hits and flips to a read key, and change nothing', async () => {
  const shop = await startShop({ name: 'crm' });
  await shop.receive([by('ann'), by('ci[bot]'), by('bob'), by('ann'), by('ann')]);
  const reader = shop.as((await shop.createKey('READ')).token);
  const activity = await shop.activity();
  const exclude = [byUser('ann'), byUser('a*'), { type: 'PAYLOAD', pointer: '/usr', pattern: 'x' }];
  const input = { sourceId: 'shop', filters: { exclude }, first: 2 };

  const report = await backtest(reader, input);
  expect(report).toMatchObject({
    done: true,
    events: 5,
    before: { allowed: 4, blocked: 1, calls: null },
    after: { allowed: 2, blocked: 3 },
    rules: [{ path: ['exclude', '0'], hits: 3 }, { hits: 3 }, { hits: 0 }],
    warnings: [{ kind: 'UNRESOLVED_PATH' }],
    newlyBlockedCount: 3,
    newlyAllowed: { nodes: [{ event: { id: '2' }, reason: 'exclude payload /user/login matched *[bot]' }] },
  });
  const next = await backtest(reader, { ...input, newlyBlockedAfter: report.newlyBlocked.pageInfo.endCursor });
  expect([idsOf(report.newlyBlocked), idsOf(next.newlyBlocked)]).toEqual([[5, 4], [1]]);
  expect([report.newlyBlocked.pageInfo.hasNextPage, next.newlyBlocked.pageInfo.hasNextPage]).toEqual([true, false]);
  expect(await shop.activity()).toEqual(activity);
  expect(await shop.query('{ eventSource(id: "shop") { revision } }')).toEqual({ revision: 1 });
});

test('the saved filters reproduce the stored verdicts, on every kind of field and on large payloads', async () => {
  const shop = await startShop();
  const equals = (field, value) => ({ type: 'CONDITION', condition: { field, operator: 'equals', value } });
  const exclude = [
    byUser('*[bot]'),
    equals('$ref', 'u3'),
    equals('$attributes.region', 'eu'),
    equals('n', 9007199254740993n),
  ];
  await shop.setFilters({ exclude });
  const events = Array.from({ length: 3000 }, (_, n) =>
    by(n % 5 === 0 ? 'ci[bot]' : 'ann', {
      userId: `u${n % 7}`,
      n: 9007199254740992n + BigInt(n % 11),
      text: 'x'.repeat(n % 1000 === 500 ? 200_000 : 0),
    }),
  );
  await shop.receive(events);
  const headers = { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 's', 'ce-type': 't', 'ce-region': 'eu' };
  await shop.send('shop', {}, headers);
  await shop.decided();

  const blocked = (await shop.activity({ types: ['EVENT_PRE_FILTERED'] })).length;
  const report = await backtest(shop, { sourceId: 'shop', baseline: 'RECORDED' });
  expect(report).toMatchObject({
    events: 3001,
    before: { blocked },
    after: { blocked },
    newlyBlockedCount: 0,
    newlyAllowedCount: 0,
  });
  expect(report.rules.map(({ hits }) => hits)).toEqual([600, 429, 1, 273]);

  await shop.setFilters({ exclude: [] });
  expect(await backtest(shop, { sourceId: 'shop', baseline: 'RECORDED' })).toMatchObject({
    newlyAllowedCount: blocked,
  });
  expect(await backtest(shop, { sourceId: 'shop' })).toMatchObject({ newlyAllowedCount: 0 });
});

test('each side sees the fields that it reads of long payloads', async () => {
  const isSet = (field) => ({ field, operator: 'is_set' });
  const shop = await startShop({ name: 'crm', filters: isSet('a') });
  const text = 'x'.repeat(2000);
  await shop.receive([
    by('ann', { text, a: 1 }),
    by('bob', { text, a: 1, b: 1 }),
    by('cy', { text, b: 1 }),
    by('di', { text, b: 1, c: 1 }),
    by('ci[bot]', { text, a: 1, b: 1, c: 1 }),
  ]);
  const allowed = async (input) => {
    const { before, after } = await backtest(shop, input);
    return [before.allowed, after.allowed];
  };
  const exclude = [{ type: 'CONDITION', condition: isSet('c') }];
  expect(await allowed({ sourceId: 'shop', filters: { exclude } })).toEqual([4, 3]);
  expect(await allowed({ integrationId: 'crm', changes: { filters: isSet('b') } })).toEqual([2, 3]);
  expect(await allowed({ integrationId: 'crm', changes: { steps: [{ filter: isSet('b') }] } })).toEqual([2, 1]);

  await shop.setFilters({ exclude: [] });
  const byType = { exclude: [{ type: 'EVENT_TYPE', pattern: 'Comm*' }] };
  expect(await allowed({ sourceId: 'shop', filters: byType })).toEqual([5, 0]);
});

test('an integration that only filters sees the types, references and attributes that its rules name', async () => {
  const shop = await startShop();
  await shop.receive([by('ann', { userId: 'u1' }), by('ann', { userId: 'u2' })]);
  await shop.send('shop', {}, { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 's', 'ce-type': 't', 'ce-a': 'b' });
  const byRef = { field: '$ref', operator: 'equals', value: 'u2' };
  const allowedBy = async (filters) =>
    idsOf((await backtest(shop, { integration: { name: 'new', sources: ['shop'], filters } })).newlyAllowed);
  expect(await allowedBy(byRef)).toEqual([2]);
  expect(await allowedBy({ field: '$attributes.a', operator: 'equals', value: 'b' })).toEqual([3]);
  expect(await allowedBy({ field: '$type', operator: 'equals', value: 'Comment' })).toEqual([2, 1]);
});

test('the changes of a plan share their reading of history, and each gets the report that it would alone', async () => {
  const shop = await startShop();
  await shop.createSource('blog');
  for (const source of ['shop', 'blog', 'shop'])
    await shop.receive([by('ann', { n: 1, userId: 'a' }), by('bob', { n: 2, userId: 'a' }), by('ci[bot]')], source);
  const kinds = [
    { sources: ['shop'], filters: { field: 'n', operator: 'equals', value: 1 } },
    { sources: ['blog'], guards: { debounce: { quiet: '1h' } } },
    { sources: ['blog', 'shop'], steps: [{ jsonata: 'n = 2 ? $ : null' }] },
  ];
  const integrations = Array.from({ length: CHANGES_AT_ONCE + 2 }, (_, n) => ({ name: `i${n}`, ...kinds[n % 3] }));
  const filters = { exclude: [{ type: 'payload', pointer: '/user/login', pattern: 'ann' }] };
  const sources = [
    { name: 'new', type: 'http' },
    { name: 'shop', type: 'http', filters },
  ];
  const report = `{ events before ${TOTALS} after ${TOTALS} rules { path hits } newlyAllowed ${FLIPS} }`;
  const reads = vi.spyOn(shop.app.store.sql, 'all');
  const { changes } = await shop.query(
    `query ($yaml: String) { planConfig(input: { yaml: $yaml }) { changes { name backtest ${report} } } }`,
    { yaml: JSON.stringify({ sources, integrations }) },
  );
  // Each reading ends with a page that is empty.
  expect(reads.mock.calls.filter(([text]) => text.includes('THEN -id'))).toHaveLength(4);
  const planned = Object.fromEntries(changes.map((change) => [change.name, change.backtest]));
  expect(planned.new).toBeNull();
  expect(await backtest(shop, { sourceId: 'shop', filters: { exclude: [byUser('ann')] } })).toMatchObject(planned.shop);
  for (const integration of integrations)
    expect(await backtest(shop, { integration })).toMatchObject(planned[integration.name]);
  expect(['i0', 'i1', 'i2'].map((name) => planned[name].after.calls.calls)).toEqual([2, 1, 3]);
});

test("backfill counts for a source's filters, and for an integration only if the source delivers it", async () => {
  const shop = await startShop({ name: 'crm' });
  await shop.receiveBackfill(by('old'));
  await shop.receive([by('ann')]);
  const tried = async (input) => (await backtest(shop, input)).events;
  expect([await tried({ sourceId: 'shop' }), await tried({ integrationId: 'crm' })]).toEqual([2, 1]);
  await storeAsIs(shop, 'source', { ...shop.app.catalog.sources.named('shop')!.definition, deliverBackfill: true });
  expect(await tried({ integrationId: 'crm' })).toBe(2);
});

test('a period limits the events', async () => {
  const shop = await startShop();
  await shop.receive([by('ann')]);
  const time = new Date(Date.parse((await shop.query('{ event(id: 1) { receivedAt } }')).receivedAt) + 1);
  await expect.poll(() => Date.now()).toBeGreaterThan(time.getTime());
  await shop.receive([by('bob'), by('cy')]);
  expect(await backtest(shop, { sourceId: 'shop', since: time.toISOString() })).toMatchObject({ events: 2 });
  expect(await backtest(shop, { sourceId: 'shop', until: time.toISOString() })).toMatchObject({ events: 1 });
});

test('the calls estimated for an integration are those that it really makes', async () => {
  const shop = await startShop();
  await shop.createSource('sink');
  const guards = { debounce: { quiet: '50ms' }, budget: { limit: 2, per: '1d' } };
  const steps = [{ jsonata: 'user.login = "mute" ? null : $' }];
  await shop.addIntegration({ name: 'crm', guards, steps, destination: { type: 'source', source: 'sink' } });
  await shop.receiveBackfill(by('old'));
  const byAnn = ['a', 'a', 'a', 'b', 'c', 'd'].map((userId) => by('ann', { userId }));
  await inOneBatch(() => shop.receive([...byAnn, by('mute'), by('ci[bot]')]));
  const statuses = async () => (await shop.deliveries()).map(({ status }) => String(status)).sort();
  await expect.poll(statuses).toEqual(['DELIVERED', 'DELIVERED', 'HELD', 'HELD']);

  const changes = { guards: {}, filters: { field: 'userId', operator: 'not_equals', value: 'd' } };
  const report = await backtest(shop, { integrationId: 'crm', changes });
  expect(report).toMatchObject({
    events: 7,
    before: { allowed: 6, calls: { matched: 7, droppedBySteps: 1, stepFailures: 0, merged: 2, held: 2, calls: 2 } },
    after: { allowed: 5, calls: { matched: 6, droppedBySteps: 1, merged: 0, held: 0, calls: 5 } },
    rules: [{ path: ['filters'], hits: 6 }],
  });
  expect(idsOf(report.newlyBlocked)).toEqual([7]);
});

test('an unsaved integration is tried on the events of all its sources', async () => {
  const shop = await startShop();
  await shop.createSource('blog');
  await shop.createSource('other');
  for (const source of ['shop', 'blog', 'other', 'shop'])
    await shop.receive(
      Array.from({ length: 20 }, () => by('ann')),
      source,
    );
  const report = await backtest(shop, { integration: { name: 'new', sources: ['blog', 'shop'] }, first: 100 });
  expect(report).toMatchObject({ before: { allowed: 0, calls: null }, after: { calls: { calls: 60 } } });
  const all = Array.from({ length: 80 }, (_, n) => 80 - n);
  expect(idsOf(report.newlyAllowed)).toEqual(all.filter((id) => id <= 40 || id > 60));
});

test.each([
  [{}, null],
  [
    { sourceId: 'shop', filters: { exclude: [{ type: 'PAYLOAD', pattern: 'x' }] } },
    ['filters', 'exclude', '0', 'pointer'],
  ],
  [{ integration: { name: 'new', sources: ['nope'] } }, ['integration', 'sources', '0']],
  [{ integration: { name: 'new', sources: ['shop'] }, baseline: 'RECORDED' }, ['baseline']],
])('bad input is a user error: %j', async (input, path) => {
  const shop = await startShop();
  expect(await shop.query(`query ${BACKTEST}`, { input })).toMatchObject({ report: null, userErrors: [{ path }] });
});

test('the subscription reports progress, and ends with the report that the query gives', async () => {
  const shop = await startShop();
  await shop.receive(Array.from({ length: 100 }, (_, n) => by(`user${n % 3}`)));
  const input = { sourceId: 'shop', filters: { exclude: [byUser('user1')] } };
  const { received } = shop.subscribe(`subscription ${BACKTEST}`, { input });
  await expect.poll(() => received.at(-1)?.report.done).toBe(true);
  expect(received[0].report.done).toBe(false);
  expect(received[0].report.progress).toBe(received[0].report.events / 100);
  expect(received.at(-1).report).toEqual(await backtest(shop, input));
  await expect.poll(() => shop.app.streams.size).toBe(0);
});

test('running backtests are bounded, hold up no ingest, and stop when unsubscribed', async () => {
  const shop = await startShop();
  await shop.receive(Array.from({ length: 5000 }, () => by('ann')));
  const running = Array.from({ length: MOST_BACKTESTS }, () =>
    shop.subscribe(`subscription ${BACKTEST}`, { input: SLOW }),
  );
  await expect.poll(() => running.every(({ received }) => received.length > 0)).toBe(true);

  const quick = () => shop.request(`query ${BACKTEST}`, { input: { sourceId: 'shop' } });
  expect((await quick()).errors).toMatchObject([{ extensions: { code: 'OVERLOADED' } }]);
  await shop.receive([by('bob')]);
  expect(running.map(({ received }) => received.at(-1).report.done)).not.toContain(true);

  for (const { close } of running) close();
  await expect.poll(() => shop.app.streams.size).toBe(0);
  const tried = vi.spyOn(CallCounter.prototype, 'add');
  onTestFinished(() => tried.mockRestore());
  expect((await quick()).data.backtest.report.events).toBe(5001);
  expect(tried).not.toHaveBeenCalled();
});

test('a backtest over HTTP stops when its client hangs up, and one over server-sent events runs to its end', async () => {
  const shop = await startShop();
  await shop.receive(Array.from({ length: 5000 }, () => by('ann')));
  const post = (query, input, options) =>
    fetch(`${shop.url}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${shop.token}`, accept: options.accept },
      body: JSON.stringify({ query, variables: { input } }),
      signal: options.signal,
    });
  const tried = vi.spyOn(CallCounter.prototype, 'add');
  onTestFinished(() => tried.mockRestore());
  const hangUp = new AbortController();
  const slow = post(`query ${BACKTEST}`, SLOW, { accept: 'application/json', signal: hangUp.signal });
  await expect.poll(() => tried.mock.calls.length).toBeGreaterThan(0);
  hangUp.abort();
  await expect(slow).rejects.toThrow('aborted');

  const stream = async () => {
    tried.mockClear();
    const response = await post(`subscription ${BACKTEST}`, { sourceId: 'shop' }, { accept: 'text/event-stream' });
    expect(await response.text()).toContain('"done":true,"progress":1,"events":5000');
  };
  await stream();
  await stream();
  expect(tried).not.toHaveBeenCalled();
});

test("the runs of a group's other members count against the limits of the one that is tried", async () => {
  const shop = await startShop({ name: 'crm', group: 'agents', guards: { budget: { limit: 3, per: '1d' } } });
  await shop.createSource('blog');
  await shop.addIntegration({ name: 'editor', group: 'agents', sources: ['blog'] });
  await shop.receive([by('ann'), by('bob')], 'blog');
  await shop.receive([by('ann'), by('bob')]);
  expect(await backtest(shop, { integrationId: 'crm', changes: { group: 'alone' } })).toMatchObject({
    events: 2,
    before: { calls: { calls: 1, held: 1 } },
    after: { calls: { calls: 2, held: 0 } },
  });
});
