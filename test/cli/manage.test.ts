import { expect, test } from 'vitest';
import { outage, summaries } from '../polling/outage.js';
import { commandFor, CONTROLS, fileWith, HOSTILE, setUp, SHOP } from './support.js';

const CONFIG = 'sources:\n  - name: repos\n    type: github\n  - name: shop\n    type: http\n';

test('plans, applies, exports and prunes a configuration', async () => {
  const { cli } = await setUp();
  const file = fileWith(CONFIG);
  const plan = await cli.run('apply', '--plan', '--exit-code', file);
  expect([plan.code, plan.stdout]).toEqual([5, expect.stringMatching(/create source repos\n +\+name: repos/)]);

  const applied = await cli.run('apply', file);
  expect(applied.stdout).toContain('Applied 2 changes.');
  expect(applied.stderr).toMatch(/^.*sluice sources rotate-secret repos\n$/);
  expect((await cli.pipe(await cli.text('export'), 'apply', '-')).stdout).toBe('No changes.\n');
  const { changes } = await cli.json('apply', '--prune', fileWith(JSON.stringify(SHOP)));
  expect(changes).toMatchObject([{ action: 'DELETE', name: 'repos' }]);
});

test('apply points to a signing key only where a receiver could check it', async () => {
  const { cli } = await setUp();
  await cli.pipe('a-value', 'secrets', 'set', 'key');
  const url = 'http://127.0.0.1:9';
  const integrations = [
    { name: 'own', destination: { type: 'webhook', url } },
    { name: 'alarm', blueprint: 'alerts', parameters: { url } },
    { name: 'crm', blueprint: 'braze', parameters: { endpoint: url, keySecret: 'key' } },
    {
      name: 'ci',
      blueprint: 'github-actions',
      parameters: { repository: 'acme/api', tokenSecret: 'key', apiUrl: url },
    },
  ].map((integration) => ({ ...integration, sources: ['shop'] }));
  const { stdout, stderr } = await cli.run('apply', fileWith(JSON.stringify({ ...SHOP, integrations })));
  expect(stdout).toContain('Applied 5 changes.');
  expect(stderr.match(/(?<=rotate-key )\w+/g)?.sort()).toEqual(['alarm', 'own']);
});

test('a plan shows renames and what a deletion would discard, which needs --discard', async () => {
  const { cli, sluice } = await setUp();
  await sluice.apply({ sources: [{ name: 'shop', type: 'http' }], integrations: [{ name: 'crm', sources: ['shop'] }] });
  await sluice.send('shop', [{ n: 1 }, { n: 2 }]);
  await expect.poll(() => sluice.deliveries()).toHaveLength(2);
  const file = fileWith('sources: [{ name: store, renamedFrom: shop, type: http }]');
  const plan = await cli.text('apply', '--plan', '--prune', file);
  expect(plan).toContain('rename source shop to store\n  Senders must change from /ingest/shop to /ingest/store.');
  expect(plan).toContain('delete integration crm\n  This discards 2 of its deliveries, so it needs --discard.');
  expect((await cli.run('apply', '--prune', file)).stderr).toContain('would discard 2');
  expect(await cli.text('apply', '--prune', '--discard', file)).toContain('Applied 2 changes.');
});

test('reads a file as PowerShell saves it, and names the file and line of a mistake', async () => {
  const { cli } = await setUp();
  const windows = fileWith(Buffer.from(`\uFEFF${CONFIG.replaceAll('\n', '\r\n')}`, 'utf16le'));
  expect((await cli.json('apply', '--plan', windows)).changes).toHaveLength(2);
  expect(await cli.run('apply', '-')).toMatchObject({ code: 1, stderr: 'standard input: It is empty.\n' });
  const { code, stderr } = await cli.run('apply', fileWith(CONFIG.replace('http', 'htp'), 'bad.yaml'));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/bad\.yaml: sources\.1\.type: .*"http".*line 5/)]);
});

test('shows no address for a source that takes no requests', async () => {
  const { cli } = await setUp();
  expect(await cli.text('sources', 'add', 'self', '--type', 'activity')).not.toContain('/ingest/');
  expect(await cli.text('sources', 'show', 'self')).toContain('It takes no requests');
  expect(await cli.text('sources', 'list')).not.toContain('/ingest/self');
});

test('adds, switches and deletes a source, whose shown secret signs webhooks', async () => {
  const { sluice, cli } = await setUp();
  const first = await cli.json('sources', 'add', 'repos', '--type', 'github');
  const second = await cli.json('sources', 'rotate-secret', 'repos');
  const statusWith = async (source) => (await sluice.sendWebhook(source, 'ping', {})).status;
  expect([await statusWith(first), await statusWith(second)]).toEqual([401, 202]);
  const third = await cli.json('sources', 'rotate-secret', 'repos', '--keep-previous');
  expect([await statusWith(second), await statusWith(third)]).toEqual([202, 202]);
  expect(await cli.text('sources', 'show', 'repos')).toMatch(/exclude +payload +\/comment\/body +\/\*/);

  await cli.text('sources', 'disable', 'repos');
  expect(await statusWith(second)).toBe(409);
  await cli.text('sources', 'enable', 'repos');
  // The old secret was refused, and a ping brings no event.
  expect(await cli.text('sources', 'list')).toMatch(/^NAME +TYPE +STATE.*\nrepos +github +failing/);
  await cli.text('sources', 'delete', 'repos');
  expect(await cli.run('sources', 'show', 'repos')).toMatchObject({ code: 1, stderr: 'There is no source "repos".\n' });
});

test('takes a secret from standard input or a file, and never from an argument', async () => {
  const { sluice, cli } = await setUp();
  await cli.pipe('piped-value\n', 'secrets', 'set', 'one');
  await cli.text('secrets', 'set', 'two', '--file', fileWith('\uFEFFsaved-value\r\n'));
  expect(['one', 'two'].map((name) => sluice.app.catalog.secret(name))).toEqual(['piped-value', 'saved-value']);

  const { code, stderr } = await cli.run('secrets', 'set', 'three', 'typed-value');
  expect([code, stderr.includes('typed-value')]).toEqual([2, false]);
  await cli.text('secrets', 'delete', 'one');
  expect(await cli.json('secrets', 'list')).toMatchObject([{ name: 'two' }]);
});

test('prints a new key alone on standard output, and revokes it', async () => {
  const { sluice, cli } = await setUp(SHOP);
  const token = (await cli.text('keys', 'create', 'till', '--role', 'ingest', '--source', 'shop')).trim();
  const till = commandFor({ url: sluice.url, token });
  expect((await till.pipe('{}', 'send', 'shop')).code).toBe(0);
  const [key] = await cli.json('keys', 'list');
  await cli.text('keys', 'revoke', key.id);
  expect((await till.pipe('{}', 'send', 'shop')).code).toBe(4);
});

test('lists, shows, releases, retries and discards deliveries, with event text made harmless', async () => {
  const { sluice, cli } = await setUp({
    ...SHOP,
    integrations: [
      {
        name: 'copy',
        sources: ['shop'],
        guards: { budget: { limit: 1, per: '1d' } },
        destination: { type: 'source', source: 'sink' },
      },
      { name: 'broken', sources: ['shop'], steps: [{ template: 'just text' }] },
    ],
    sources: [...SHOP.sources, { name: 'sink', type: 'http' }],
  });
  const big = 9007199254740993n;
  await sluice.send(
    'shop',
    [1, 2, 3].map((n) => ({ event: HOSTILE, userId: HOSTILE + n, big })),
  );
  await expect.poll(() => sluice.deliveries({ statuses: ['HELD'] })).toHaveLength(2);

  const [newer, older] = await cli.json('deliveries', 'list', '--status', 'held');
  expect(older.issueRef).toContain(HOSTILE);
  const table = await cli.text('deliveries', 'list', '--integration', 'copy');
  const shown = await cli.text('deliveries', 'show', older.id);
  expect(table + shown).not.toMatch(CONTROLS);
  expect(shown).toContain('"big": 9007199254740993');

  expect(await cli.text('deliveries', 'release', older.id)).toBe('Released 1 delivery.\n');
  expect(await cli.text('deliveries', 'discard', newer.id)).toBe('Discarded 1 delivery.\n');
  expect(await cli.json('deliveries', 'retry', '--integration', 'broken')).toEqual({ count: 3 });
  expect((await cli.run('deliveries', 'discard')).code).toBe(2);
  await expect.poll(() => sluice.events({ sourceId: 'sink' })).toHaveLength(2);
});

test('pauses and resumes an integration, and rotates its key', async () => {
  const { cli } = await setUp({ ...SHOP, integrations: [{ name: 'agent', sources: ['shop'] }] });
  await cli.text('integrations', 'pause', 'agent');
  expect(await cli.text('integrations', 'list')).toMatch(/agent +paused +pull/);
  expect(await cli.json('integrations', 'resume', 'agent')).toMatchObject({ enabled: true });
  expect(await cli.text('integrations', 'rotate-key', 'agent')).toMatch(/^whsec_\S+\n$/);
  expect(await cli.text('integrations', 'show', 'agent')).toContain('name: agent');
  await cli.text('integrations', 'delete', 'agent');
  expect(await cli.json('integrations', 'list')).toEqual([]);
});

test('lists waiting webhooks, releases them, and discards only one that cannot be stored', async () => {
  const rig = await outage();
  const cli = commandFor(rig.sluice);
  rig.service.open();
  rig.service.open('bob');
  await rig.send();
  expect(await cli.text('webhooks', 'list', 'main')).toMatch(/retrying .* acme\/app#1 +issue-created +GitHub: access/);
  expect(await cli.json('webhooks', 'list', 'main', '--limit', '1')).toMatchObject([{ issueRef: 'acme/app#1' }]);
  expect(await cli.text('webhooks', 'discard', 'main')).toBe('Discarded 0 failed webhooks.\n');

  await rig.sluice.app.store.writes.run(({ sql }) =>
    sql.run(`UPDATE "WaitingWebhook" SET request = 'x' WHERE position = 1`),
  );
  expect(await cli.text('webhooks', 'release', 'main')).toBe('Stored 1 webhook without a look-up.\n');
  expect(await cli.json('webhooks', 'discard', 'main')).toEqual({ count: 1 });
  expect(await summaries(rig)).toEqual(['issue-created acme/app#2 null']);
  expect(await cli.json('webhooks', 'list', 'main')).toEqual([]);
  expect(await cli.run('webhooks', 'list', 'other')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"other"'),
  });
});
