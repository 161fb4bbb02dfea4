import type { FilterRuleType, RuleFragment as Rule } from '../../generated/console/graphql.js';
import type { Json } from '../../model/json/json.js';
import { textOf } from '../forms/json.js';

export const RULE_TYPES: Record<FilterRuleType, { label: string; example: string }> = {
  EVENT_TYPE: { label: 'event-type', example: 'issue-*' },
  PAYLOAD: { label: 'payload', example: '*[bot]' },
  BRANCH: { label: 'branch', example: 'release/**' },
  LABEL: { label: 'label', example: 'wontfix' },
  CONDITION: { label: 'condition', example: '' },
};

/** With only the parts that its type takes, in the order that the API gives them, so that rules can be compared. */
export function tidy({ type, pointer, pattern, condition }: Partial<Rule> & Pick<Rule, 'type'>): Rule {
  return {
    type,
    pointer: type === 'PAYLOAD' ? (pointer ?? '') : null,
    pattern: type === 'CONDITION' ? null : (pattern ?? ''),
    condition: type === 'CONDITION' ? (condition ?? null) : null,
  };
}

/** A rule for exactly this value. A glob cannot escape `*` and `?`, and an empty one also matches objects. */
export function ruleFor(pointer: string, value: Json): Rule {
  const pattern = textOf(value);
  return /^$|[*?\r\n]/.test(pattern)
    ? tidy({ type: 'CONDITION', condition: { field: pointer, operator: 'equals', value } })
    : tidy({ type: 'PAYLOAD', pointer, pattern });
}

export interface Drafted {
  exclude: Rule;
}

/** Arguments for `navigate`: a source's Filters tab, with one more exclude rule that is not saved yet. */
export function filtersWith(source: string, exclude: Rule): [string, { state: Drafted }] {
  return [`/sources/${source}/filters`, { state: { exclude: tidy(exclude) } }];
}
