import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/model/duration.js';
import { EditPolledFiltersDocument, TryConnectionDocument } from '../generated/graphql.js';
import { iso, openIssues, setUp } from './rig.js';
import { SERVICES } from './services.js';

describe.each(SERVICES)('polling %s', (_, start) => {
  test('stores each happening once, even of an issue opened and closed between polls', async () => {
    const { service, poll, stored, truth, health } = await setUp(start());
    const issue = service.open();
    service.comment(issue, 'Hello');
    service.label(issue, 'bug');
    service.close(issue);

    const message = `Polled ${service.stream}: 4 new events.`;
    expect(await poll()).toMatchObject({ succeeded: true, fault: null, eventsIngested: 4, message });
    expect(await poll()).toMatchObject({ succeeded: true, eventsIngested: 0 });
    expect(await stored()).toEqual(truth());
    expect(await health()).toMatchObject({ status: 'HEALTHY', polled: true, lastEvent: { eventType: 'issue-closed' } });
  });

  test('the default rules block bots, slash commands and restricted comments', async () => {
    const { service, fake, poll, decisions } = await setUp(start());
    const issue = service.open();
    service.comment(issue, '/retest');
    const rules = ['/comment/body matched /*'];
    if (service.bot) {
      service.comment(issue, 'Beep', service.bot);
      rules.push('/user/login matched *[bot]');
    }
    if (service.sourceType === 'JIRA') {
      fake.comment(issue, 'For admins', { restricted: 'role' });
      rules.push('/comment/restricted matched true');
    }
    await poll();
    const matched = (await decisions()).map(({ matchedRule }) => matchedRule);
    expect(matched).toEqual([null, ...rules.map((rule) => `exclude payload ${rule}`)]);
  });

  test('keeps the pages before a failure, and one poll after a restart brings all the rest', async () => {
    const { service, fake, poll, stored, truth, restart } = await setUp(start());
    const [first, ...others] = openIssues(service, 160);
    let reads = 0;
    service.onRead(() => ++reads === (service.sourceType === 'JIRA' ? 2 : 7) && service.failRead());
    const failed = await poll();
    expect(failed).toMatchObject({ succeeded: false, fault: 'UNREACHABLE' });
    expect(failed.eventsIngested).toBeGreaterThan(0);
    expect(failed.eventsIngested).toBeLessThan(160);

    await restart();
    fake.advance(1000);
    service.comment(first, 'Behind the pass');
    service.comment(others.at(-1), 'Behind the pass');
    expect(await poll()).toMatchObject({ succeeded: true, eventsIngested: 162 - failed.eventsIngested });
    expect(await stored()).toEqual(truth());
  });

  test('reads nothing again after a restart or an edit to filters', async () => {
    const rig = await setUp(start());
    openIssues(rig.service, 3);
    rig.fake.advance(HOUR);
    await rig.poll();
    await rig.sluice.mutate(EditPolledFiltersDocument, { input: { sourceId: 'main', filters: { exclude: [] } } });
    await rig.restart();
    rig.service.open();
    expect(await rig.poll()).toMatchObject({ eventsIngested: 1, duplicates: 0 });
  });

  test('an earlier `since` backfills, which wakes no integration until deliverBackfill is set', async () => {
    const { service, fake, sluice, poll, edit, decisions } = await setUp(start(), { since: null });
    await sluice.apply({ integrations: [{ name: 'agent', sources: ['main'], destination: { type: 'pull' } }] });
    const began = fake.now;
    const issues = [DAY / 2, DAY / 2].map((wait) => (fake.advance(wait), service.open()));
    fake.now = Date.now();
    service.comment(issues[0], 'Live');
    expect(await poll()).toMatchObject({ eventsIngested: 1 });

    await edit({ since: iso(began + DAY) });
    expect(await poll()).toMatchObject({ eventsIngested: 1 });
    expect(await decisions()).toHaveLength(2);
    expect(await sluice.deliveries()).toMatchObject([{ payload: { comment: { body: 'Live' } } }]);

    await edit({ since: iso(began), deliverBackfill: true });
    expect(await poll()).toMatchObject({ eventsIngested: 1 });
    await decisions();
    expect(await sluice.deliveries()).toHaveLength(2);
  });

  test('says that a token is rejected, logs only changes of health, and recovers with a new secret', async () => {
    const { service, sluice, poll, health, stored, truth } = await setUp(start());
    const wrong = service.credential.replace(/.$/, '!');
    await sluice.setSecret('token', wrong);
    service.open();
    await poll();
    await poll();
    const failing = await health();
    expect(failing).toMatchObject({ status: 'FAILING', lastPoll: { fault: 'UNAUTHORIZED' } });
    expect(failing.message).toContain('token rejected');
    expect(failing.message).not.toContain(wrong);

    await sluice.setSecret('token', service.credential);
    await poll();
    await poll();
    expect(await health()).toMatchObject({ status: 'HEALTHY' });
    expect(await stored()).toEqual(truth());
    expect(await sluice.activity({ types: ['POLL_FAILED', 'POLL_RECOVERED'] })).toMatchObject([
      { type: 'POLL_FAILED', detail: failing.message },
      { type: 'POLL_RECOVERED' },
    ]);
  });

  test('says what was not found, and loses nothing once the name is mended', async () => {
    const { service, poll, health, edit, stored, truth } = await setUp(start());
    await edit({ configuration: { ...service.configuration, ...service.missing } });
    service.open();
    expect(await poll()).toMatchObject({ fault: 'NOT_FOUND' });
    expect((await health()).message).toMatch(/(repository|project) not found/);
    await edit({ configuration: service.configuration });
    await poll();
    expect(await stored()).toEqual(truth());
  });

  test('a rate limit rests every source with that token, across a restart, but not a new token', async () => {
    const rig = await setUp(start());
    const { service, fake, poll } = rig;
    await rig.sluice.setSecret('copy', service.credential);
    await rig.addSource('other', { secretName: 'copy' });
    service.limitRead();
    const limited = await poll();
    expect(limited).toMatchObject({ fault: 'RATE_LIMITED', message: expect.stringContaining('rate limited until') });
    expect(await rig.health()).toMatchObject({ status: 'RATE_LIMITED' });

    fake.requests.length = 0;
    expect(await poll('other')).toEqual(limited);
    await rig.restart();
    expect(await poll('other')).toEqual(limited);
    expect(fake.requests).toEqual([]);

    await rig.sluice.setSecret('copy', `${service.credential}2`);
    expect(await poll('other')).toMatchObject({ fault: 'UNAUTHORIZED' });
  });

  test('testConnection names what it reaches, or the setting at fault', async () => {
    const { service, sluice } = await setUp(start(), null);
    const { sourceType, configuration } = service;
    const attempt = (changes) =>
      sluice.query(TryConnectionDocument, { input: { sourceType, configuration, secretName: 'token', ...changes } });
    await sluice.setSecret('wrong', `${service.credential}2`);

    expect(await attempt({})).toEqual({ found: [service.stream], userErrors: [] });
    for (const [changes, path, message] of [
      [{ secretName: 'wrong' }, 'secretName', 'token rejected'],
      [{ secretName: 'tokn' }, 'secretName', 'Did you mean "token"?'],
      [{ secretName: null }, 'secretName', 'Name a secret'],
      [{ configuration: { ...configuration, ...service.missing } }, 'configuration', 'not found'],
    ]) {
      expect(await attempt(changes)).toEqual({
        found: [],
        userErrors: [{ path: [path], message: expect.stringContaining(message) }],
      });
    }
  });
});
