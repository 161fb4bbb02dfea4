import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { OPERATOR_NAMES } from '../../src/filters/language/parseCondition.js';
import { defaultFilters } from '../../src/kinds/sources/index.js';
import { parseJson } from '../../src/model/json/json.js';
import { holds } from './support.js';

const page = readFileSync(new URL('../../docs/filters.md', import.meta.url), 'utf8');

function tableRows(firstHeadings) {
  const table = page.slice(page.indexOf(firstHeadings)).split('\n\n')[0];
  const cells = (row) => row.split('|').map((cell) => cell.trim().replaceAll('`', ''));
  return table
    .split('\n')
    .slice(2)
    .map((row) => cells(row).slice(1));
}

describe('docs/filters.md', () => {
  const operators = tableRows('| Operator | Example value');
  test.each(operators)('%s holds and fails where the table says', (operator, value, good, bad) => {
    const rule = { field: 'v', operator, ...(value && { value: parseJson(value) }) };
    expect(holds(rule, { v: parseJson(good) })).toBe(true);
    expect(holds(rule, { v: parseJson(bad) })).toBe(false);
    expect(holds(rule, {})).toBe(operator.includes('not_'));
  });

  test('lists every operator', () => {
    expect(operators.map(([name]) => name)).toEqual(OPERATOR_NAMES);
  });

  test('lists the default rules, of which the last is for Jira alone', () => {
    const rules = tableRows('| Pointer | Pattern').map(([pointer, pattern]) => ({ type: 'payload', pointer, pattern }));
    expect(defaultFilters('jira')).toEqual({ include: [], exclude: rules });
    expect(defaultFilters('github').exclude).toEqual(rules.slice(0, 3));
    expect(defaultFilters('http').exclude).toEqual(rules.slice(0, 3));
  });
});
