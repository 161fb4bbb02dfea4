// The examples that call the API.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { SHOP } from '../../cli/support.js';
import { by, startShop } from '../../insight/support.js';
import { startSluice } from '../../support/server.js';
import { example, swap } from './blocks.js';
import { serverAndShell, USUAL_URL } from './shell.js';

example('docs/api.md', 'curl lists the sources', ['curl '], async (command) => {
  const { sluice, shell } = await serverAndShell(SHOP);
  const answer = await shell.run(swap(command, { [USUAL_URL]: sluice.url }));
  expect(JSON.parse(answer)).toEqual({ data: { eventSources: { nodes: [{ name: 'shop' }] } } });
});

example(
  'docs/api.md',
  "the subscription follows the mutation's source",
  ['createEventSource', 'subscription {'],
  async (mutation, subscription) => {
    const sluice = await startSluice();
    const { eventSource, webhookSecret } = await sluice.mutate(mutation);
    expect(eventSource.ingestUrl).toBe(`${sluice.url}/ingest/acme`);
    const feed = sluice.subscribe(subscription);
    const repository = { full_name: 'acme/app' };
    let number = 0;
    const open = () =>
      sluice.sendWebhook({ name: 'acme', webhookSecret }, 'issues', {
        action: 'opened',
        repository,
        issue: { number: ++number },
      });
    // It gets only what comes after it has begun.
    await expect
      .poll(() => open().then(() => feed.received[0]))
      .toMatchObject({ type: 'EVENT_ALLOWED', event: { issueRef: expect.stringContaining('acme/app#') } });
  },
);

example('docs/api.md', 'the typed client sends, follows and ends', ['new SluiceClient'], async (input) => {
  const { shell } = await serverAndShell(SHOP);
  expect(await shell.run('node --input-type=module', { input, cwd: '.' })).toContain('Purchase');
});

example('docs/api.md', 'an MCP client starts with the settings', ['mcpServers'], async (settings) => {
  const { sluice, shell } = await serverAndShell(SHOP);
  const { token } = await sluice.createKey('READ');
  const server = JSON.parse(swap(settings, { 'a read key': token })).mcpServers.sluice;
  const client = new Client({ name: 'manual', version: '1' });
  onTestFinished(() => client.close());
  const env = { ...server.env, PATH: shell.env.PATH, SLUICE_URL: sluice.url };
  await client.connect(new StdioClientTransport({ ...server, env }));
  const { content } = await client.callTool({ name: 'get_config', arguments: {} });
  expect(content).toMatchObject([{ text: expect.stringContaining('name: shop') }]);
});

example(
  'docs/explain.md',
  'the operations explain, backtest and preview a replay',
  ['explanation {', 'backtest(', 'replayEvents('],
  async (explain, backtest, replay) => {
    const shop = await startShop({ name: 'crm' });
    await shop.receive([by('ci[bot]'), by('ann', { userId: 'ann' }), by('ann', { userId: 'ann' })]);
    expect((await shop.query(explain)).explanation.matchedRule).toBe('exclude payload /user/login matched *[bot]');
    expect((await shop.mutate(backtest)).report).toMatchObject({
      newlyBlockedCount: 0,
      after: { calls: { calls: 1 } },
    });
    await shop.setFilters({ exclude: [] });
    expect(await shop.mutate(replay)).toMatchObject({ newlyAllowed: 1, deliveries: 1 });
    expect(await shop.deliveries()).toHaveLength(2);
  },
);
