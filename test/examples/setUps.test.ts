import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Analytics } from '@segment/analytics-node';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { commandWith, fileWith, reopen, setUp } from '../cli/support.js';
import { EXAMPLES, receiver, settled } from './support.js';

test.each(readdirSync(EXAMPLES))('%s passes its own `sluice test` file', async (name) => {
  const files = ['sluice.yaml', 'sluice.test.yaml'].map((file) => join(EXAMPLES, name, file));
  expect(await commandWith().text('test', ...files)).toContain('tests, 0 failed.');
});

test("Segment's SDK reaches the CRM and Slack by their rules, and an opt-out sticks", async () => {
  const [crm, slack] = [await receiver(), await receiver({ body: 'ok' })];
  const { sluice, cli } = await setUp();
  await cli.pipe(crm.url, 'secrets', 'set', 'crm-url');
  await cli.pipe(slack.url, 'secrets', 'set', 'slack-url');
  await cli.text('apply', join(EXAMPLES, 'segment-crm-slack/sluice.yaml'));
  // With a second source, only the key can say which is meant.
  await sluice.createSource('other');
  const { token: writeKey } = await cli.json('keys', 'create', 'shop-sdk', '--role', 'ingest', '--source', 'shop');
  const [, { ingestUrl: host }] = await cli.json('sources', 'list');

  const analytics = new Analytics({ writeKey, host });
  const on = (day) => new Date(`2026-03-0${day}T12:00:00Z`);
  const consent = (day, optedIn) =>
    analytics.identify({
      userId: 'nia',
      timestamp: on(day),
      traits: { email: 'nia@example.com', opted_in_marketing: optedIn },
    });
  const buy = (userId, order_id, revenue, country) =>
    analytics.track({ userId, event: 'Purchase', properties: { order_id, revenue }, context: { geo: { country } } });

  buy('guest', 'A-1', 9, 'FR');
  consent(1, true);
  buy('nia', 'A-2', 24, 'GB');
  consent(3, false);
  buy('nia', 'A-3', 0, 'GB');
  await analytics.flush();
  await settled(sluice);
  await sluice.close();

  const restarted = await reopen(sluice);
  buy('nia', 'A-4', 5, 'FR');
  consent(2, true);
  buy('nia', 'A-5', 30, 'GB');
  await analytics.closeAndFlush();
  await settled(restarted);

  const told = crm.requests.map(({ json }) => json);
  expect(await restarted.events({ sourceId: 'shop' })).toHaveLength(8);
  expect(told.filter(({ activity }) => activity === 'Purchase')).toEqual([
    { email: 'nia@example.com', activity: 'Purchase', subscribed: true },
  ]);
  expect(told.map(({ subscribed }) => subscribed)).toEqual([true, true, false, false]);
  expect(slack.requests.map(({ json }) => json.text)).toEqual(['Order A-2: £24', 'Order A-5: £30']);
});

test("the Knative Service's manifest serves as a function, at its probe's path too", async () => {
  const text = readFileSync(join(EXAMPLES, 'manifest-chain/knative-service.yaml'), 'utf8');
  const [configMap, service] = parseAllDocuments(text).map((document) => document.toJS());
  const [{ args, env, readinessProbe }] = service.spec.template.spec.containers;
  expect(env).toContainEqual({ name: 'SLUICE_HOST', value: '0.0.0.0' });
  const running = commandWith({ PORT: '0' }).start(args[0], fileWith(configMap.data[args[1].split('/').at(-1)]));
  const [, url] = await running.printed(/listening on (\S+)\n/);

  expect((await fetch(url + readinessProbe.httpGet.path)).status).toBe(200);
  const events = readFileSync(join(EXAMPLES, 'manifest-chain/events.jsonl'), 'utf8').trim().split('\n');
  const headers = { 'content-type': 'application/cloudevents+json' };
  const replies = await Promise.all(events.map((body) => fetch(url!, { method: 'POST', headers, body })));
  expect(replies.map(({ status }) => status)).toEqual([200, 202, 202]);
});
