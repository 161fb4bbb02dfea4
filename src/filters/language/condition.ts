// The one form that every notation compiles to. The evaluator, the index, traces and lint all read it.
import type { Path } from '../../model/errors.js';
import type { Json } from '../../model/json/json.js';

export interface Field {
  /** As the user wrote it. */
  name: string;
  /** `scope` is the payload, or the current element inside `some` and `every`. */
  root: 'scope' | '$type' | '$source' | '$ref' | '$attributes';
  keys: readonly string[];
}

const TEXT_OPERATORS = [
  'equals',
  'in',
  'contains',
  'contains_all',
  'starts_with',
  'ends_with',
  'glob',
  'path_glob',
  'matches',
] as const;

export const PUBLIC_OPERATORS = [
  'is_set',
  ...TEXT_OPERATORS,
  'in_cidr',
  'greater_than',
  'greater_or_equal',
  'less_than',
  'less_or_equal',
] as const;

/** Those reached only through body patterns and `branch` rules. */
type InnerOperator = 'exists' | 'is_object' | 'is_array' | 'has_size' | 'branch_glob';

export type Operator = (typeof PUBLIC_OPERATORS)[number] | InnerOperator;

export function comparesText(operator: Operator): boolean {
  return operator === 'branch_glob' || TEXT_OPERATORS.some((name) => name === operator);
}

/** Tests one value that is present. A missing field passes no test. */
export type Test = (found: Json) => boolean;

interface Located {
  /** Where the rule is in the user's notation. */
  path: Path;
}

export interface Leaf extends Located {
  kind: 'leaf';
  field: Field;
  operator: Operator;
  /** `not_equals` is `equals`, negated: it holds when no value of the field passes the test. */
  negated: boolean;
  /** Null for an operator that takes none. */
  value: Json;
  ignoreCase: boolean;
  test: Test;
}

export interface Group extends Located {
  kind: 'all' | 'any' | 'none';
  rules: readonly Condition[];
  /** For a group that the user did not write as one: what it stands for. */
  description?: string;
}

export interface Quantifier extends Located {
  kind: 'some' | 'every';
  field: Field;
  group: Group;
}

export type Condition = Leaf | Group | Quantifier;
