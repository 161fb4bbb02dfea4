// The examples that are typed into a shell.
import { createHmac } from 'node:crypto';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fileWith, SHOP } from '../../cli/support.js';
import { EXAMPLES, receiver, settled } from '../../examples/support.js';
import { deliver, SECRET, webhookOf } from '../../sources/http/senders.js';
import { freshEnvironment } from '../../support/database.js';
import { startSluice } from '../../support/server.js';
import { example, linesOf, swap } from './blocks.js';
import { openShell, serverAndShell, USUAL_URL } from './shell.js';

const PURCHASE = { event: 'Purchase', userId: 'u1' };
const shopWith = (integration) => ({ ...SHOP, integrations: [{ sources: ['shop'], ...integration }] });

example('README.md', "the first commands block a bot's event, and say why", ['alias sluice'], async (commands) => {
  const { sluice, shell } = await serverAndShell();
  const [alias, add, send, explain] = linesOf(commands);
  await shell.run([alias, add, send].join('\n'), { cwd: '.' });
  await settled(sluice);
  expect(await shell.run(`${alias}\n${explain}`, { cwd: '.' })).toMatch(/\*\[bot\][^]*deploy\[bot\]/);
});

example(
  'docs/cli.md',
  'what is sent reaches tail, listen and consume',
  ['| sluice send', 'sluice tail', 'sluice consume'],
  async (send, follow, consume) => {
    const { sluice, shell } = await serverAndShell(shopWith({ name: 'agent', destination: { type: 'pull' } }));
    await sluice.createSource('billing');
    const program = await receiver();
    const [tail, listen] = linesOf(swap(follow, { 'http://localhost:3000': program.url }));
    writeFileSync(join(shell.folder, 'agent.sh'), '#!/bin/sh\necho "$1 $(cat)"\n', { mode: 0o755 });
    const [tailing, , consuming] = [tail, listen, consume].map((line) => shell.start(line).output);

    await shell.run(send);
    await expect.poll(() => tailing!.stdout).toContain(JSON.stringify(PURCHASE, null, 2));
    await expect.poll(() => consuming!.stdout).toBe(`--fast ${JSON.stringify(PURCHASE)}\n`);
    // It forwards only what comes after it has connected.
    await expect
      .poll(() => sluice.send('billing', { event: 'Paid' }).then(() => program.requests[0]))
      .toMatchObject({ path: '/hook', json: { event: 'Paid' } });
    await expect.poll(() => sluice.deliveries()).toMatchObject([{ status: 'DELIVERED' }]);
  },
);

example('docs/cli.md', 'the test file passes', ['tests:'], async (tests) => {
  const shell = openShell();
  fileWith(JSON.stringify(shopWith({ name: 'crm' })), 'sluice.yaml', shell.folder);
  fileWith(tests, 'sluice.test.yaml', shell.folder);
  expect(await shell.run('sluice test sluice.yaml sluice.test.yaml')).toContain('a purchase reaches the CRM');
});

example('docs/guards.md', 'a release approves all that waits', ['deliveries release'], async (release) => {
  const fixer = await receiver();
  const destination = { type: 'webhook', url: fixer.url };
  const { sluice, shell } = await serverAndShell(shopWith({ name: 'fixer', guards: { approval: {} }, destination }));
  await sluice.send('shop', [{ n: 1 }, { n: 2 }]);
  await expect.poll(() => sluice.deliveries({ statuses: ['HELD'] })).toHaveLength(2);
  await shell.run(release);
  await expect.poll(() => fixer.requests).toHaveLength(2);
});

example('docs/guards.md', 'a callback tells of its run, and takes the report', ['$callback'], async (commands) => {
  const fixer = await receiver();
  const destination = { type: 'webhook', url: fixer.url, completion: 'callback' };
  const { sluice, shell } = await serverAndShell(shopWith({ name: 'fixer', destination }));
  await sluice.send('shop', PURCHASE);
  await expect.poll(() => fixer.requests).toHaveLength(1);
  const callback = String(fixer.requests[0]!.headers['sluice-callback']);
  const [ask, report] = linesOf(commands);
  expect(JSON.parse(await shell.run(ask!, { callback }))).toMatchObject({
    cancelled: false,
    reportBy: expect.any(String),
  });
  await shell.run(report!, { callback });
  await expect
    .poll(() => sluice.query('{ deliveries { nodes { status runs { cost summary } } } }'))
    .toEqual({ nodes: [{ status: 'DELIVERED', runs: [{ cost: 1.25, summary: 'Fixed.' }] }] });
});

example('docs/http.md', 'a new key sends an event', ['keys create', '$INGEST_KEY'], async (create, send) => {
  const { sluice, shell } = await serverAndShell(SHOP);
  const INGEST_KEY = (await shell.run(create)).trim();
  const answer = await shell.run(swap(send, { [USUAL_URL]: sluice.url }), { INGEST_KEY });
  expect(JSON.parse(answer)).toEqual({ accepted: 1, duplicates: 0 });
  expect(await sluice.events()).toMatchObject([{ eventType: 'Purchase', issueRef: 'u1' }]);
});

example('docs/http.md', "the Stripe source takes Stripe's webhook", ['--provider stripe'], async (commands) => {
  const { sluice, shell } = await serverAndShell();
  expect(await shell.run(commands, { input: SECRET })).toContain(`${sluice.url}/ingest/billing`);
  await deliver(sluice, 'billing', webhookOf('stripe', { payload: { id: 'evt_1', type: 'invoice.paid' } }));
  expect(await sluice.events()).toMatchObject([{ eventType: 'invoice.paid' }]);
});

example('docs/http.md', "another sender's signature is checked", ['verify:'], async (yaml) => {
  const sluice = await startSluice();
  await sluice.setSecret('other-key', SECRET);
  await sluice.apply(yaml);
  await sluice.apply({
    integrations: [
      { name: 'orders', sources: ['other'], filters: { field: '$headers.x-topic', operator: 'equals', value: 'a' } },
    ],
  });
  const body = JSON.stringify({ Message: '{"n": 1}' });
  const post = (key) =>
    sluice.post('/ingest/other', body, {
      'x-topic': 'a',
      'x-signature': `sha256=${createHmac('sha256', key).update(body).digest('hex')}`,
    });
  expect([(await post('wrong')).status, (await post(SECRET)).status]).toEqual([401, 200]);
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ payload: { Message: { n: 1 } } }]);
});

example('docs/deployment.md', 'the backup of a running server restores', ['sluice backup'], async (backup) => {
  const { sluice, shell } = await serverAndShell(SHOP);
  await sluice.send('shop', PURCHASE);
  const environment = await freshEnvironment();
  await shell.run(swap(backup, { '/backups': shell.folder }));
  copyFileSync(join(shell.folder, 'sluice.db'), join(environment.SLUICE_DATA_DIR!, 'sluice.db'));
  expect(await (await startSluice(environment)).events()).toMatchObject([{ payload: PURCHASE }]);
});

example('examples/manifest-chain/README.md', 'one event reaches the end', ['sluice apply'], async (commands) => {
  const { sluice, shell } = await serverAndShell();
  const { output } = shell.start(commands, { cwd: join(EXAMPLES, 'manifest-chain') });
  await expect.poll(() => output.stdout).toContain('"payload":{"title":"Lamp: flickers","number":7}');
  await settled(sluice);
  const { nodes } = await sluice.query('{ events(sourceId: "headlines") { nodes { attributes } } }');
  expect(nodes).toMatchObject([{ attributes: { id: '1', source: '/harbour/lighthouse' } }]);
});

example(
  'examples/segment-crm-slack/README.md',
  "the program's calls reach the CRM",
  ['sluice apply', 'new Analytics'],
  async (commands, program) => {
    const [crm, slack] = [await receiver(), await receiver({ body: 'ok' })];
    const { sluice, shell } = await serverAndShell();
    const cwd = join(EXAMPLES, 'segment-crm-slack');
    let printed = '';
    for (const line of linesOf(commands))
      printed = await shell.run(line, { cwd, input: line.includes('slack') ? slack.url : crm.url });
    const input = swap(program, { [USUAL_URL]: sluice.url });
    await shell.run('node --input-type=module', { cwd, input, INGEST_KEY: printed.trim() });
    await expect.poll(() => crm.requests.map(({ json }) => json.activity)).toEqual(['identify', 'Purchase']);
  },
);
