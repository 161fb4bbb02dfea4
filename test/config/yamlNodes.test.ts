import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isAlias, isMap, isScalar } from 'yaml';
import { YamlFile } from '../../src/config/yamlFile.js';
import { readOrdinary, readThoroughly } from '../../src/config/yamlNodes.js';

const EXAMPLES = readdirSync('examples', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => readFileSync(`examples/${name}`, 'utf8'));
const STYLES = String.raw`a: |
  x
   y

b: >-
  p

  q
c: "x\u00e9
  y\
  z"
d: 'it''s'
f: &x [1, { a: -0.5e3 }, c: ~, 9007199254740993]
g: *x
1.0:
- - true
  - 0x1f
- &m
  k:
- <<: *m
`;

const placed = (node) => ({ start: node.range[0], ...outline(node) });

/** All that is used of a node. */
function outline(node) {
  // The value in `{ a }` has no node in one parser and an empty one in the other.
  if (node === null) return { source: '', value: null, isPlain: true };
  const { anchor, source, items } = node;
  if (isAlias(node)) return { alias: source };
  if (isScalar(node)) return { anchor, source, value: node.value, isPlain: node.type === 'PLAIN' };
  return {
    anchor,
    items: isMap(node) ? items.map(({ key, value }) => [placed(key), outline(value)]) : items.map(placed),
  };
}

const outlines = (documents) => documents.map(({ contents, errors }) => ({ errors, ...placed(contents) }));

test('the examples and every usual style are read quickly, to the same nodes at the same places', () => {
  for (const text of [...EXAMPLES, STYLES, JSON.stringify({ a: [{ b: null }] }, null, '\t')]) {
    expect(outlines(readOrdinary(text))).toEqual(outlines(readThoroughly(text)));
  }
});

test('mistyped text is read the same, or left to the thorough parser', () => {
  const slips = fc.constantFrom(
    '',
    '\n',
    '  ',
    '- ',
    ': ',
    ' #',
    '---\n',
    '...\n',
    '&x ',
    ...'\t"\'[]{},|>?!\\'.split(''),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), slips), { minLength: 1, maxLength: 2 });
  let quick = 0;
  fc.assert(
    fc.property(edits, (changes) => {
      let text = STYLES;
      for (const [position, removed, added] of changes) {
        const at = position % text.length;
        text = text.slice(0, at) + added + text.slice(at + removed);
      }
      const documents = readOrdinary(text);
      if (!documents) return;
      quick++;
      expect(outlines(documents)).toEqual(outlines(readThoroughly(text)));
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(quick).toBeGreaterThan(500);
});

test.each([
  ['a closing bracket under its key', 'a: [\n  1,\n]', { a: [1] }],
  ['a tag', 'a: !!str 1', { a: '1' }],
])('takes %s', (_, text, value) => {
  expect(new YamlFile(text).documents).toEqual([value]);
});

test('refuses a key on the line of a list item', () => {
  expect(() => new YamlFile('a:\n- "x"b: 1')).toThrow(/Invalid YAML.*line 2/);
});
