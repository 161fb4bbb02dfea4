import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Pruner } from '../../src/pipeline/upkeep/prune.js';
import { backUp } from '../../src/store/backup/backup.js';
import { copyToPostgres } from '../../src/store/backup/copyToPostgres.js';
import { webhookRequest } from '../fakes/github/webhooks.js';
import { EditPolledFiltersDocument } from '../generated/graphql.js';
import { provider, scratchFolder, unmigratedEnvironment } from '../support/database.js';
import { rowsOf } from '../support/rows.js';
import { startSluice } from '../support/server.js';
import { change, outage, summaries, WRITERS } from './outage.js';
import { drained, waiting } from './rig.js';

const CAN_WRITE = { field: 'user.permission', operator: 'equals', value: 'write' };

describe('a GitHub webhook whose look-up fails', () => {
  test.each([
    ['500', 'answered 500'],
    ['hang', 'did not answer in time'],
  ])('with %s waits on disk, says why, and wakes the agent once after a restart', async (fault, reason) => {
    const rig = await outage({}, fault);
    const agent = { name: 'agent', sources: ['main'], blueprint: 'ai-agent', parameters: { accounts: ['agent'] } };
    await rig.sluice.apply({ integrations: [{ ...agent, destination: { type: 'pull' } }] });
    rig.service.comment(rig.service.open(), '@agent please look');
    await rig.send();
    expect(await rig.events()).toEqual([]);
    expect(await rig.health()).toMatchObject({
      status: 'FAILING',
      waitingWebhooks: 2,
      message: expect.stringMatching(new RegExp(`^2 webhooks are waiting because .*${reason}`)),
    });

    await rig.restart();
    rig.mend();
    await rig.restart();
    await drained(rig);
    expect(await summaries(rig)).toEqual(['issue-created acme/app#1 write', 'comment-added acme/app#1 write']);
    expect(await rig.poll()).toMatchObject({ eventsIngested: 0, duplicates: 2 });
    await rig.decisions();
    expect(await rig.sluice.deliveries()).toHaveLength(1);
    expect(await rig.health()).toMatchObject({ status: 'HEALTHY' });
  });

  test('holds up the later webhooks of its item, sent at once or afterwards, and no others', async () => {
    const rig = await outage();
    const { service, fake } = rig;
    fake.onQuery = ({ variables }) => (variables.login === 'ann' ? '500' : undefined);
    const issue = service.open('ann');
    const first = rig.send();
    await expect.poll(() => fake.queries.length).toBeGreaterThan(0);
    service.comment(issue, 'At once', service.bot);
    await Promise.all([first, rig.send()]);
    service.comment(issue, 'Afterwards', 'bob');
    service.open(service.bot);
    service.open('bob');
    await rig.send();
    await expect
      .poll(() => summaries(rig))
      .toEqual(['issue-created acme/app#2 none', 'issue-created acme/app#3 write']);

    rig.mend();
    await drained(rig);
    expect((await summaries(rig)).slice(2)).toEqual([
      'issue-created acme/app#1 write',
      'comment-added acme/app#1 none',
      'comment-added acme/app#1 write',
    ]);
  });

  test('is stored in order of arrival when an outage ends, whichever was tried last', async () => {
    const rig = await outage();
    const people = ['p1', 'p2', 'p3'];
    for (const login of people) rig.service.open(login);
    await rig.send();
    const retried = async () =>
      (await rowsOf(rig.sluice.app.store, 'WaitingWebhook')).filter((row) => row.failedAt! > row.receivedAt);
    await expect.poll(retried).toHaveLength(people.length);
    rig.fake.onQuery = ({ variables }) => {
      if (variables.login !== 'p1') rig.mend();
      return 'forbidden';
    };
    await drained(rig);
    expect((await rig.events()).map(({ payload }) => payload.user.login)).toEqual(people);
  });

  test('is not held up by many others whose look-ups keep failing', async () => {
    const rig = await outage();
    rig.fake.onQuery = ({ variables }) => (variables.login === 'ann' ? 'forbidden' : undefined);
    for (let count = 0; count < 40; count++) rig.service.open('ann');
    rig.service.open('bob');
    await rig.send();
    await expect.poll(() => summaries(rig)).toEqual(['issue-created acme/app#41 write']);
    expect(await waiting(rig)).toBe(40);
  });

  test('shows in health and metrics when it cannot be read back, and holds up no other item or poll', async () => {
    const rig = await outage();
    const pull = rig.service.repository.openPull('ann');
    rig.service.open('bob');
    await rig.send();
    const { app, url, token } = rig.sluice;
    const metrics = async () =>
      (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
    expect(await metrics()).toContain('\nsluice_webhooks_waiting 2\n');
    await app.store.writes.run(({ sql }) => sql.run(`UPDATE "WaitingWebhook" SET request = 'x' WHERE position = 1`));
    rig.mend();
    await expect
      .poll(() => rig.health())
      .toMatchObject({ status: 'FAILING', message: expect.stringMatching(/^1 webhook .* Sluice could not store/) });
    expect(await summaries(rig)).toEqual(['issue-created acme/app#2 write']);
    expect(await metrics()).toContain('\nsluice_webhooks_waiting 1\n');
    rig.fake.advance(5000);
    pull.push('ann');
    expect(await rig.poll()).toMatchObject({ succeeded: true, eventsIngested: 2 });
  });

  test("is not overtaken by a poll's guess at its push, though a push with no webhook is still guessed", async () => {
    const rig = await outage();
    const { service, fake } = rig;
    const pulls = [service.repository.openPull(service.bot), service.repository.openPull(service.bot)];
    await rig.send();
    await rig.poll();
    fake.advance(5000);
    for (const pull of pulls) pull.push('ann');
    await rig.send();
    pulls[1]!.push('bob');
    expect(await rig.poll()).toMatchObject({ succeeded: true, eventsIngested: 1 });
    rig.mend();
    await drained(rig);
    await rig.poll();
    expect((await summaries(rig)).slice(2)).toEqual([
      'pr-synchronized acme/app#2 null',
      'pr-synchronized acme/app#1 write',
      'pr-synchronized acme/app#2 write',
    ]);
  });

  test('waits once however often it is redelivered, and is a duplicate if a poll gets there first', async () => {
    const rig = await outage();
    const { service } = rig;
    service.label(service.open(), 'bug');
    const webhooks = service.webhooks(rig.secret);
    const post = ({ body, headers }) => rig.sluice.post('/ingest/main', body, headers);
    for (const webhook of webhooks) {
      expect(await post(webhook)).toEqual({ status: 202, accepted: 1, duplicates: 0 });
      expect(await post(webhook)).toEqual({ status: 202, accepted: 0, duplicates: 1 });
    }
    expect(await waiting(rig)).toBe(2);

    // Their next look-up would race the poll.
    await rig.sluice.app.webhooks.stop();
    rig.mend();
    service.open('bob');
    expect(await rig.poll()).toMatchObject({ eventsIngested: 3 });
    expect(await waiting(rig)).toBe(2);
    await rig.restart();
    await drained(rig);
    expect(await rig.stored()).toEqual(rig.truth());
  });

  test('obeys a rate limit across a restart, and goes on at once with another credential', async () => {
    const rig = await outage(undefined, 'rate-limited');
    rig.service.open();
    await rig.send();
    expect(await rig.health()).toMatchObject({
      status: 'RATE_LIMITED',
      message: expect.stringMatching(/^1 webhook is waiting .* rate limited until/),
    });
    rig.mend();
    await rig.restart();
    const failedAt = async () => (await rowsOf(rig.sluice.app.store, 'WaitingWebhook'))[0].failedAt;
    const before = await failedAt();
    await expect.poll(failedAt).toBeGreaterThan(before!);
    expect(rig.fake.queries).toHaveLength(1);

    await rig.sluice.setSecret('token', (rig.fake.token = 'ghp_another'));
    await drained(rig);
    expect(await summaries(rig)).toEqual(['issue-created acme/app#1 write']);
  });

  test('shows a rejected token on a source that has nothing to poll', async () => {
    const rig = await outage();
    await rig.edit({ configuration: { baseUrl: rig.fake.baseUrl } });
    await rig.sluice.setSecret('token', 'ghp_wrong');
    rig.service.open();
    await rig.send();
    const message = expect.stringContaining('token rejected');
    expect(await rig.health()).toMatchObject({ status: 'FAILING', polled: false, waitingWebhooks: 1, message });
  });

  test.each([
    ['the credential is removed', (rig) => rig.edit({ secretName: null })],
    ['the source is deleted', (rig) => change(rig, 'deleteEventSource')],
    [
      'no rule reads the permission any more',
      (rig) => rig.sluice.mutate(EditPolledFiltersDocument, { input: { sourceId: 'main', filters: { include: [] } } }),
    ],
  ])('is stored with no permission once %s', async (_, act) => {
    const rig = await outage();
    rig.service.open();
    await rig.send();
    await act(rig);
    await expect.poll(() => rig.sluice.events()).toMatchObject([{ payload: { user: { permission: null } } }]);
    expect(await rowsOf(rig.sluice.app.store, 'WaitingWebhook')).toEqual([]);
  });

  test('rests while its source is disabled', async () => {
    const rig = await outage();
    rig.service.open();
    await rig.send();
    await change(rig, 'disableEventSource');
    await rig.restart();
    rig.mend();
    rig.fake.requests.length = 0;
    await rig.restart();
    expect(await rig.health()).toMatchObject({ status: 'DISABLED', message: expect.stringMatching(/^1 webhook is/) });
    expect(rig.fake.requests).toEqual([]);
    await change(rig, 'enableEventSource');
    await expect.poll(() => summaries(rig)).toEqual(['issue-created acme/app#1 write']);
  });

  test('is unreadable while it waits, and is then enriched and dated by its arrival', async () => {
    const rig = await outage({ filters: WRITERS, enrich: [{ remove: 'note' }] });
    const body = { note: 'private', sender: { login: 'ann' }, repository: { full_name: 'acme/app' } };
    await rig.sluice.sendWebhook({ name: 'main', webhookSecret: rig.secret }, 'repository_dispatch', body);
    const [row] = await rowsOf(rig.sluice.app.store, 'WaitingWebhook');
    expect(JSON.stringify(row) + Buffer.from(row.request, 'base64').toString()).not.toContain('private');
    rig.mend();
    await drained(rig);
    const [event] = await rig.events();
    expect(event.payload).not.toHaveProperty('note');
    expect(Date.parse(event.occurredAt)).toBe(row.receivedAt);
  });

  test('outlasts retention, and is in a backup and in a copy to PostgreSQL', async () => {
    const rig = await outage();
    rig.service.open();
    await rig.send();
    const { app, environment } = rig.sluice;
    const pruner = new Pruner(app, -1000);
    while (await pruner.step(app.leases.covering(0)!));
    const file = join(scratchFolder(), 'backup.db');
    await backUp({ dataDir: environment.SLUICE_DATA_DIR!, databaseUrl: environment.DATABASE_URL }, file);
    await rig.sluice.close();

    const restored = await unmigratedEnvironment();
    copyFileSync(file, join(restored.SLUICE_DATA_DIR!, 'sluice.db'));
    if (provider === 'postgresql') await copyToPostgres(restored.SLUICE_DATA_DIR!, restored.DATABASE_URL!);
    rig.mend();
    rig.sluice = await startSluice(restored);
    await expect.poll(() => summaries(rig)).toEqual(['issue-created acme/app#1 write']);
  });

  test('keeps its place whichever replica takes the next, and is stored once', async () => {
    const rig = await outage();
    const { service, sluice } = rig;
    const replicas = [sluice, provider === 'postgresql' ? await startSluice(sluice.environment) : sluice];
    const issue = service.open();
    const texts = ['One', 'Two', 'Three', 'Four'];
    for (const text of texts) service.comment(issue, text, service.bot);
    for (const [index, { body, headers }] of service.webhooks(rig.secret).entries()) {
      await replicas[(index + 1) % 2].post('/ingest/main', body, headers);
    }
    expect(await waiting(rig)).toBe(5);
    rig.mend();
    await drained(rig);
    expect((await rig.events()).map(({ payload }) => payload.comment?.body)).toEqual([undefined, ...texts]);
  });

  test('waits only if something may read the permission', async () => {
    const rig = await outage({});
    const lookup = { field: 'user.permission', table: { write: true }, into: 'trusted' };
    const settings = [
      [false, {}, { filters: { body: { user: { login: 'ann' } } }, steps: [{ remove: 'user' }] }],
      [false, {}, { sources: ['main'], filters: CAN_WRITE }],
      [true, { enrich: [{ lookup }] }, {}],
      [true, {}, { filters: { body: { user: { permission: 'write' } } } }],
      [true, {}, { event_filters: { 'issue-created': CAN_WRITE } }],
      [true, {}, { steps: [{ filter: { logic: 'none', rules: [CAN_WRITE] } }] }],
      [true, {}, { steps: [{ template: 'who: {{ .user }}' }] }],
      [true, {}, { steps: [{ jsonata: '$' }] }],
      [false, {}, { guards: { approval: {}, budget: { limit: 1, per: '1d', by: 'user.login' } } }],
      [true, {}, { guards: { approval: { when: CAN_WRITE } } }],
      [true, {}, { guards: { approval: { releaseOn: CAN_WRITE } } }],
      [true, {}, { guards: { cancelOn: CAN_WRITE } }],
      [true, {}, { group: 'agents', guards: { budget: { limit: 1, per: '1d', by: 'user.permission' } } }],
      [true, {}, { group: 'agents' }],
      [true, {}, { destination: { type: 'source', source: 'next' } }],
    ] as const;
    await rig.sluice.createSource('next');
    for (const [index, [waits, source, integration]] of settings.entries()) {
      const name = `source-${index}`;
      const secret = await rig.addSource(name, source);
      await rig.sluice.apply({ integrations: [{ name, sources: [name], ...integration }] });
      rig.service.open();
      await rig.deliver(rig.service.webhooks(secret), name);
      const found = [(await rig.health(name)).waitingWebhooks, (await rig.events(name)).length];
      expect(found, JSON.stringify([source, integration])).toEqual(waits ? [1, 0] : [0, 1]);
    }
  });
});

test("a check of a fork's commit waits for its pull request, by which order and guards go", async () => {
  const rig = await outage({});
  const { head } = rig.service.repository.openPull('ann');
  const [opened] = rig.fake.happenings;
  const check_suite = { id: 1, head_sha: head.oid, head_branch: null, pull_requests: [] };
  const payload = { action: 'completed', check_suite, repository: opened.payload.repository };
  rig.fake.onQuery = () => '500';
  await rig.deliver([webhookRequest('check_suite', 1, payload, { secret: rig.secret })]);
  expect(await waiting(rig)).toBe(1);
  rig.mend();
  await drained(rig);
  expect(await summaries(rig)).toEqual(['check-suite-completed acme/app#1 none']);
});

test("GitHub's refusal to list collaborators is an answer, so nothing waits", async () => {
  const rig = await outage();
  rig.mend();
  rig.service.repository.collaborators = null;
  rig.service.open();
  await rig.send();
  expect(await summaries(rig)).toEqual(['issue-created acme/app#1 null']);
});
