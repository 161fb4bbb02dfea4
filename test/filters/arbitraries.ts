// Few keys and values, so that random rules and random events often meet.
import fc from 'fast-check';
import { subject } from './support.js';

const { array, constant, constantFrom, dictionary, oneof, record } = fc;

const key = constantFrom('a', 'b', '0', '*');
export const text = oneof(
  { weight: 3, arbitrary: constantFrom('', 'a', 'A', 'ab', 'a/b', '1', 'true', '9007199254740993') },
  fc.string({ unit: constantFrom('a', 'B', '1', '/', '.', 'Σ', 'ς', 'İ', '𐐀', '𐐨'), maxLength: 4 }),
);
const number = constantFrom(0, 1, 11, 1.5, 1e21, 9007199254740992n, 9007199254740993n);
const scalar = oneof({ weight: 3, arbitrary: text }, number, constantFrom(true, false, null));
const plain = { noNullPrototype: true, maxKeys: 3 };

const nested = (inner) => oneof(scalar, array(inner, { maxLength: 3 }), dictionary(key, inner, plain));
const json = nested(nested(scalar));
const eventType = constantFrom('a', 'A', 'ab');

export const subjects = record({
  payload: record({ a: json, b: oneof(scalar, json) }, { noNullPrototype: true }),
  eventType,
  source: constantFrom('a', 'ab'),
  issueRef: oneof(constant(null), text),
  attributes: oneof(constant(null), record({ a: text })),
}).map(({ payload, ...rest }) => subject(payload, rest));

const payloadField = constantFrom('a', 'b', 'b', '', 'a.*', 'a.0', 'a.a', '/a/*/b', 'b.*', 'a.*.*');
const field = oneof({ weight: 3, arbitrary: payloadField }, constantFrom('$type', '$source', '$ref', '$attributes.a'));
const pieces = (...units) =>
  array(oneof(text, constantFrom(...units)), { maxLength: 3 }).map((parts) => parts.join(''));
export const glob = pieces('*', '*', '?');

const rule = (operators, value) => record({ field, operator: constantFrom(...operators), value });
const textRule = (operators, value) =>
  fc.tuple(rule(operators, value), fc.boolean()).map(([leaf, ignoreCase]) => ({ ...leaf, ignoreCase }));

const leaf = oneof(
  record({ field, operator: constantFrom('is_set', 'is_not_set') }),
  textRule(['equals', 'equals', 'not_equals', 'contains', 'not_contains'], oneof(scalar, nested(scalar))),
  textRule(['in', 'in', 'not_in', 'contains_all'], array(scalar, { maxLength: 3 })),
  textRule(['starts_with', 'ends_with', 'contains'], text),
  textRule(['glob'], glob),
  textRule(['path_glob'], pieces('*', '/**', '{a,1}', '!', '+(a)', '/..')),
  textRule(['matches'], constantFrom('^a', 'b$', '\\d')),
  rule(['greater_than', 'greater_or_equal', 'less_than', 'less_or_equal'], number),
);

const { pattern } = fc.letrec((tie) => ({
  pattern: oneof(
    { maxDepth: 3 },
    oneof(scalar, constant('[anything]')),
    dictionary(key, tie('pattern'), { ...plain, maxKeys: 2 }),
    array(tie('pattern'), { maxLength: 2 }),
    record({ '[exact]': tie('pattern') }),
    record({ '[oneof]': array(tie('pattern'), { minLength: 2, maxLength: 3 }) }),
  ),
}));

export const { condition } = fc.letrec((tie) => {
  const group = {
    logic: constantFrom('all', 'all', 'any', 'any', 'none'),
    rules: array(tie('condition'), { minLength: 1, maxLength: 3 }),
  };
  return {
    condition: oneof(
      { maxDepth: 3 },
      { weight: 5, arbitrary: leaf },
      { weight: 4, arbitrary: record(group) },
      record({ some: payloadField, ...group }),
      record({ every: payloadField, ...group }),
      record({ eventType, body: record({ a: pattern }) }, { requiredKeys: [] }),
    ),
  };
});

const sourceRule = oneof(
  record({ type: constant('event-type'), pattern: glob }),
  record({ type: constant('payload'), pointer: constantFrom('/a', '/b', '/a/*'), pattern: glob }),
  record({ type: constant('condition'), condition }),
);

export const sourceFilters = record({
  include: array(sourceRule, { maxLength: 6 }),
  exclude: array(sourceRule, { maxLength: 6 }),
});

export const integrations = record(
  {
    sources: fc.subarray(['a', 'ab']),
    filters: condition,
    event_filters: dictionary(eventType, condition, plain),
  },
  { requiredKeys: ['sources'] },
);
