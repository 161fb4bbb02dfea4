import type { ShownRuleFragment } from '../../generated/cli/graphql.js';
import { enumValue } from '../../model/enums.js';
import { stringifyJson } from '../../model/json/json.js';

/** A source rule as a table's row, spelt as in a configuration file. */
export function ruleCells(
  list: 'include' | 'exclude',
  rule: ShownRuleFragment,
): Record<string, string | null | undefined> {
  const { type, pointer, pattern, condition } = rule;
  return { list, type: enumValue(type), pointer, pattern: pattern ?? stringifyJson(condition) };
}
