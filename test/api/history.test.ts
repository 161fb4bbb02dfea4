import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';

/** Two sources, each with an allowed and a blocked event on each of two issues, in two rounds. */
async function withHistory() {
  const sluice = await startSluice();
  for (const name of ['a', 'b']) await sluice.createSource(name, 'HTTP', { configuration: { refPointer: '/issue' } });
  const round = async (n) => {
    const events = ['one', 'two'].flatMap((issue) =>
      ['mona', 'ci[bot]'].map((login) => ({ n, issue, user: { login } })),
    );
    for (const source of ['a', 'b']) await sluice.send(source, events);
    await expect.poll(() => sluice.activity()).toHaveLength(8 * n);
  };
  await round(1);
  await sleep(10);
  const between = new Date().toISOString();
  await sleep(10);
  await round(2);
  return { sluice, between };
}

const page = 'pageInfo { hasNextPage endCursor }';

test('activity is found by type, source, issue, time and condition, in any page size', async () => {
  const { sluice, between } = await withHistory();
  const search = async (args) => {
    const query = `query($after: String) { activity(first: 3, after: $after, ${args}) { nodes { event { id } } ${page} } }`;
    return (await sluice.all(query)).map(({ event }) => Number(event.id));
  };
  expect(await search('types: [EVENT_PRE_FILTERED]')).toEqual([2, 4, 6, 8, 10, 12, 14, 16]);
  expect(await search('sourceId: "b"')).toEqual([5, 6, 7, 8, 13, 14, 15, 16]);
  expect(await search('sourceId: "a", types: [EVENT_ALLOWED, EVENT_ALLOWED]')).toEqual([1, 3, 9, 11]);
  expect(await search('issueRef: "two", sourceId: "a", types: [EVENT_ALLOWED]')).toEqual([3, 11]);
  expect(await search(`since: "${between}", issueRef: "one"`)).toEqual([9, 10, 13, 14]);
  expect(await search(`until: "${between}"`)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(await search('condition: { field: "n", operator: "equals", value: 2 }, sourceId: "b"')).toEqual([
    13, 14, 15, 16,
  ]);
  expect(await search('issueRef: "nul\\u0000"')).toEqual([]);
});

test('events are found by source, issue and time, and lead to their decision', async () => {
  const { sluice, between } = await withHistory();
  const search = (args) =>
    sluice.all(
      `query($after: String) { events(first: 3, after: $after, ${args}) { nodes { id decision { type } } ${page} } }`,
    );
  expect(await search(`sourceId: "b", issueRef: "one", since: "${between}"`)).toEqual([
    { id: '13', decision: { type: 'EVENT_ALLOWED' } },
    { id: '14', decision: { type: 'EVENT_PRE_FILTERED' } },
  ]);
  expect(await search(`until: "${between}"`)).toHaveLength(8);
  expect(await search('since: "2999-01-01"')).toEqual([]);
});

test.each([
  ['events(after: "nonsense")', 'is not a cursor'],
  ['events(sourceId: "absent")', 'no event source "absent"'],
  ['events(first: 1001)', 'from 0 to 1000'],
  ['events(since: "2027-01-01T10:00")', 'with its zone'],
  ['events(until: "2027-02-30")', 'no such date'],
  ['activity(condition: { field: "a", operator: "equal" })', 'Did you mean "equals"'],
])('%s is refused, not answered with an empty list', async (field, message) => {
  const sluice = await startSluice();
  expect((await sluice.request(`{ ${field} { nodes { __typename } } }`)).errors).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
});
