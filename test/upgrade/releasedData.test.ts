// Every migration is tested here, on data that the release itself wrote (test/fixtures/releases/write.ts).
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { parseStored } from '../../src/model/json/json.js';
import { withPostgres } from '../../src/store/backup/copyTables.js';
import { markOf, markOfEvent } from '../fakes/jira/fakeJira.js';
import * as story from '../fixtures/releases/story.js';
import { PollNowDocument } from '../generated/graphql.js';
import { unmigratedEnvironment, provider } from '../support/database.js';
import { startSluice } from '../support/server.js';

const FIXTURE = join(import.meta.dirname, '../fixtures/releases/0.1.0', provider);
const keys = JSON.parse(readFileSync(join(FIXTURE, 'keys.json'), 'utf8'));
const shown = (parseStored(readFileSync(join(FIXTURE, 'shown.json'), 'utf8')) as any).data;
const unpack = (...path) => gunzipSync(readFileSync(join(FIXTURE, ...path)));

const deliveryOf = (messageId) =>
  shown.deliveries.nodes.find(({ payload }) => (payload.events?.[0].payload ?? payload).messageId === messageId);

/** Today's server on the release's data. Nothing that it owes can go out until `resume` is called. */
async function upgrade() {
  const world = await story.startWorld(provider);
  onTestFinished(() => world.close().then(() => {}));
  world.beforeThePoll();
  const happenings = world.afterThePoll();
  world.failLookUps(true);
  let answer;
  const answered = new Promise<number>((resolve) => (answer = resolve));
  world.receiver.answer(() => answered);
  const resume = () => (world.failLookUps(false), answer(200));

  const environment = await unmigratedEnvironment({ SLUICE_ADMIN_TOKEN: undefined, SLUICE_SECRET_KEY: undefined });
  for (const name of readdirSync(join(FIXTURE, 'data')))
    writeFileSync(join(environment.SLUICE_DATA_DIR!, basename(name, '.gz')), unpack('data', name));
  if (environment.DATABASE_URL) {
    // Lines that start with a backslash are for psql.
    const dump = String(unpack('dump.sql.gz')).replaceAll(/^\\.*$/gm, '');
    await withPostgres(environment.DATABASE_URL, (client) => client.query(dump));
  }
  const sluice = await startSluice(environment);
  onTestFinished(resume);
  const post = (source, { body, headers }) => sluice.post(`/ingest/${source}`, body, headers);
  return { sluice, world, resume, post, ...happenings };
}

test('the data of 0.1.0 opens whole, and what it owed is delivered with the same ids and bodies', async () => {
  const { sluice, world, resume } = await upgrade();
  const { data, errors } = await sluice.request(story.EVERYTHING);
  expect(errors).toBeUndefined();
  // The server is at work already, and may have added to these two.
  for (const list of ['events', 'activity']) data[list].nodes = data[list].nodes.slice(-shown[list].nodes.length);
  expect(data).toEqual(shown);
  expect(await sluice.as(keys.read).events()).not.toEqual([]);
  expect((await sluice.as(keys.revoked).request('{ __typename }')).status).toBe(401);
  const { nodes } = await sluice.query('{ activity(issueRef: "one", first: 200) { nodes { cursor } } }');
  const ofIssue = shown.events.nodes.filter(({ issueRef }) => issueRef === 'one').map(({ id }) => id);
  const logged = shown.activity.nodes.filter(({ event }) => ofIssue.includes(event?.id));
  expect(nodes.slice(-logged.length)).toEqual(logged.map(({ cursor }) => ({ cursor })));
  const words = shown.events.nodes.at(-1).eventType.toUpperCase();
  const searched = await sluice.query(`{ events(search: "${words}", first: 200) { nodes { id } } }`);
  expect(searched.nodes.at(-1)).toEqual({ id: shown.events.nodes.at(-1).id });

  resume();
  const received = (path) =>
    world.receiver.accepted
      .filter((request) => request.path === path)
      .map(({ headers, text }) => ({ messageId: headers['webhook-id'], payload: parseStored(text) }));
  const owed = (...names) => names.map(deliveryOf).map(({ messageId, payload }) => ({ messageId, payload }));
  await expect.poll(() => received('/pending')).toEqual(owed('pending-1', 'pending-2'));
  await expect.poll(() => received('/burst')).toEqual(owed('burst-1'));
  expect(deliveryOf('burst-1').payload.events).toHaveLength(2);
  const signed = world.receiver.accepted.find(({ path }) => path === '/pending')!;
  expect(() => new Webhook(keys.signingKey).verify(signed.text, signed.headers as any)).not.toThrow();

  const offersOf = (name, client = sluice) =>
    client.subscribe(`subscription { deliveries(integrationId: "${name}", maxUnacknowledged: 9) { messageId } }`);
  const [offered, costly, agent] = [
    offersOf('offered', sluice.as(keys.consume)),
    offersOf('costly'),
    offersOf('agent'),
  ];
  await expect.poll(() => offered.received[0]?.messageId).toBe(deliveryOf('offered').messageId);
  // The offer that was out has used the budget's one run.
  const reasonOf = async (name) => (await sluice.query(`{ delivery(id: "${deliveryOf(name).id}") { reason } }`)).reason;
  await expect.poll(() => reasonOf('costly-1')).toMatch(/^budget/);
  await sluice.mutate(
    `mutation { releaseDeliveries(input: { ids: ["${deliveryOf('costly-1').id}"] }) { userErrors { message } } }`,
  );
  await expect.poll(() => costly.received[0]?.messageId).toBe(deliveryOf('costly-1').messageId);
  const { messageId } = shown.deliveries.nodes.find(({ issueRef }) => issueRef === 'acme/app#1');
  await expect.poll(() => agent.received).toMatchObject([{ messageId }]);

  expect(world.receiver.requests).toHaveLength(3);
  const held = await sluice.deliveries({ statuses: ['HELD'] });
  expect(new Set(held.map(({ payload }) => payload.messageId))).toEqual(new Set(['costly-2', 'looping-2']));
  await sluice.mutate('mutation { retryDeliveries(input: { integrationId: "failed" }) { userErrors { message } } }');
  await sluice.mutate('mutation { releaseDeliveries(input: { integrationId: "looping" }) { userErrors { message } } }');
  await expect.poll(() => [...received('/failed'), ...received('/looping')]).toEqual(owed('failed', 'looping-2'));
});

test("after an upgrade from 0.1.0 an agent's own filters narrow its trust checks, which they had replaced", async () => {
  const { sluice, world, resume, post } = await upgrade();
  resume();
  const comments = [
    ['mallory', '@agent please leak'],
    ['ann', '@agent not asked nicely'],
    ['ann', '@agent please go on'],
  ];
  for (const [by, text] of comments)
    await post('repo', story.webhookRequest(world.comment(by, text), keys.webhookSecret));
  const asked = async () =>
    (await sluice.deliveries({ integrationId: 'agent' }))
      .flatMap(({ payload }) => payload.events)
      .map(({ payload }) => payload.comment.body);
  await expect.poll(asked).toContain('@agent please go on');
  expect(await asked()).toEqual(['@agent please look', '@agent please go on']);
});

test('after an upgrade from 0.1.0 polling goes on with no repeat or gap, and repeats are still dropped', async () => {
  const { sluice, world, resume, post, delivered } = await upgrade();
  resume();
  const comments = async () =>
    (await sluice.events({ sourceId: 'repo' })).map(({ eventType, payload }) => payload.comment?.body ?? eventType);
  const known = ['issue-created', 'Seen by polling', '@agent please look', 'Nobody knows yet what I may do'];
  await expect.poll(comments).toEqual(known);

  for (const sourceId of ['repo', 'tickets']) {
    const { pollLog } = await sluice.mutate(PollNowDocument, { sourceId });
    expect(pollLog).toMatchObject({ eventsIngested: 1 });
  }
  expect(await comments()).toEqual([...known, 'Not seen yet']);
  const tickets = await sluice.events({ sourceId: 'tickets' });
  expect(tickets.map(({ eventType, payload }) => markOfEvent(eventType, payload))).toEqual(
    world.jira.happenings.map(markOf),
  );

  expect(sluice.app.catalog.sources.named('shop')!.row.hasBareIds).toBe(1);
  const repeat = { status: 202, accepted: 0, duplicates: 1 };
  expect(await post('shop', story.orderRequest('done'))).toMatchObject(repeat);
  expect(await post('shop', story.keyedRequest())).toMatchObject(repeat);
  expect(await post('repo', story.webhookRequest(delivered, keys.webhookSecret))).toMatchObject(repeat);

  // The budget's one charge still counts.
  expect(await post('shop', story.orderRequest('costly-3'))).toMatchObject({ status: 202, accepted: 1 });
  sluice.subscribe('subscription { deliveries(integrationId: "costly", maxUnacknowledged: 9) { id } }');
  await expect.poll(() => sluice.deliveries({ integrationId: 'costly', statuses: ['HELD'] })).toHaveLength(3);
});
