// Each documented form of an integration's filters and of a manifest, from a file to what is delivered.
import { describe, expect, test } from 'vitest';
import { startSluice } from '../support/server.js';
import { receiver, settled } from './support.js';

/** Sends each event, and gives the numbers of those that each integration was sent. */
async function delivered(integrations, events, blueprints: object[] = []) {
  const [sluice, hook] = [await startSluice(), await receiver()];
  await sluice.apply({
    sources: [{ name: 'shop', type: 'http' }],
    blueprints,
    integrations: Object.entries<object>(integrations).map(([name, rules]) => ({
      name,
      sources: ['shop'],
      destination: { type: 'webhook', url: `${hook.url}/${name}` },
      ...rules,
    })),
  });
  await sluice.send(
    'shop',
    events.map((event, n) => ({ n, ...event })),
  );
  await settled(sluice);
  const numbersOf = (name) => hook.requests.filter(({ path }) => path === `/${name}`).map(({ json }) => json.n);
  return Object.fromEntries(Object.keys(integrations).map((name) => [name, numbersOf(name).sort((a, b) => a - b)]));
}

describe("an integration's filters", () => {
  const isSet = (field) => ({ field, operator: 'is_set' });
  const equals = (field, value) => ({ field, operator: 'equals', value });
  const all = (...rules) => ({ logic: 'all', rules });
  const any = (...rules) => ({ logic: 'any', rules });
  const traits = { email: 'nia@example.com' };

  test('all needs every rule, any needs one, and groups nest', async () => {
    const integrations = {
      all: { filters: all(isSet('traits.email'), equals('properties.currency', 'EUR')) },
      any: { filters: any(equals('properties.source', 'kiosk'), equals('properties.source', 'app')) },
      nested: {
        filters: all(
          isSet('traits.email'),
          any(equals('properties.country', 'IE'), equals('properties.country', 'NZ')),
        ),
      },
    };
    const events = [
      { traits, properties: { currency: 'EUR', source: 'kiosk', country: 'IE' } },
      { traits, properties: { currency: 'NZD', source: 'app', country: 'NZ' } },
      { traits, properties: { currency: 'EUR', source: 'phone', country: 'FR' } },
      { properties: { currency: 'EUR', country: 'IE' } },
    ];
    expect(await delivered(integrations, events)).toEqual({ all: [0, 2], any: [0, 1], nested: [0, 1] });
  });

  test('a null or missing email drops the event for that integration alone', async () => {
    const integrations = { mail: { filters: all(isSet('traits.email')) }, warehouse: {} };
    const events = [{ traits }, { traits: { email: null } }, {}];
    expect(await delivered(integrations, events)).toEqual({ mail: [0], warehouse: [0, 1, 2] });
  });

  test('a filter for purchases leaves other types alone', async () => {
    const ads = { event_filters: { Purchase: all(equals('traits.opted_in_marketing', true)) } };
    const events = [
      { event: 'Purchase', traits: { opted_in_marketing: true } },
      { event: 'Purchase', traits: { opted_in_marketing: false } },
      { event: 'Purchase' },
      { event: 'Page View' },
      { event: 'Add to Cart', traits: { opted_in_marketing: false } },
    ];
    expect(await delivered({ ads }, events)).toEqual({ ads: [0, 3, 4] });
  });

  test('an event must pass the global filter, the one for its type, and then the steps', async () => {
    const rules = {
      filters: all(equals('context.geo.country', 'IE')),
      event_filters: { Purchase: all(isSet('properties.revenue')) },
    };
    const from = (country, event, properties = {}) => ({ event, properties, context: { geo: { country } } });
    const events = [
      from('IE', 'Purchase', { revenue: 5 }),
      from('IE', 'Purchase'),
      from('NZ', 'Purchase', { revenue: 5 }),
      from('IE', 'Page View'),
    ];
    const stepped = { ...rules, steps: [{ filter: equals('event', 'Purchase') }] };
    expect(await delivered({ rules, stepped }, events)).toEqual({ rules: [0, 3], stepped: [0] });
  });

  test("a blueprint's filters apply until they are overridden", async () => {
    const defaults = {
      filters: all(isSet('traits.email')),
      event_filters: { Purchase: all(isSet('properties.order_id'), isSet('properties.revenue')) },
    };
    const integrations = { plain: { blueprint: 'contacts' }, own: { blueprint: 'contacts', filters: all() } };
    const properties = { order_id: 'A-1', revenue: 5 };
    const events = [
      { event: 'Purchase', traits, properties },
      { event: 'Purchase', traits, properties: { revenue: 5 } },
      { event: 'Purchase', properties },
      { event: 'Page View', traits },
    ];
    expect(await delivered(integrations, events, [{ name: 'contacts', defaults }])).toEqual({
      plain: [0, 3],
      own: [0, 2, 3],
    });
  });
});

describe('a subscription', () => {
  const API_VERSIONS = {
    Filter: 'kfilter.mattmoor.io',
    Transform: 'kfilter.mattmoor.io',
    Service: 'serving.knative.dev',
  };
  const channel = (name) => ({ apiVersion: 'eventing.knative.dev/v1alpha1', kind: 'Channel', name });

  /** Sends each body through one subscriber, and gives what reaches the reply channel. */
  async function replies(kind, spec, bodies, typeOf = (_body) => 'order') {
    const sluice = await startSluice();
    const ref = { apiVersion: `${API_VERSIONS[kind]}/v1alpha1`, kind };
    const subscription = {
      apiVersion: 'eventing.knative.dev/v1alpha1',
      kind: 'Subscription',
      metadata: { name: 'link' },
      spec: {
        channel: channel('in'),
        subscriber: { ref: { ...ref, name: 'step' } },
        reply: { channel: channel('out') },
      },
    };
    await sluice.apply(
      [{ ...ref, metadata: { name: 'step' }, spec }, subscription].map((each) => JSON.stringify(each)).join('\n---\n'),
    );
    for (const [id, body] of bodies.entries()) {
      const headers = {
        'ce-specversion': '1.0',
        'ce-id': id,
        'ce-source': '/till',
        'ce-subject': 'one',
        'ce-type': typeOf(body),
      };
      await sluice.send('in', body, headers);
    }
    await settled(sluice);
    return (await sluice.events({ sourceId: 'out' })).map(({ payload }) => payload);
  }

  test('to a Filter on the event type keeps that type', async () => {
    const bodies = [{ is: 'order' }, { is: 'refund' }];
    expect(await replies('Filter', { eventType: 'order' }, bodies, ({ is }) => is)).toEqual([{ is: 'order' }]);
  });

  const ANY = '[anything]';
  test.each([
    ['part of an object', { size: 'L' }, [{ size: 'L' }, { size: 'L', gift: true }], [{ size: 'S' }, {}]],
    [
      'the start of an array',
      { tags: ['a', 'b'] },
      [{ tags: ['a', 'b', 'c'] }],
      [{ tags: ['b', 'a'] }, { tags: ['a'] }],
    ],
    ['[exact]', { '[exact]': { size: 'L' } }, [{ size: 'L' }], [{ size: 'L', gift: true }]],
    [
      '[anything]',
      { tags: [ANY, ANY, ANY] },
      [{ tags: [1, 'b', {}] }, { tags: [1, 2, 3, 4] }],
      [{ tags: [1, 2] }, { tags: 'abc' }],
    ],
    [
      '[oneof]',
      { size: { '[oneof]': ['M', 'L'] } },
      [{ size: 'M' }, { size: 'L' }],
      [{ size: 'S' }, { box: { size: 'M' } }],
    ],
  ])('to a Filter on the body matches %s', async (_, body, kept, dropped) => {
    expect(await replies('Filter', { body }, [...dropped, ...kept])).toEqual(kept);
  });

  test('to a Transform gives the result of its template, unless that is empty', async () => {
    const template = '# A comment is no output.\n{{ if .total }}amount: {{ .total }}{{ end }}\n';
    expect(await replies('Transform', { template }, [{}, { total: 12 }])).toEqual([{ amount: 12 }]);
  });

  test("to a Service takes the service's reply, and an empty one filters", async () => {
    const service = await receiver(({ json, headers, text }) => {
      const kept = Object.entries<string>(headers).filter(([name]) => /^ce-|^content-type$/.test(name));
      return json.keep ? { headers: Object.fromEntries(kept), body: text } : 200;
    });
    expect(await replies('Service', { url: service.url }, [{ keep: false }, { keep: true }])).toEqual([{ keep: true }]);
  });
});
