import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FUNCTIONS } from '../../src/templates/go/functions.js';

test('the page on templates names every function', () => {
  const page = readFileSync(new URL('../../docs/templates.md', import.meta.url), 'utf8');
  expect([...FUNCTIONS.keys()].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
