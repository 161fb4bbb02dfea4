import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError, LimitError } from '../../../src/model/errors.js';
import { Payload } from '../../../src/model/payload.js';
import { as, ATTRIBUTES, BIG, CE_HEADERS, first, nested, read, texts, values } from './reading.js';

const LINES = as('application/x-ndjson');
const object = fc.dictionary(fc.constantFrom('a', 'batch', '"', '\\', '}]'), fc.jsonValue({ maxDepth: 3 }));

describe('plain JSON', () => {
  test('keeps the text of a single object untouched', () => {
    const text = ` { "n": 1.10, "id": ${BIG}, "s": "\\u0000\\ud800" }\n`;
    expect(texts(text)).toEqual([text]);
  });

  test('keeps the text of each element of an array', () => {
    expect(texts(`[ {"n": 1e400} ,\n{"id":${BIG},"s":"\\\\"}]`)).toEqual(['{"n": 1e400}', `{"id":${BIG},"s":"\\\\"}`]);
    expect(texts('[]')).toEqual([]);
  });

  test('takes the type from the pointer, then event, then type', () => {
    const configuration = { eventTypePointer: '/meta/kind' };
    const bodies = [{ meta: { kind: 'a' }, event: 'b' }, { event: 'b', type: 'c' }, { event: {}, type: 'c' }, {}];
    expect(read(bodies, { configuration }).events.map((event) => event.eventType)).toEqual(['a', 'b', 'c', 'event']);
  });

  test('describes the payload that it is given, not the one that was sent', () => {
    const event = first(
      { event: 'Paid', order: 7, userId: 'ada@example.com' },
      { configuration: { refPointer: '/order' } },
    );
    expect(event.describe(event.payload)).toEqual({ issueRef: '7', summary: 'Paid' });
    expect(event.describe(Payload.of({ userId: 'hashed', anonymousId: 'x' })).issueRef).toBe('hashed');
    expect(event.describe(Payload.of({ anonymousId: 'x' })).issueRef).toBe('x');
    expect(event.describe(Payload.of({})).issueRef).toBeNull();
  });

  test.each([
    ['2024-05-01T10:00:00+02:00', Date.UTC(2024, 4, 1, 8)],
    ['2024-05-01 10:00:00.250', Date.UTC(2024, 4, 1, 10, 0, 0, 250)],
    ['0001-01-01T00:00:00Z', null],
    ['2024-13-01T10:00:00Z', null],
    ['version 2', null],
    ['2027-02-30T10:00:00Z', null],
  ])('dates an event with the timestamp %s', (timestamp, time) => {
    expect(first({ timestamp }).occurredAt).toBe(time);
  });

  test.each([
    ['', /body is empty/],
    ['42', /JSON object/],
    ['[{}, null]', /^1: .*JSON object/],
    ['[{"a":1},{"a":}]', /position 14/],
    ['[{"a":1},]', /position 9/],
    ['[{"a":1}] x', /position 10/],
    ['{\n  "a": 1,\n}', /^Invalid JSON.*position 12/],
    [Buffer.from([0x7b, 0xff]), /UTF-8/],
  ])('refuses %j and says where', (body, message) => {
    expect(() => read(body)).toThrow(message);
  });

  test('reads the same events from an array, from lines and from joined objects', () => {
    const property = fc.property(fc.array(object, { minLength: 1, maxLength: 4 }), (events) => {
      const lines = events.map((event) => JSON.stringify(event));
      const expected = lines.map((line) => JSON.parse(line));
      for (const [body, options] of [
        [JSON.stringify(events, null, 1)],
        [lines.join('\r\n'), LINES],
        [lines.join('')],
      ]) {
        expect(read(body, options).events.map((event) => event.payload.value)).toEqual(expected);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('accepts no batch that JSON.parse refuses', () => {
    const batches = [
      ['[{"a":"x\\"","b":[1,{}]}, {"c":null}]', {}],
      ['{"k":[1],"k":2,"batch":[{"type":"page"},{"a":"\\\\"}],"sentAt":"x"}', { path: '/v1/batch' }],
      [JSON.stringify([{ ...ATTRIBUTES, n: 1, data: { a: [] } }]), as('application/cloudevents-batch+json')],
    ];
    for (const [text, options] of batches) {
      for (let at = 1; at < text.length; at++) {
        for (const insert of ['', ',', '"', '}', ']', '{', ':', '\\', 'x']) {
          const broken = text.slice(0, at) + insert + text.slice(at + 1);
          try {
            JSON.parse(broken);
          } catch {
            expect(() => read(broken, options), broken).toThrow(InputError);
          }
        }
      }
    }
  });
});

describe('JSON Lines', () => {
  test.each(['application/x-ndjson', 'application/jsonl; charset=utf-8', 'application/x-www-form-urlencoded'])(
    'reads CRLF and blank lines as %s',
    (type) => {
      expect(texts(`\uFEFF{"a":1}\r\n\r\n{"a":${BIG}}\r\n`, as(type))).toEqual(['{"a":1}', `{"a":${BIG}}`]);
    },
  );

  test.each([LINES, as('application/json')])('names the line and the position of an error', (options) => {
    expect(() => read('{"a":1}\n\n  {"a":1,}\n{}', options)).toThrow(/^Line 3: Invalid JSON.*position 9$/);
    expect(() => read('{"a":1}\n7', options)).toThrow(/^Line 2: .*JSON object/);
  });
});

describe('duplicate keys', () => {
  const configuration = { idPointer: '/id' };

  test('a body with no id has none', () => {
    expect(first({ id: 1 }).keys).toEqual([]);
    expect(first({ id: '' }, { configuration }).keys).toEqual([]);
  });

  test('ids that differ only past 2^53, in kind, or in where source ends, differ', () => {
    const keys = [
      first(`{"id":${BIG}}`, { configuration }),
      first('{"id":9007199254740992}', { configuration }),
      first(`{"messageId":${BIG}}`),
      first('', { headers: { ...CE_HEADERS, 'ce-source': 'a:b', 'ce-id': 'c' } }),
      first('', { headers: { ...CE_HEADERS, 'ce-source': 'a', 'ce-id': 'b:c' } }),
    ].flatMap((event) => event.keys);
    expect(new Set(keys).size).toBe(5);
  });

  test('idPointer overrides a messageId that is not Segment’s', () => {
    const [sent, opened] = read(
      [1, 2].map((id) => ({ id, messageId: 'email-1' })),
      { configuration },
    ).events;
    expect(sent.keys).toHaveLength(1);
    expect(opened.keys).not.toContain(sent.keys[0]);
  });

  test('Idempotency-Key is the request’s key, and no event’s', () => {
    const { requestKey, events } = read([{}, {}], { headers: { 'idempotency-key': 'k' } });
    expect([requestKey, ...events.map((event) => event.keys)]).toEqual(['k', [], []]);
    expect(read({}).requestKey).toBeNull();
  });
});

describe('limits', () => {
  const envelope = (data) => `${JSON.stringify(ATTRIBUTES).slice(0, -1)},"data":${data}}`;
  const batches = {
    'an array': (events) => values(`[${events.join()}]`),
    'JSON Lines': (events) => values(events.join('\n'), LINES),
    'joined objects': (events) => values(events.join('')),
    'a Segment batch': (events) => values(`{"batch":[${events.join()}]}`, { path: '/v1/batch' }),
    'a bare Segment batch': (events) => values(`{"writeKey":"k","batch":[${events.join()}]}`),
    'a CloudEvents batch': (events) =>
      values(`[${events.map(envelope).join()}]`, as('application/cloudevents-batch+json')),
  };

  test.each(Object.entries(batches))('%s holds 10,000 events, each nested 200 deep at most', (_, readBatch) => {
    expect(readBatch(Array(10_000).fill('{}'))).toHaveLength(10_000);
    expect(() => readBatch(Array(10_001).fill('{}'))).toThrow(LimitError);
    expect(readBatch([nested(200)])).toHaveLength(1);
    for (const depth of [201, 100_000]) expect(() => readBatch([nested(depth)])).toThrow(LimitError);
  });

  test('a list named batch in an ordinary event is not a batch', () => {
    expect(values({ batch: Array(10_001).fill({ n: 1 }) })).toHaveLength(1);
  });

  test('a batch context cannot multiply a request past the size limit', () => {
    const body = { context: { pad: 'x'.repeat(30_000) }, batch: Array(1000).fill({ type: 'page' }) };
    expect(() => read(body, { path: '/v1/batch' })).toThrow(LimitError);
  });
});
