import { isEnumType, isInputObjectType, isObjectType, isSpecifiedScalarType } from 'graphql';
import { auditServer } from 'graphql-http';
import { expect, test } from 'vitest';
import { schema } from '../../src/graphql/schema.js';
import { startSluice } from '../support/server.js';

test('the GraphQL over HTTP audit shows no error or warning', async () => {
  const sluice = await startSluice();
  const fetchFn = (url, init) =>
    fetch(url, { ...init, headers: { ...init?.headers, authorization: `Bearer ${sluice.token}` } });
  const results = await auditServer({ url: `${sluice.url}/graphql`, fetchFn });
  expect(results.length).toBeGreaterThan(50);
  expect(results.filter(({ status }) => status === 'error' || status === 'warn').map(({ name }) => name)).toEqual([]);
});

test('every type, field, argument and enum value is described', () => {
  const types = Object.values(schema.getTypeMap()).filter(
    (type) => !type.name.startsWith('__') && !isSpecifiedScalarType(type),
  );
  const parts = types.flatMap((type) => {
    const members = isEnumType(type)
      ? type.getValues()
      : isObjectType(type) || isInputObjectType(type)
        ? Object.values(type.getFields())
        : [];
    return [type, ...members.flatMap((member) => [member, ...(member.args ?? [])])].map((part) => ({
      in: type.name,
      ...part,
    }));
  });
  expect(parts.filter(({ description }) => !description).map((part) => `${part.in}.${part.name}`)).toEqual([]);
});

test('queries and mutations run over WebSocket, and a refused one leaves the connection open', async () => {
  const sluice = await startSluice();
  const client = sluice.webSocket();
  const live = sluice.subscribe('subscription { activity(after: "0") { type } }', {}, client);
  const run = (query) => client.iterate({ query }).next();

  await expect(run('{')).rejects.toMatchObject([{ message: expect.stringContaining('Syntax Error') }]);
  await expect(run('subscription { activity @skip(if: true) { type } }')).rejects.toHaveLength(1);
  await expect(run('subscription ($after: String!) { activity(after: $after) { type } }')).rejects.toMatchObject([
    { message: expect.stringContaining('"$after" of required type') },
  ]);
  const deep = `{ events { nodes { ${'decision { event { '.repeat(10)} id ${'} }'.repeat(10)} } } }`;
  await expect(run(deep)).rejects.toMatchObject([{ message: expect.stringContaining('depth limit') }]);
  expect(
    (await run('mutation { createEventSource(input: { name: "shop", sourceType: HTTP }) { eventSource { name } } }'))
      .value,
  ).toEqual({
    data: { createEventSource: { eventSource: { name: 'shop' } } },
  });
  await sluice.send('shop', {});
  await expect.poll(() => live.received).toEqual([{ type: 'EVENT_ALLOWED' }]);
});

test('evaluate gives a sample the attributes that a condition reads', async () => {
  const sluice = await startSluice();
  const ask = (attributes) =>
    sluice.query('query($input: EvaluateInput!) { evaluate(input: $input) { allowed userErrors { path } } }', {
      input: {
        eventType: 'x',
        attributes,
        condition: { field: '$attributes.region', operator: 'equals', value: 'eu' },
      },
    });
  expect(await ask({ region: 'eu' })).toEqual({ allowed: true, userErrors: [] });
  expect(await ask(null)).toEqual({ allowed: false, userErrors: [] });
  expect(await ask({ region: 1 })).toEqual({ allowed: null, userErrors: [{ path: ['attributes'] }] });
});

test('integers past 2^53 are exact in variables, literals and results', async () => {
  const sluice = await startSluice();
  const ask = (value) =>
    sluice.query(
      `query($payload: JSON) { evaluate(input: { eventType: "x", payload: $payload, condition: { field: "id", operator: "equals", value: ${value} } }) { output } }`,
      { payload: { id: 9007199254740993n } },
    );
  expect(await ask('9007199254740993')).toEqual({ output: { id: 9007199254740993n } });
  expect(await ask('9007199254740992')).toEqual({ output: null });
});

test.each([
  'subscription { activity @skip(if: true) { type } }',
  'subscription ($on: Boolean = true) { activity @include(if: $on) { type } }',
  'subscription { ... @skip(if: true) { activity { type } } }',
  'subscription { ...F } fragment F on Subscription { ...F activity @include(if: false) { type } }',
])('a condition on the root of a subscription is refused by name: %s', async (query) => {
  const sluice = await startSluice();
  const refusal = [{ message: expect.stringMatching(/root.*@(skip|include)/), extensions: { code: 'BAD_USER_INPUT' } }];
  await expect(sluice.webSocket().iterate({ query }).next()).rejects.toMatchObject(refusal);
  expect((await sluice.request(query)).errors).toMatchObject(refusal);
});

test('a condition below the root of a subscription is obeyed', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  await sluice.send('shop', {});
  const live = sluice.subscribe('subscription { activity(after: "0") { type cursor @skip(if: true) } }');
  await expect.poll(() => live.received).toEqual([{ type: 'EVENT_ALLOWED' }]);
});

test('a period that ends before it starts is refused wherever one is taken', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  const period = 'since: "2027-02-01", until: "2027-01-01"';
  const message = expect.stringContaining('later than until');
  for (const list of ['events', 'activity']) {
    const { errors } = await sluice.request(`{ ${list}(${period}) { nodes { __typename } } }`);
    expect(errors).toMatchObject([{ message, extensions: { code: 'BAD_USER_INPUT' } }]);
  }
  for (const field of ['query { backtest', 'mutation { replayEvents']) {
    const result = await sluice.query(
      `${field}(input: { sourceId: "shop", ${period} }) { userErrors { message path } } }`,
    );
    expect(result.userErrors).toEqual([{ message, path: ['since'] }]);
  }
});
