import { expect, test, vi } from 'vitest';
import { http } from '../../../src/kinds/sources/http/kind.js';
import { PROVIDERS } from '../../../src/kinds/sources/http/providers/providers.js';
import { startSluice } from '../../support/server.js';
import { deliver, hmac, NEXT_SECRET, SECRET, SENDERS, slackHeaders, webhookOf } from './senders.js';

const providerOf = (name) => name.split(',')[0];

async function withSource(provider, configuration = {}) {
  const sluice = await startSluice();
  await sluice.setSecret('first', SECRET);
  await sluice.setSecret('next', NEXT_SECRET);
  const configure = (signingSecret, more = {}) =>
    sluice.apply({
      sources: [{ name: 'hooks', type: 'http', signingSecret, configuration: { provider, ...configuration, ...more } }],
    });
  await configure('first');
  return { sluice, configure, post: (webhook) => deliver(sluice, 'hooks', webhook) };
}

test('every provider has a sample', () => {
  expect([...new Set(Object.keys(SENDERS).map(providerOf))]).toEqual(Object.keys(PROVIDERS));
});

test.each(Object.keys(SENDERS))('%s: a signed sample is stored once, and no other is', async (name) => {
  const { window, coversBody = true, stored } = SENDERS[name];
  const { sluice, post } = await withSource(providerOf(name));
  const mismatch = { status: 401, text: expect.stringContaining('does not match') };
  const sample = webhookOf(name);
  expect(await post(webhookOf(name, { secret: NEXT_SECRET }))).toEqual(mismatch);
  if (coversBody) expect(await post({ ...sample, body: sample.body.replace('Zoë', 'Zoe') })).toEqual(mismatch);
  expect((await post({ body: sample.body })).status).toBe(401);
  for (const offset of window ? [-window - 5, window + 3600] : []) {
    const stale = await post(webhookOf(name, { at: Date.now() + offset * 1000 }));
    expect(stale).toEqual({ status: 401, text: expect.stringContaining('too far from now') });
  }
  expect(await sluice.events()).toEqual([]);

  expect((await post(webhookOf(name))).status).toBe(200);
  expect((await post(webhookOf(name, { at: Date.now() + 2000 }))).status).toBe(200);
  expect(await sluice.events()).toMatchObject([stored]);
  await post(webhookOf(name, { id: 'two' }));
  expect(await sluice.events()).toHaveLength(2);
});

test('a signed time cannot be moved', async () => {
  const { post } = await withSource('slack');
  const old = webhookOf('slack', { at: Date.now() - 3_600_000 });
  old.headers['x-slack-request-timestamp'] += 3600;
  expect((await post(old)).text).toContain('does not match');
});

test('both secrets work while one replaces the other, and then only the new one', async () => {
  const { configure, post } = await withSource('stripe');
  const statuses = () =>
    Promise.all([SECRET, NEXT_SECRET].map(async (secret) => (await post(webhookOf('stripe', { secret }))).status));
  await configure('first', { secondSecret: 'next' });
  expect(await statuses()).toEqual([200, 200]);
  await configure('next');
  expect(await statuses()).toEqual([401, 200]);
  await expect(configure('next', { secondSecret: 'absent' })).rejects.toThrow();
});

test.each([
  ['github', 'x-hub-signature-256', { 'x-github-event': 'ping' }, '{}'],
  ['jira', 'x-hub-signature', {}, '{"webhookEvent":"project_created","timestamp":1772359200000}'],
])('a %s source takes its second secret too', async (type, header, others, body) => {
  const { sluice } = await withSource('stripe');
  await sluice.apply({
    sources: [{ name: 'work', type, signingSecret: 'first', configuration: { secondSecret: 'next' } }],
  });
  const post = async (secret) =>
    (await deliver(sluice, 'work', { body, headers: { ...others, [header]: `sha256=${hmac(secret, body)}` } })).status;
  expect([await post(SECRET), await post(NEXT_SECRET), await post('other')]).toEqual([202, 202, 401]);
});

async function typesFromSentry(sent) {
  const { sluice, post } = await withSource('sentry');
  for (const [type, data] of sent) {
    const [resource, action] = type.split('.');
    const { body, headers } = webhookOf('sentry', { payload: { action, data } });
    await post({ body, headers: { ...headers, 'sentry-hook-resource': resource } });
  }
  return (await sluice.events()).map(({ eventType }) => eventType);
}

test('what can happen only once in Sentry is stored once, although each retry has a new request id', async () => {
  const sent = [
    ['error.created', { error: { event_id: 'e1', issue_id: '1' } }],
    ['event_alert.triggered', { event: { event_id: 'e1', issue_id: '1' }, triggered_rule: 'Page' }],
    ['event_alert.triggered', { event: { event_id: 'e1', issue_id: '1' }, triggered_rule: 'Fix' }],
    ['issue.created', { issue: { id: '1' } }],
    ['comment.created', { comment_id: 1, timestamp: '2026-03-01T10:00:00Z' }],
    ['comment.deleted', { comment_id: 1, timestamp: '2026-03-01T10:00:00Z' }],
    ['metric_alert.resolved', { metric_alert: { id: '1' } }],
    ['installation.created', { installation: { uuid: 'u' } }],
    ['installation.deleted', { installation: { uuid: 'u' } }],
  ];
  expect(await typesFromSentry([...sent, ...sent])).toEqual(sent.map(([type]) => type));
});

test('a Sentry issue that is resolved or assigned again, with an equal body, is stored again', async () => {
  const types = ['resolved', 'unresolved', 'resolved', 'assigned', 'assigned'].map((action) => `issue.${action}`);
  expect(await typesFromSentry(types.map((type) => [type, { issue: { id: '1' } }]))).toEqual(types);
});

test("the example in Slack's documentation is taken, as a command without its token", () => {
  vi.spyOn(Date, 'now').mockReturnValue(1_531_420_618_000);
  const request = {
    path: '',
    headers: {
      'content-type': 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': '1531420618',
      'x-slack-signature': 'v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503',
    },
    body: Buffer.from(
      'token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c',
    ),
  };
  const configuration = { provider: 'slack' };
  expect(http.receive.verify(request, () => '8f742231b10e8888abcd99yyyzzz85a5', configuration)).toBe('signed');
  const [event] = http.receive.read(request, configuration).events;
  expect(event).toMatchObject({ eventType: '/webhook-collect', payload: { value: { user_name: 'roadrunner' } } });
  expect(event.payload.text).not.toContain('xyzz0');
});

test("Atlassian's example signature is taken for Bitbucket", () => {
  const headers = { 'x-hub-signature': 'sha256=a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9' };
  const request = { path: '', headers, body: Buffer.from('Hello World!') };
  expect(http.receive.verify(request, () => "It's a Secret to Everybody", { provider: 'bitbucket' })).toBe('signed');
});

test('Slack gets its challenge back only when it is signed, and an empty answer to a click', async () => {
  const { sluice, post } = await withSource('slack');
  const handshake = webhookOf('slack', { payload: { type: 'url_verification', challenge: '3eZbrw', token: 't' } });
  expect((await post({ body: handshake.body })).status).toBe(401);
  expect(await post(handshake)).toEqual({ status: 200, text: '3eZbrw' });

  const body = `payload=${encodeURIComponent('{"type":"block_actions","trigger_id":"1.2","token":"t"}')}`;
  const headers = {
    ...slackHeaders({ secret: SECRET, body, at: Date.now() }),
    'content-type': 'application/x-www-form-urlencoded',
  };
  expect(await post({ body, headers })).toEqual({ status: 200, text: '' });
  expect((await sluice.events()).map(({ payload }) => payload)).toEqual([{ type: 'block_actions', trigger_id: '1.2' }]);
});

test.each([
  ['stripe', { data: { object: { id: 'pi_1', client_secret: 'hidden' } } }],
  ['sentry', { data: { installation: { code: 'hidden' } } }],
  ['gitea', { secret: 'hidden' }],
  ['slack', { event: { bot_access_token: 'hidden' } }],
])("the credential in %s's payload is not kept", (provider, payload) => {
  const body = Buffer.from(`{"big":9007199254740993,${JSON.stringify(payload).slice(1)}`);
  const [event] = http.receive.read({ path: '', headers: {}, body }, { provider }).events;
  expect(event.payload.text).toContain('9007199254740993');
  expect(event.payload.text).not.toContain('hidden');
});

test("Shopify's topics that share an event id are separate events", async () => {
  const { sluice, post } = await withSource('shopify');
  const paid = webhookOf('shopify');
  await post(webhookOf('shopify'));
  await post({ ...paid, headers: { ...paid.headers, 'x-shopify-topic': 'orders/paid' } });
  expect((await sluice.events()).map(({ eventType }) => eventType)).toEqual(['orders/create', 'orders/paid']);
});

test('saved payloads that are sent twice with a key and one Idempotency-Key are each stored once', async () => {
  const { sluice } = await withSource('gitea');
  const send = () => sluice.send('hooks', [{ n: 1 }, { n: 2 }], { 'idempotency-key': 'k' });
  expect([await send(), await send()]).toMatchObject([{ accepted: 2 }, { accepted: 0, duplicates: 2 }]);
});

test("a source's pointers come before its provider's", async () => {
  const { sluice, post } = await withSource('stripe', {
    refPointer: '/data/object/name',
    idPointer: '/data/object/id',
  });
  for (const id of ['one', 'two']) await post(webhookOf('stripe', { id }));
  expect(await sluice.events()).toMatchObject([{ eventType: 'invoice.paid', issueRef: 'Zoë' }]);
});

test.each([
  [{ prefix: 'sha256=' }, (secret, body) => `sha256=${hmac(secret, body).toUpperCase()}`],
  [{ algorithm: 'sha1', encoding: 'base64' }, (secret, body) => hmac(secret, body, 'base64', 'sha1')],
  [{ algorithm: 'sha512' }, (secret, body) => hmac(secret, body, 'hex', 'sha512')],
  [{ algorithm: 'token', prefix: 'Token ' }, (secret) => `Token ${secret}`],
])('verify: %j takes only its own signature', (verify, sign) => {
  const signing = (value) =>
    http.receive.verify({ path: '', headers: { 'x-proof': value }, body: Buffer.from('{ }') }, () => SECRET, {
      verify: { header: 'X-Proof', ...verify },
    });
  expect(signing(sign(SECRET, '{ }'))).toBe('signed');
  for (const wrong of [sign(NEXT_SECRET, '{ }'), sign(SECRET, '{ }').slice(0, -2), sign('', '{ }'), 'é'])
    expect(signing(wrong)).toBe('wrong-signature');
  expect(signing(undefined)).toBe('unsigned');
});
