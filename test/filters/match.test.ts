import { expect, test } from 'vitest';
import { Payload } from '../../src/model/payload.js';
import { holds, verdict } from './support.js';

const large = 9007199254740993n;
const near = 9007199254740992n;
const rule = (operator, value, field = 'v') => ({ field, operator, value });

test('rules on the envelope leave the payload unparsed', () => {
  const payload = Payload.stored('not JSON');
  expect(holds(rule('equals', 'example', '$type'), null, { payload })).toBe(true);
  const exclude = ['a', 'b', 'c*', 'ex*'].map((pattern) => ({ type: 'event-type', pattern }));
  expect(verdict({ exclude }, null, { payload }).matchedRule).toBe('exclude event-type ex*');
});

test('the exact form is read only when a rule touches a large number', () => {
  const payload = {
    value: { id: Number(large), items: [{ n: 1 }] },
    get exact() {
      throw new Error('read');
    },
  };
  expect(holds({ some: 'items', logic: 'all', rules: [rule('equals', 1, 'n')] }, null, { payload })).toBe(true);
  expect(() => holds(rule('equals', large, 'id'), null, { payload })).toThrow('read');
});

test.each([
  ['equals', rule('equals', large), (n) => n],
  ['in', rule('in', [1, large]), (n) => n],
  ['glob', rule('glob', '*993'), (n) => n],
  ['greater_than', rule('greater_than', near), (n) => n],
  ['contains', rule('contains', large), (n) => [1, n]],
  ['equals on an object', rule('equals', { id: large }), (id) => ({ id })],
  ['a wildcard', rule('equals', large, 'v.*'), (n) => [near, n]],
  ['some', { some: 'v', logic: 'all', rules: [rule('equals', large, 'id')] }, (id) => [{ id: near }, { id }]],
  ['a body pattern', { body: { v: large } }, (n) => n],
])('%s tells integers past 2^53 apart', (_, condition, wrap) => {
  expect(holds(condition, { v: wrap(large) })).toBe(true);
  expect(holds(condition, { v: wrap(near) })).toBe(false);
});

test.each([
  ['10.0.0.0/8', '10.255.0.1', true],
  ['::ffff:10.0.0.0/104', '10.0.0.1', true],
  ['2001:db8::/32', '2001:DB8::1', true],
  ['2001:db8::/32', '10.0.0.1', false],
  ['0.0.0.0/0', '2001:db8::1', false],
  ['0.0.0.0/0', '7', false],
  ['0.0.0.0/0', '0x7f.0.0.1', false],
])('in_cidr %s on %s is %s', (network, v, expected) => {
  expect(holds(rule('in_cidr', network), { v })).toBe(expected);
});

test("dates take Jira's offsets, and other text is no date", () => {
  const after = rule('greater_than', '2026-01-01T00:00:00Z');
  expect(holds(after, { v: '2026-01-01T01:00:00.001+0100' })).toBe(true);
  expect(holds(after, { v: '2026-01-01T01:00:00.000+0100' })).toBe(false);
  expect(holds(after, { v: 'March 3, 2030' })).toBe(false);
});

test('ignoreCase folds a letter the same wherever it stands', () => {
  expect(holds({ ...rule('starts_with', 'ΟΔΟΣ'), ignoreCase: true }, { v: 'ΟΔΟΣΑ' })).toBe(true);
  expect(holds({ ...rule('glob', '?zmir'), ignoreCase: true }, { v: 'İZMIR' })).toBe(true);
});

test('envelope fields are readable inside some', () => {
  const rules = [rule('equals', 'o/r#1', '$ref'), rule('equals', 'eu', '$attributes.region')];
  const envelope = { issueRef: 'o/r#1', attributes: { region: 'eu' } };
  expect(holds({ some: 'v', logic: 'all', rules }, { v: [1] }, envelope)).toBe(true);
  expect(holds({ some: 'v', logic: 'all', rules }, { v: [1] })).toBe(false);
});

test('the keys of a body pattern do not reach into arrays', () => {
  expect(holds({ body: { '*': 1 } }, [1])).toBe(false);
  expect(holds({ body: { 0: 1 } }, [1])).toBe(false);
  expect(holds({ body: [1] }, { 0: 1 })).toBe(false);
  expect(holds({ body: { '*': 1 } }, { '*': 1 })).toBe(true);
});

test('a negated branch pattern matches other branches, and not tags or issues', () => {
  const allowed = (payload) => verdict({ include: [{ type: 'branch', pattern: '!main' }] }, payload).allowed;
  const payloads = [{ ref: 'refs/heads/dev' }, { ref: 'refs/heads/main' }, { ref: 'refs/tags/v1' }, { issue: {} }];
  expect(payloads.map(allowed)).toEqual([true, false, false, false]);
});

test('of 10,000 exclude rules, the first that matches is reported', () => {
  const exclude = Array.from({ length: 10_000 }, (_, n) => ({ type: 'payload', pointer: '/v', pattern: `user-${n}` }));
  exclude[5000].pattern = '*-7777';
  expect(verdict({ exclude }, { v: 'user-7777' }).matchedRule).toBe('exclude payload /v matched *-7777');
});
