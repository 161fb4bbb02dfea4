import type { FailureReason, RuleTrace, Trace, TraceStep } from '../../filters/explain/explain.js';
import { FilterRuleRef } from '../sources/filters.js';
import { builder } from '../support/builder.js';
import type { Context } from '../support/context.js';
import { enumOf } from '../support/enums.js';

const Kind = builder.enumType('TraceStepKind', {
  description: 'The kinds of rule in a condition.',
  values: {
    TEST: { value: 'leaf', description: 'One operator on one field.' },
    ALL: { value: 'all', description: 'All of its parts must hold.' },
    ANY: { value: 'any', description: 'One of its parts must hold.' },
    NONE: { value: 'none', description: 'None of its parts may hold.' },
    SOME: { value: 'some', description: 'One element of an array must meet its parts.' },
    EVERY: { value: 'every', description: 'Every element of an array must meet its parts.' },
  } as const,
});

const Reason = enumOf<FailureReason>('FailureReason', 'Why a rule did not hold.', {
  missing: 'The event has no such field.',
  null: 'The field is null.',
  'other-type': 'The value is of another type, such as "5" for 5.',
  'case-only': 'It would hold if case were ignored.',
  differs: 'The value is of the right type, and does not match.',
  matched: 'The operator is a negation, and the value is one that it rejects.',
});

const StepRef = builder.objectRef<TraceStep>('TraceStep').implement({
  description: 'One rule of a condition, and what it found in an event.',
  fields: (t) => ({
    depth: t.exposeInt('depth', { description: "0 for the outermost rule. A rule's parts follow it, one deeper." }),
    kind: t.expose('kind', { type: Kind, description: 'What sort of rule it is.' }),
    description: t.exposeString('description', { description: 'The rule in words.' }),
    path: t.stringList({ description: 'Where the rule was written.', resolve: ({ path }) => path.map(String) }),
    passed: t.exposeBoolean('passed', { description: 'Whether the rule holds.' }),
    field: t.exposeString('field', { nullable: true, description: 'The field that it looks at.' }),
    operator: t.exposeString('operator', { nullable: true, description: 'Such as `equals`.' }),
    expected: t.exposeString('expected', {
      nullable: true,
      description: "The rule's value as JSON text, cut to 200 characters.",
    }),
    found: t.exposeString('found', {
      nullable: true,
      description: "The event's value as JSON text, cut to 200 characters. Null when the field is missing.",
    }),
    reason: t.expose('reason', { type: Reason, nullable: true, description: 'Why it failed. Null on a group.' }),
    element: t.exposeInt('element', {
      nullable: true,
      description: 'On SOME and EVERY, the element that the parts are traced on: the deciding one, or else the first.',
    }),
  }),
});

const STEPS = {
  type: [StepRef] as [typeof StepRef],
  description: 'Every rule, each group before its parts, even those that could not change the result.',
  resolve: ({ steps }: Trace, _: unknown, { api }: { api: Context }): TraceStep[] => api.counted(steps),
};

export const TraceRef = builder.objectRef<Trace>('Trace').implement({
  description: 'Why a condition holds for an event, or does not.',
  fields: (t) => ({
    passed: t.exposeBoolean('passed', { description: 'Whether the condition holds.' }),
    steps: t.field(STEPS),
  }),
});

export const RuleTraceRef = builder.objectRef<RuleTrace>('RuleTrace').implement({
  description: 'Why one source rule matches an event, or does not.',
  fields: (t) => ({
    rule: t.expose('rule', { type: FilterRuleRef, description: 'The rule.' }),
    matched: t.exposeBoolean('passed', { description: 'Whether it matches. An exclude rule that matches blocks.' }),
    steps: t.field(STEPS),
  }),
});

export const ABOUT_TRACE = {
  include: 'Each include rule, in the order written.',
  exclude: 'Each exclude rule, in the order written.',
};
