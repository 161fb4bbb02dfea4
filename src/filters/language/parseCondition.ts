import { InputError, LimitError, type Path } from '../../model/errors.js';
import { checkDepth, type Json, type JsonObject } from '../../model/json/json.js';
import { LIMITS } from '../../model/limits.js';
import { FilterAllowance } from '../match/filterAllowance.js';
import { leaf, NEGATIONS } from '../match/operators.js';
import { bodyPatternRules } from './bodyPattern.js';
import { comparesText, PUBLIC_OPERATORS, type Condition, type Group, type Leaf } from './condition.js';
import { fieldNamed, TYPE_FIELD } from './field.js';
import { expectKeys, expectList, expectName, expectObject, expectText, refuse } from './input.js';

type Negation = keyof typeof NEGATIONS;

export const OPERATOR_NAMES = [...PUBLIC_OPERATORS, ...(Object.keys(NEGATIONS) as Negation[])] as const;

const LEAF_KEYS = ['field', 'operator', 'value', 'ignoreCase'];
const GROUP_KEYS = ['logic', 'rules', 'some', 'every'];
const PATTERN_KEYS = ['eventType', 'body'];
const ALL_KEYS = [...LEAF_KEYS, ...GROUP_KEYS, ...PATTERN_KEYS];

/** Validates and compiles a condition. Throws an `InputError` whose path starts with `path`. */
export function parseCondition(
  input: Json,
  path: Path = [],
  allowance: FilterAllowance = new FilterAllowance(),
): Condition {
  return parseRule(input, path, allowance, 0);
}

function parseRule(input: Json, path: Path, allowance: FilterAllowance, depth: number): Condition {
  const rule = expectObject(input, 'a condition such as {field, operator, value} or {logic, rules}', path);
  expectKeys(rule, ALL_KEYS, path);
  const [first = '', ...others] = Object.keys(rule);
  const keys = [LEAF_KEYS, GROUP_KEYS].find((form) => form.includes(first)) ?? PATTERN_KEYS;
  const stray = others.find((key) => !keys.includes(key));
  if (stray !== undefined) {
    const message = `"${stray}" cannot stand beside "${first}". Make them two rules of a group.`;
    throw new InputError(message, [...path, stray]);
  }
  if (keys === LEAF_KEYS) return parseLeaf(rule, path, allowance);
  if (keys === GROUP_KEYS) return parseQuantified(rule, path, allowance, depth);
  return parsePattern(rule, path, allowance);
}

function isNegation(name: string): name is Negation {
  return Object.hasOwn(NEGATIONS, name);
}

function parseLeaf(rule: JsonObject, path: Path, allowance: FilterAllowance): Leaf {
  allowance.spendRule(path);
  const fieldPath = [...path, 'field'];
  const field = fieldNamed(expectText(rule.field, fieldPath), fieldPath);
  const name = expectName(rule.operator, OPERATOR_NAMES, 'operator', [...path, 'operator']);
  const operator = isNegation(name) ? NEGATIONS[name] : name;

  const { value = null, ignoreCase = false } = rule;
  const valuePath = [...path, 'value'];
  if (operator !== 'is_set' && rule.value === undefined) refuse(`a value for ${name}`, undefined, valuePath);
  if (operator === 'is_set' && value !== null) throw new InputError(`${name} takes no value.`, valuePath);
  checkDepth(value);
  if (typeof ignoreCase !== 'boolean') refuse('true or false', ignoreCase, [...path, 'ignoreCase']);
  if (ignoreCase && !comparesText(operator)) {
    throw new InputError(`${name} does not compare text, so it takes no ignoreCase.`, [...path, 'ignoreCase']);
  }
  return leaf(field, operator, value, path, { negated: isNegation(name), ignoreCase, valuePath, allowance });
}

function parseQuantified(rule: JsonObject, path: Path, allowance: FilterAllowance, depth: number): Condition {
  const [kind, second] = (['some', 'every'] as const).filter((key) => rule[key] !== undefined);
  if (second) throw new InputError('A group takes "some" or "every", not both.', [...path, second]);
  const group = parseGroup(rule, path, allowance, depth);
  if (!kind) return group;
  const fieldPath = [...path, kind];
  const field = fieldNamed(expectText(rule[kind], fieldPath), fieldPath);
  if (field.root !== 'scope') refuse('a payload field that holds an array', field.name, fieldPath);
  return { kind, field, group, path };
}

function parseGroup(rule: JsonObject, path: Path, allowance: FilterAllowance, depth: number): Group {
  if (depth >= LIMITS.conditionDepth) {
    throw new LimitError(`Conditions are nested more than ${LIMITS.conditionDepth} deep, which is the limit.`, path);
  }
  const kind = expectName(rule.logic, ['all', 'any', 'none'], 'logic', [...path, 'logic']);
  const inputs = expectList(rule.rules, [...path, 'rules']);
  if (inputs.length === 0) {
    if (kind === 'any') throw new InputError('An empty "any" would match nothing. Add a rule.', [...path, 'rules']);
    allowance.spendRule(path);
  }
  const rules = inputs.map((input, position) => parseRule(input, [...path, 'rules', position], allowance, depth + 1));
  return { kind, rules, path };
}

function parsePattern({ eventType, body }: JsonObject, path: Path, allowance: FilterAllowance): Group {
  const rules = body === undefined ? [] : bodyPatternRules(body, [...path, 'body'], allowance);
  if (body === undefined) allowance.spendRule(path);
  if (eventType !== undefined) {
    const typePath = [...path, 'eventType'];
    rules.unshift(leaf(TYPE_FIELD, 'equals', expectText(eventType, typePath), typePath));
  }
  return { kind: 'all', rules, path, description: 'the event matches the pattern' };
}
