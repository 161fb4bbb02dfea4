// One include or exclude rule: its notation, its condition and its wording.
import type { FilterRule, FilterRuleType } from '../../model/definitions.js';
import { enumName } from '../../model/enums.js';
import { InputError, type Path } from '../../model/errors.js';
import { parsePointer } from '../../model/json/pointer.js';
import { preview } from '../explain/preview.js';
import type { FilterAllowance } from '../match/filterAllowance.js';
import { leaf } from '../match/operators.js';
import type { Condition } from './condition.js';
import { reachable, scopeField, TYPE_FIELD, WILDCARD } from './field.js';
import { expectKeys, expectName, expectObject, expectText, refuse } from './input.js';
import { parseCondition } from './parseCondition.js';

const PARTS = ['pointer', 'pattern', 'condition'] as const;

const PARTS_BY_TYPE: Record<FilterRuleType, readonly (typeof PARTS)[number][]> = {
  'event-type': ['pattern'],
  payload: ['pointer', 'pattern'],
  branch: ['pattern'],
  label: ['pattern'],
  condition: ['condition'],
};
export const RULE_TYPES = Object.keys(PARTS_BY_TYPE) as FilterRuleType[];
const GRAPHQL_TYPES = new Map<unknown, FilterRuleType>(RULE_TYPES.map((type) => [enumName(type), type]));

const REF = scopeField(['ref']);
const REF_TYPE = scopeField(['ref_type']);
/** Where GitHub's events give a branch by its name, and where as `refs/heads/<name>`. */
const BRANCH_NAMES = [
  ['pull_request', 'base', 'ref'],
  ['workflow_run', 'head_branch'],
  ['workflow_job', 'head_branch'],
  ['check_suite', 'head_branch'],
  ['check_run', 'check_suite', 'head_branch'],
  ['deployment', 'ref'],
  ['release', 'target_commitish'],
  ['branches', WILDCARD, 'name'],
  ['branch'],
].map((keys) => scopeField(keys));
const BRANCH_REFS = [REF, scopeField(['merge_group', 'base_ref'])];
const LABELS = [
  scopeField(['issue', 'labels', WILDCARD, 'name']),
  scopeField(['pull_request', 'labels', WILDCARD, 'name']),
  scopeField(['issue', 'fields', 'labels', WILDCARD]),
];

/** Checks the rule's shape. `ruleCondition` checks what its parts say. */
export function parseSourceRule(input: unknown, path: Path): FilterRule {
  const given = expectObject(input, 'a rule such as {type, pattern}', path);
  expectKeys(given, ['type', ...PARTS], path);
  const type = GRAPHQL_TYPES.get(given.type) ?? expectName(given.type, RULE_TYPES, 'rule type', [...path, 'type']);
  const rule: FilterRule = { type };
  for (const part of PARTS) {
    const value = given[part] ?? undefined;
    const partPath = [...path, part];
    if (!PARTS_BY_TYPE[type].includes(part)) {
      if (value !== undefined) throw new InputError(`A rule of type ${type} takes no ${part}.`, partPath);
    } else if (value === undefined) refuse(`a ${part} for a rule of type ${type}`, value, partPath);
    else if (part === 'condition') rule.condition = value;
    else rule[part] = expectText(value, partPath);
  }
  return rule;
}

export function ruleCondition(rule: FilterRule, path: Path, allowance: FilterAllowance): Condition {
  const { type, pointer = '', pattern = '', condition = null } = rule;
  if (type === 'condition') return parseCondition(condition, [...path, 'condition'], allowance);
  allowance.spendRule(path);
  const options = { valuePath: [...path, 'pattern'], allowance };
  switch (type) {
    case 'event-type':
      return leaf(TYPE_FIELD, 'glob', pattern, path, options);
    case 'payload': {
      const pointerPath = [...path, 'pointer'];
      const field = scopeField(reachable(parsePointer(pointer, pointerPath), pointerPath), pointer);
      return leaf(field, 'glob', pattern, path, options);
    }
    case 'branch': {
      // The pattern is compiled, and charged to the allowance, once for each form.
      const byName = leaf(REF, 'path_glob', pattern, path, options);
      const byRef = leaf(REF, 'branch_glob', pattern, path, options);
      const rules: Condition[] = [
        ...BRANCH_NAMES.map((field) => ({ ...byName, field })),
        ...BRANCH_REFS.map((field) => ({ ...byRef, field })),
        // `create` and `delete` give a bare name, which may be a tag's.
        { kind: 'all', rules: [leaf(REF_TYPE, 'equals', 'branch', path), byName], path },
      ];
      return { kind: 'any', rules, path, description: `the branch matches ${preview(pattern)}` };
    }
    case 'label': {
      const rules = LABELS.map((field) => leaf(field, 'glob', pattern, path, { ...options, ignoreCase: true }));
      return { kind: 'any', rules, path, description: `a label matches ${preview(pattern)}` };
    }
  }
}

/** The rule as `matchedRule` words it, after "exclude". */
export function describeRule({ type, pointer, pattern, condition = null }: FilterRule): string {
  if (type === 'payload') return `payload ${pointer} matched ${pattern}`;
  return `${type} ${type === 'condition' ? preview(condition) : pattern}`;
}
