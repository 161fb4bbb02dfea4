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
const date = constantFrom('2026-01-01', '2026-01-01T01:00+01:00', '2026-01-01T00:00:00.001Z', '2025-12-31T23:59');
const scalar = oneof({ weight: 3, arbitrary: text }, number, date, constantFrom(true, false, null));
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
  rule(['greater_than', 'greater_or_equal', 'less_than', 'less_or_equal'], oneof(number, date)),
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

/** Conditions made of `leaves`, with events whose fields `a` and `b` hold `values`, alone or in arrays. */
function family(leaves, values) {
  const group = (inner) => ({
    logic: constantFrom('all', 'all', 'any'),
    rules: array(inner, { minLength: 1, maxLength: 3 }),
  });
  const onOneField = fc
    .tuple(leaves, leaves)
    .map(([one, other]) => ({ logic: 'all', rules: [one, { ...other, field: one.field }] }));
  const flat = oneof(leaves, onOneField, record(group(leaves)));
  const found = oneof(
    { weight: 2, arbitrary: values },
    array(values, { maxLength: 3 }),
    record({ '*': values }, plain),
  );
  return {
    condition: oneof(flat, record(group(flat)), record({ some: constant('a'), ...group(leaves) })),
    subjects: record({ a: found, b: values }, plain).map((payload) => subject(payload)),
  };
}

const fewFields = constantFrom('a', 'a', 'b', 'a.*', 'a.*', '');
const nearLimit = fc.bigInt({ min: 2n ** 53n - 2n, max: 2n ** 53n + 4n });
const ordered = oneof(
  fc.integer({ min: -4, max: 4 }).map((halves) => halves / 2),
  oneof(
    nearLimit,
    nearLimit.map((large) => -large),
    constantFrom(1e21, 10n ** 21n + 1n, 10n ** 400n),
  ),
  date,
);

/** Bounds that often coincide, pair up and lie where numbers are rounded. */
export const ranges = family(
  record({
    field: fewFields,
    operator: constantFrom('greater_than', 'greater_or_equal', 'less_than', 'less_or_equal'),
    value: ordered,
  }),
  oneof({ weight: 9, arbitrary: ordered }, constantFrom(null, '1', '2026-02-30', true)),
);

const word = (maxLength) => fc.string({ unit: constantFrom('a', 'a', 'b', 'B', '𐐀', '𐐨'), maxLength });
// Past 128 code units, only the start of a text is indexed.
const long = word(3).map((end) => 'a'.repeat(126) + end);

/** Texts that often start one another. */
export const substrings = family(
  record({
    field: fewFields,
    operator: constantFrom('contains', 'contains', 'starts_with', 'ends_with'),
    value: oneof({ weight: 5, arbitrary: word(4) }, long),
    ignoreCase: fc.boolean(),
  }),
  oneof({ weight: 5, arbitrary: word(10) }, long),
);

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
