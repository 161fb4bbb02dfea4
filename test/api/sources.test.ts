import { expect, test, vi } from 'vitest';
import { CreateSourceDocument } from '../generated/graphql.js';
import { startSluice } from '../support/server.js';

const SOURCE = `query($id: ID!) { eventSource(id: $id) {
  name sourceType enabled revision pollInterval configuration filters { include { type pattern } exclude { type pointer pattern } } } }`;
const UPDATE_FILTERS = `mutation($input: UpdateFiltersInput!) {
  updateFilters(input: $input) { eventSource { revision } userErrors { message path } } }`;
const change = (field) => `mutation($id: ID!) { ${field}(input: { sourceId: $id }) { userErrors { message } } }`;

test('a new source gets the three default rules, unless it names its own', async () => {
  const sluice = await startSluice();
  const { id, ingestUrl } = await sluice.createSource('plain', 'GITHUB');
  await sluice.createSource('open', 'GITHUB', { filters: { include: [], exclude: [] } });

  expect(ingestUrl).toBe(`${sluice.url}/ingest/plain`);
  expect((await sluice.query(SOURCE, { id })).filters).toEqual({
    include: [],
    exclude: [
      { type: 'PAYLOAD', pointer: '/user/login', pattern: '*[bot]' },
      { type: 'PAYLOAD', pointer: '/comment/user/login', pattern: '*[bot]' },
      { type: 'PAYLOAD', pointer: '/comment/body', pattern: '/*' },
    ],
  });
  expect((await sluice.query(SOURCE, { id: 'open' })).filters).toEqual({ include: [], exclude: [] });
});

test.each([
  [{ name: 'has space' }, ['name']],
  [{ name: 'taken' }, ['name']],
  [{ sourceType: 'GITHUB', secretName: 'absent' }, ['secretName']],
  [{ pollInterval: -1 }, ['pollInterval']],
  [{ configuration: { ownr: 'acme' } }, ['configuration', 'ownr']],
  [
    { filters: { exclude: [{ type: 'PAYLOAD', pointer: 'user.login', pattern: '*' }] } },
    ['filters', 'exclude', '0', 'pointer'],
  ],
])('creating a source with %j is refused at %j', async (input, path) => {
  const sluice = await startSluice();
  await sluice.createSource('taken');
  const result = await sluice.query(CreateSourceDocument, { input: { name: 'new', sourceType: 'GITHUB', ...input } });
  expect(result).toMatchObject({ eventSource: null, webhookSecret: null, userErrors: [{ path }] });
  expect((await sluice.query('{ eventSources { nodes { name } } }')).nodes).toEqual([{ name: 'taken' }]);
});

test('updateFilters keeps a list that is left out, and holds for the very next event', async () => {
  const sluice = await startSluice();
  const { id } = await sluice.createSource('shop');
  await sluice.mutate(UPDATE_FILTERS, {
    input: { sourceId: id, filters: { include: [{ type: 'EVENT_TYPE', pattern: 'Pur*' }] } },
  });
  await sluice.send('shop', [{ event: 'Purchase' }, { event: 'Refund' }]);

  expect((await sluice.query(SOURCE, { id })).filters.exclude).toHaveLength(3);
  await expect
    .poll(() => sluice.activity())
    .toMatchObject([{ type: 'EVENT_ALLOWED' }, { matchedRule: 'no include rule matched for event type: Refund' }]);
});

test('of two edits made from one revision, exactly one is kept', async () => {
  const sluice = await startSluice();
  const { id, revision } = await sluice.createSource('shop');
  const edit = (pattern) =>
    sluice.query(UPDATE_FILTERS, {
      input: { sourceId: id, expectedRevision: revision, filters: { include: [{ type: 'EVENT_TYPE', pattern }] } },
    });
  const results = await Promise.all([edit('a'), edit('b')]);

  const refused = results.findIndex(({ userErrors }) => userErrors.length > 0);
  expect(results[refused].userErrors).toEqual([
    { path: ['expectedRevision'], message: expect.stringContaining('someone else') },
  ]);
  expect(await sluice.query(SOURCE, { id })).toMatchObject({
    revision: 2,
    filters: { include: [{ pattern: 'ba'[refused] }] },
  });
});

test('an update changes what it names, and null resets', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop', 'JIRA', { pollInterval: 5, configuration: { deployment: 'data-center' } });
  await sluice.mutate(
    'mutation { updateEventSource(input: { sourceId: "shop", pollInterval: null }) { userErrors { message } } }',
  );
  expect(await sluice.query(SOURCE, { id: 'shop' })).toMatchObject({
    pollInterval: 60,
    configuration: { deployment: 'data-center' },
  });
});

test('a disabled source refuses events until it is enabled', async () => {
  const sluice = await startSluice();
  const { id } = await sluice.createSource('shop');
  await sluice.mutate(change('disableEventSource'), { id });
  expect(await sluice.send('shop', {})).toMatchObject({ status: 409, error: expect.stringContaining('disabled') });
  await sluice.mutate(change('enableEventSource'), { id });
  expect(await sluice.send('shop', {})).toMatchObject({ status: 202 });
});

test('deleting a source keeps its history and frees its name, but not while an integration uses it', async () => {
  const sluice = await startSluice();
  const { id } = await sluice.createSource('shop');
  await sluice.send('shop', { messageId: 'a' });
  await sluice.apply({ integrations: [{ name: 'crm', sources: ['shop'] }] });
  expect((await sluice.query(change('deleteEventSource'), { id })).userErrors).toEqual([
    { message: expect.stringContaining('crm') },
  ]);

  await sluice.mutate('mutation { deleteIntegration(input: { integrationId: "crm" }) { userErrors { message } } }');
  await sluice.mutate(change('deleteEventSource'), { id });
  expect(await sluice.query(SOURCE, { id })).toBeNull();
  expect(await sluice.send('shop', {})).toMatchObject({ status: 404 });
  expect((await sluice.query('{ events { nodes { source { name deleted } } } }')).nodes).toEqual([
    { source: { name: 'shop', deleted: true } },
  ]);

  expect((await sluice.createSource('shop')).id).not.toBe(id);
  expect(await sluice.send('shop', { messageId: 'a' })).toMatchObject({ accepted: 1 });
});

test('a rotated webhook secret replaces the old one', async () => {
  const sluice = await startSluice();
  const source = await sluice.createSource('repo', 'GITHUB');
  const { webhookSecret } = await sluice.mutate(
    'mutation { rotateWebhookSecret(input: { sourceId: "repo" }) { webhookSecret userErrors { message } } }',
  );
  expect(await sluice.sendWebhook(source, 'star', { action: 'created' })).toMatchObject({ status: 401 });
  expect(await sluice.sendWebhook({ ...source, webhookSecret }, 'star', { action: 'created' })).toMatchObject({
    status: 202,
  });
});

test('a webhook secret that is kept works for a day, or until the next rotation', async () => {
  const sluice = await startSluice();
  const source = await sluice.createSource('repo', 'GITHUB');
  const secrets = [source.webhookSecret];
  const statuses = () =>
    Promise.all(
      secrets.map(async (webhookSecret) => (await sluice.sendWebhook({ ...source, webhookSecret }, 'ping', {})).status),
    );
  async function rotate(keepPrevious) {
    const { webhookSecret } = await sluice.mutate(
      `mutation { rotateWebhookSecret(input: { sourceId: "repo" }, keepPrevious: ${keepPrevious}) { webhookSecret userErrors { message } } }`,
    );
    secrets.push(webhookSecret);
    return statuses();
  }
  expect(await rotate(true)).toEqual([202, 202]);
  expect(await rotate(false)).toEqual([401, 401, 202]);
  expect(await rotate(true)).toEqual([401, 401, 202, 202]);
  const [now, clock] = [Date.now(), vi.spyOn(Date, 'now')];
  clock.mockReturnValue(now + 23 * 3_600_000);
  expect(await statuses()).toEqual([401, 401, 202, 202]);
  clock.mockReturnValue(now + 24 * 3_600_000);
  expect(await statuses()).toEqual([401, 401, 401, 202]);
});

test('sources are listed by name, page by page', async () => {
  const sluice = await startSluice();
  await sluice.apply({ sources: ['c', 'a', 'b'].map((name) => ({ name, type: 'http' })) });
  const list =
    'query($after: String) { eventSources(first: 2, after: $after) { nodes { name } pageInfo { hasNextPage endCursor } } }';
  expect((await sluice.all(list)).map(({ name }) => name)).toEqual(['c', 'b', 'a']);
});
