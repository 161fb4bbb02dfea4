// The examples of filters and steps, which state their own events and results.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SHOP } from '../../cli/support.js';
import { startSluice } from '../../support/server.js';
import { take } from './blocks.js';

const examplesOn = (...names: string[]) =>
  names.flatMap((name) => take(`docs/${name}.md`, ({ language }) => language === 'yaml')).map((text) => parse(text));

/** Gives what becomes of one event on a server with these settings. */
async function serverWith(source, integration) {
  const sluice = await startSluice();
  const sources = [{ ...SHOP.sources[0], ...source }];
  await sluice.apply({ sources, integrations: [{ name: 'crm', sources: ['shop'], ...integration }] });
  const newest = async () =>
    (await sluice.query('{ events(first: 1) { nodes { decision { matchedRule } deliveries { payload } } } }')).nodes[0];
  return async ({ payload = {}, eventType = 'example' }) => {
    const headers = { 'ce-specversion': '1.0', 'ce-source': '/manual', 'ce-subject': 'acme/app#7' };
    await sluice.send('shop', payload, { ...headers, 'ce-id': randomUUID(), 'ce-type': eventType });
    await expect.poll(async () => (await newest()).decision).not.toBeNull();
    return newest();
  };
}

test.each(examplesOn('filters'))('docs/filters.md: example %$ allows and blocks what it says', async (example) => {
  const send = await serverWith({ filters: example.filters }, { filters: example.condition });
  for (const event of example.allows) expect((await send(event)).deliveries).toHaveLength(1);
  for (const { matchedRule = null, ...event } of example.blocks)
    expect(await send(event)).toEqual({ decision: { matchedRule }, deliveries: [] });
});

test.each(examplesOn('steps', 'templates'))('example %$ of steps gives its output', async (example) => {
  const send = await serverWith({ enrich: example.enrich }, { steps: example.steps });
  expect((await send({ payload: example.input })).deliveries).toEqual([{ payload: example.output }]);
});
