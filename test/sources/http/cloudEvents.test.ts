import { CloudEvent, emitterFor, httpTransport, Mode } from 'cloudevents';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { writeBinary } from '../../../src/model/cloudEvents.js';
import { Payload } from '../../../src/model/payload.js';
import { startReceiver } from '../../fakes/receiver.js';
import { as, ATTRIBUTES, BIG, CE_HEADERS, first, read, texts } from './reading.js';

const STRUCTURED = as('application/cloudevents+json');
const BATCH = as('Application/CloudEvents-Batch+JSON; charset=utf-8');

/** As it would leave again after storage. */
function written(event) {
  const stored = { ...event, issueRef: null, payload: Payload.stored(event.payload.text) };
  return writeBinary(stored, Payload.stored(event.payload.text));
}

test.each([Mode.BINARY, Mode.STRUCTURED])('reads what the SDK sends in %s mode', async (mode) => {
  const receiver = await startReceiver(202);
  onTestFinished(receiver.close);
  const sent = { ...ATTRIBUTES, subject: 'order 7, 100%', time: '2024-05-01T10:00:00.000Z', tenant: 7 };
  await emitterFor(httpTransport(receiver.url), { mode })(new CloudEvent({ ...sent, data: { total: 5 } }));
  const [{ headers, body }] = receiver.requests;
  const event = first(body, { headers });
  expect(event).toMatchObject({
    eventType: 'order.paid',
    occurredAt: Date.parse(sent.time),
    attributes: { ...sent, tenant: '7' },
  });
  expect(event.payload.value).toEqual({ total: 5 });
  expect(event.describe(event.payload)).toEqual({ issueRef: 'order 7, 100%', summary: 'order.paid from /shop' });
  expect(event.keys).toEqual(first([ATTRIBUTES], BATCH).keys);
});

test('keeps the text of the data in every mode', () => {
  const data = `{ "id": ${BIG}, "price": 1.50 }`;
  const envelope = `{"data": ${data}, ${JSON.stringify(ATTRIBUTES).slice(1)}`;
  expect(texts(data, { headers: { ...CE_HEADERS, 'content-type': 'application/json' } })).toEqual([data]);
  expect(texts(data, { headers: { ...CE_HEADERS, 'content-type': 'application/x-www-form-urlencoded' } })).toEqual([
    data,
  ]);
  expect(texts(envelope, STRUCTURED)).toEqual([data]);
  expect(texts(`[${envelope},${envelope}]`, BATCH)).toEqual([data, data]);
  expect(texts('[]', BATCH)).toEqual([]);
});

test.each([
  ['caf%C3%A9%20%2541', 'café %41'],
  ['"a \\"b\\""', 'a "b"'],
  ['caf\xc3\xa9', 'café'],
  ['50%ff', '50%ff'],
])('decodes the header %s once', (header, subject) => {
  expect(first('', { headers: { ...CE_HEADERS, 'ce-subject': header } }).attributes.subject).toBe(subject);
});

test.each([
  ['{}', { headers: { 'ce-id': '1', 'ce-type': 't' } }, /^ce-specversion: .*\nce-source: /],
  [{ ...ATTRIBUTES, id: '' }, STRUCTURED, /^id: /],
  [[ATTRIBUTES, { ...ATTRIBUTES, type: null }], BATCH, /^1\.type: /],
  [[ATTRIBUTES, 5], BATCH, /^1: Expected a CloudEvent/],
  [ATTRIBUTES, BATCH, /Expected a JSON array/],
  [{ ...ATTRIBUTES, specversion: '0.3' }, STRUCTURED, /Expected "1.0"/],
  [{ ...ATTRIBUTES, data: 1, data_base64: 'AA==' }, STRUCTURED, /not both/],
  [{ ...ATTRIBUTES, data_base64: '?' }, STRUCTURED, /Base64/],
  ['{"data":{"a":}}', STRUCTURED, /position 13/],
  ['{', { headers: { ...CE_HEADERS, 'content-type': 'application/json' } }, /Invalid JSON/],
])('refuses %j and names the cause', (body, options, message) => {
  expect(() => read(body, options)).toThrow(message);
});

test('data that is not JSON leaves byte for byte', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.json(),
    fc.constantFrom('\uFEFFa', 'null', '{"data_base64":"AA=="}'),
  );
  const data = fc.oneof(fc.uint8Array(), text).map((value) => Buffer.from(value));
  const property = fc.property(data, fc.constantFrom('text/plain; charset=latin1', 'image/png'), (body, type) => {
    const headers = { ...CE_HEADERS, 'content-type': type };
    const envelope = { ...ATTRIBUTES, datacontenttype: type, data_base64: body.toString('base64') };
    expect(written(first(body, { headers }))).toEqual({ headers, body });
    expect(written(first(envelope, STRUCTURED))).toEqual({ headers, body });
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test('an event with no data leaves with none', () => {
  expect(written(first(ATTRIBUTES, STRUCTURED))).toEqual({ headers: CE_HEADERS, body: Buffer.alloc(0) });
});

test('any attribute text survives a header', () => {
  const property = fc.property(fc.string({ unit: 'binary', minLength: 1 }), (note) => {
    const { headers, body } = written(first({ ...ATTRIBUTES, note }, STRUCTURED));
    expect(headers['ce-note']).toMatch(/^[!#-~]+$/);
    expect(first(body, { headers }).attributes.note).toBe(note);
  });
  fc.assert(property, { seed: 3 });
});

test('data that a step changed leaves as JSON, with every attribute but the schema', () => {
  const kept = { ...CE_HEADERS, 'ce-time': '2024-05-01T10:00:00.123456+02:00', 'ce-tenant': 'a' };
  const event = first('<a/>', { headers: { ...kept, 'ce-dataschema': 'urn:a', 'content-type': 'text/xml' } });
  const { headers, body } = writeBinary({ ...event, issueRef: null }, Payload.of({ a: 1 }));
  expect([headers, body.toString()]).toEqual([{ ...kept, 'content-type': 'application/json' }, '{"a":1}']);
});
