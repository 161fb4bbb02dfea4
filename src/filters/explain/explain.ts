// Why a condition held or not. Every result in a trace comes from the evaluator's own leaf tests.
import type { FilterRule, IntegrationDefinition, SourceFilters } from '../../model/definitions.js';
import { LimitError, type Path } from '../../model/errors.js';
import type { RuleInput, Verdict } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import {
  comparesText,
  type Condition,
  type Field,
  type Group,
  type Leaf,
  type Quantifier,
} from '../language/condition.js';
import { Elements, rootOf, valuesAt, type Scope } from '../language/field.js';
import { integrationStages, type IntegrationFilters } from '../language/integrationFilters.js';
import { sourceConditions, verdictOf, type RuleList } from '../language/sourceFilters.js';
import { compileScoped, groupHolds, seek } from '../match/match.js';
import { leaf } from '../match/operators.js';
import { typeOf } from '../match/values.js';
import { describeCondition, describeField, expectedTypes, operatorName, takesValue } from './describe.js';
import { preview } from './preview.js';

/** `matched` is for a negated operator: the value is one that the rule rejects. */
export type FailureReason = 'missing' | 'null' | 'other-type' | 'case-only' | 'differs' | 'matched';

export interface TraceStep {
  /** 0 for the outermost rule. A step's parts follow it, one deeper. */
  depth: number;
  kind: Condition['kind'];
  description: string;
  /** Where the rule is in the user's notation. */
  path: Path;
  passed: boolean;
  /** On leaves, `some` and `every`. */
  field: string | null;
  operator: string | null;
  /** JSON text, cut to 200 characters. */
  expected: string | null;
  /** JSON text, cut to 200 characters; a list when a wildcard found several. Null when the field is missing. */
  found: string | null;
  /** On a leaf that failed, and on a `some` or `every` that found no array. */
  reason: FailureReason | null;
  /** On `some` and `every`: the element that the parts are traced on. It is the deciding one, or else the first. */
  element: number | null;
}

export interface Trace {
  passed: boolean;
  steps: TraceStep[];
}

export interface RuleTrace extends Trace {
  rule: FilterRule;
}

export type SourceExplanation = Verdict & Record<RuleList, RuleTrace[]>;

export interface IntegrationExplanation {
  passed: boolean;
  /** The first stage that the event failed. */
  droppedBy: 'source' | 'global-filter' | 'event-filter' | null;
  /** Each is null when there is no such filter. */
  globalFilter: Trace | null;
  eventFilter: Trace | null;
}

/** Every rule is traced, also those that the evaluator would skip once a group is settled. */
export function explainCondition(condition: Condition, ruleInput: RuleInput): Trace {
  const steps: TraceStep[] = [];
  const valuesOf = ({ root, keys }: Field, scope: Scope): Json[] =>
    valuesAt(root === 'scope' ? scope.exact : rootOf(root, ruleInput, scope), keys);

  function trace(rule: Condition, scope: Scope, depth: number): boolean {
    const { kind, path } = rule;
    const blank = { field: null, operator: null, expected: null, found: null, reason: null, element: null };
    const step: TraceStep = { depth, kind, description: describeCondition(rule), path, passed: false, ...blank };
    steps.push(step);
    if (rule.kind === 'leaf') Object.assign(step, leafOutcome(rule, valuesOf(rule.field, scope)));
    else if ('group' in rule) Object.assign(step, quantifierOutcome(rule, scope, depth));
    else step.passed = traceParts(rule, scope, depth);
    return step.passed;
  }

  function traceParts(group: Group, scope: Scope, depth: number): boolean {
    return groupHolds(group, group.rules.filter((rule) => trace(rule, scope, depth + 1)).length);
  }

  function quantifierOutcome({ kind, field, group }: Quantifier, scope: Scope, depth: number): Partial<TraceStep> {
    const values = valuesOf(field, scope);
    const outcome = { field: describeField(field), found: previewFound(values) };
    const elements = Elements.at(field, ruleInput, scope);
    if (!elements) return { ...outcome, reason: absence(values) ?? 'other-type' };
    if (elements.length === 0) return { ...outcome, passed: kind === 'every' };
    if (!seek(elements, compileScoped(group), ruleInput, kind === 'some')) elements.position = 0;
    return { ...outcome, element: elements.position, passed: traceParts(group, elements, depth) };
  }

  return { passed: trace(condition, ruleInput.payload, 0), steps };
}

function previewFound(values: Json[]): string | null {
  if (values.length === 0) return null;
  return preview(values.length === 1 ? values[0]! : values);
}

function leafOutcome(rule: Leaf, values: Json[]): Partial<TraceStep> {
  const match = values.find((value) => rule.test(value));
  const passed = (match !== undefined) !== rule.negated;
  return {
    passed,
    description: describeCondition(rule) + (passed ? '' : shortfall(rule, values)),
    field: describeField(rule.field),
    operator: operatorName(rule),
    expected: takesValue(rule) ? preview(rule.value) : null,
    found: previewFound(match === undefined ? values : [match]),
    reason: passed ? null : failureReason(rule, values),
  };
}

/** For `contains_all`, what the nearest of the values lacks. */
function shortfall({ field, operator, value, path, ignoreCase }: Leaf, values: Json[]): string {
  if (operator !== 'contains_all' || !Array.isArray(value)) return '';
  const parts = value.map((item) => leaf(field, 'contains', item, path, { ignoreCase }));
  const [lacking] = values
    .filter((found) => typeof found === 'string' || Array.isArray(found))
    .map((found) => parts.filter(({ test }) => !test(found)).map((part) => part.value))
    .sort((one, other) => one.length - other.length);
  return lacking ? `: it lacks ${preview(lacking)}` : '';
}

function absence(values: Json[]): FailureReason | null {
  if (values.length === 0) return 'missing';
  return values.every((value) => value === null) ? 'null' : null;
}

function failureReason(rule: Leaf, values: Json[]): FailureReason {
  if (rule.negated) return 'matched';
  const absent = absence(values);
  if (absent) return absent;
  const types = expectedTypes(rule);
  if (types && !values.some((value) => types.includes(typeOf(value)))) return 'other-type';
  return passesIgnoringCase(rule, values) ? 'case-only' : 'differs';
}

function passesIgnoringCase({ field, operator, value, path, ignoreCase }: Leaf, values: Json[]): boolean {
  if (ignoreCase || !comparesText(operator)) return false;
  try {
    return values.some(leaf(field, operator, value, path, { ignoreCase: true }).test);
  } catch (error) {
    // A regular expression near its size limit can pass it when case is ignored.
    if (error instanceof LimitError) return false;
    throw error;
  }
}

export function explainSourceFilters(filters: SourceFilters, ruleInput: RuleInput): SourceExplanation {
  const conditions = sourceConditions(filters);
  const traces = (list: RuleList): RuleTrace[] =>
    conditions[list].map((condition, position) => ({
      rule: filters[list][position]!,
      ...explainCondition(condition, ruleInput),
    }));
  const include = traces('include');
  const exclude = traces('exclude');
  const excludedBy = exclude.findIndex(({ passed }) => passed);
  const included = include.some(({ passed }) => passed);
  return {
    ...verdictOf(filters, ruleInput, included, () => (excludedBy < 0 ? undefined : excludedBy)),
    include,
    exclude,
  };
}

/** With `sources` left out, the event's source is not checked. */
export function explainIntegrationFilters(
  definition: IntegrationFilters & Partial<Pick<IntegrationDefinition, 'sources'>>,
  ruleInput: RuleInput,
): IntegrationExplanation {
  const { global, byType } = integrationStages(definition);
  const forType = byType.get(ruleInput.eventType);
  const globalFilter = global && explainCondition(global, ruleInput);
  const eventFilter = forType ? explainCondition(forType, ruleInput) : null;

  let droppedBy: IntegrationExplanation['droppedBy'] = null;
  if (definition.sources?.includes(ruleInput.source) === false) droppedBy = 'source';
  else if (globalFilter?.passed === false) droppedBy = 'global-filter';
  else if (eventFilter?.passed === false) droppedBy = 'event-filter';
  return { passed: droppedBy === null, droppedBy, globalFilter, eventFilter };
}
