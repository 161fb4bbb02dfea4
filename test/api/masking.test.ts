import { expect, test } from 'vitest';
import { startShop } from '../insight/support.js';
import { storeAsIs } from '../support/stored.js';

const hook = (n) => ({
  type: 'webhook',
  url: `https://example.com/hooks/hunter2hunter2hunter${n}?access_token=hunter${n}&hunter${n}==&t=hunter${n}#hunter${n}`,
  headers: { 'X-Pass': `hunter${n}`, Authorization: { secret: 'token', prefix: 'Bearer ' } },
});
const EVERYTHING = `{
  integration(id: "crm") { destination yaml blueprintDefaults revisions { nodes { yaml diff } } }
  compareRevisions(integrationId: "crm", from: 1) { diff from { yaml } }
  blueprints { defaults }
  exportConfig
}`;

test('only an admin key sees the values in an address or a header, wherever a definition is shown', async () => {
  const shop = await startShop();
  await shop.setSecret('token', 'x');
  await storeAsIs(shop, 'blueprint', { name: 'base', defaults: { destination: hook(1) } });
  const crm = { name: 'crm', sources: ['shop'], blueprint: 'base', copied: { destination: hook(2) } };
  for (const n of [3, 4]) await storeAsIs(shop, 'integration', { ...crm, destination: hook(n) });

  const { data, errors } = await shop.as((await shop.createKey('READ')).token).request(EVERYTHING);
  expect(errors).toBeUndefined();
  expect(JSON.stringify(data)).not.toContain('hunter');
  expect(data.integration.destination).toEqual({
    type: 'webhook',
    url: 'https://example.com/hooks/***?access_token=***&***&t=***#***',
    headers: { 'X-Pass': '***', Authorization: { secret: 'token', prefix: 'Bearer ' } },
  });
  expect((await shop.request(EVERYTHING)).data.integration.destination).toEqual(hook(4));

  const { userErrors } = await shop.change('applyConfig', 'ApplyConfigInput', { yaml: data.exportConfig });
  expect(userErrors[0].message).toContain('only an admin key may see');
});

test("a read key's plan or backtest is the same for a right guess at a masked value as for a wrong one", async () => {
  const shop = await startShop({ name: 'open', destination: { type: 'webhook', url: 'https://example.com/a' } });
  await shop.setSecret('token', 'x');
  const base = (n) => ({ name: 'base', defaults: { destination: hook(n) } });
  const crm = (n, more = {}) => ({
    name: 'crm',
    sources: ['shop'],
    destination: { ...hook(n), body: `a: ${n}`, ...more },
  });
  const open = { name: 'open', sources: ['shop'], destination: { type: 'webhook', url: 'https://example.com/b' } };
  await storeAsIs(shop, 'blueprint', base(1));
  await storeAsIs(shop, 'integration', crm(1));
  const reader = shop.as((await shop.createKey('READ')).token);
  const plan = (client, config) =>
    client.query(
      'query($yaml: String) { planConfig(input: { yaml: $yaml }) { changes { name diff } notCompared userErrors { message } } }',
      { yaml: JSON.stringify(config) },
    );
  const answersTo = async (n) => [
    await plan(reader, { blueprints: [base(n)], integrations: [crm(n), open] }),
    await plan(reader, { integrations: [crm(n, { method: 'PUT' })] }),
    await reader.query(
      'query($to: JSON) { backtest(input: { integrationId: "crm", changes: { destination: $to } }) { userErrors { message } } }',
      { to: crm(n).destination },
    ),
  ];

  const right = await answersTo(1);
  expect(await answersTo(2)).toEqual(right);
  expect(right).toMatchObject([
    { changes: [{ name: 'open' }], notCompared: ['crm', 'base'] },
    { changes: [{ name: 'crm', diff: expect.stringMatching(/\+ +method: PUT/) }] },
    { userErrors: [] },
  ]);
  expect(await plan(shop, { integrations: [crm(1, { body: 'a: 2' })] })).toMatchObject({
    changes: [{ name: 'crm' }],
    notCompared: [],
  });
});
