import { evaluate, type Evaluation, type EvaluationTrace } from '../../actions/insight/evaluate.js';
import { InputError } from '../../model/errors.js';
import type { Attributes } from '../../model/event.js';
import { isObject, type Json } from '../../model/json/json.js';
import { Payload } from '../../model/payload.js';
import { RequestRef } from '../deliveries/request.js';
import { FiltersInput } from '../sources/filters.js';
import { builder } from '../support/builder.js';
import { addQuery } from '../support/operations.js';
import { resultType } from '../support/userErrors.js';
import { ABOUT_TRACE, RuleTraceRef, TraceRef } from './trace.js';

const EvaluateInput = builder.inputType('EvaluateInput', {
  description: 'A sample event, and rules to try on it.',
  fields: (t) => ({
    eventType: t.string({ required: true, description: "The sample's type." }),
    payload: t.field({ type: 'JSON', description: "The sample's payload." }),
    source: t.string({ description: 'What `$source` is for the sample.' }),
    issueRef: t.string({ description: 'What `$ref` is for the sample.' }),
    attributes: t.field({ type: 'JSON', description: 'What `$attributes` is for the sample: an object of texts.' }),
    eventId: t.id({ description: "The sample's id in a merged body. Left out: 0." }),
    occurredAt: t.field({ type: 'DateTime', description: "The sample's time in a merged body. Left out: now." }),
    filters: t.field({ type: FiltersInput, description: 'Source rules. Left out: none.' }),
    condition: t.field({ type: 'JSON', description: "A condition, such as an integration's filter." }),
    steps: t.field({ type: 'JSON', description: 'A list of steps.' }),
    guards: t.field({ type: 'JSON', description: "An integration's guards, which can give `output` another form." }),
    batched: t.boolean({ description: 'Whether `output` is a batch of one, as with `delivery.batch`.' }),
    destination: t.field({ type: 'JSON', description: 'A destination, for `request`.' }),
  }),
});

const EvaluationTraceRef = builder.objectRef<EvaluationTrace>('EvaluationTrace').implement({
  description: 'What each rule found in the sample.',
  fields: (t) => ({
    include: t.expose('include', { type: [RuleTraceRef], description: ABOUT_TRACE.include }),
    exclude: t.expose('exclude', { type: [RuleTraceRef], description: ABOUT_TRACE.exclude }),
    condition: t.expose('condition', { type: TraceRef, nullable: true, description: 'Null when none was given.' }),
  }),
});

const EvaluationRef = resultType<Evaluation>('Evaluation', 'What rules make of one event.', (t) => ({
  allowed: t.exposeBoolean('allowed', { nullable: true, description: 'Null when there are userErrors.' }),
  matchedRule: t.exposeString('matchedRule', {
    nullable: true,
    description: 'What dropped the event. Null when it is allowed.',
  }),
  output: t.expose('output', {
    type: 'JSON',
    nullable: true,
    description:
      'What a destination would be given: the payload after steps, in the form that `guards` give it. Null when the event is dropped.',
  }),
  request: t.expose('request', {
    type: RequestRef,
    nullable: true,
    description: 'What `destination` would make of `output`. Null when that would be posted as it is.',
  }),
  step: t.exposeInt('step', { nullable: true, description: 'The number of the step that dropped the event, from 1.' }),
  trace: t.field({
    type: EvaluationTraceRef,
    nullable: true,
    description: 'Why each rule held or did not. Null when there are userErrors.',
    resolve: ({ trace }) => trace?.(),
  }),
}));

function attributesOf(given: Json | undefined): Attributes | null {
  if (given == null) return null;
  if (isObject(given) && Object.values(given).every((value) => typeof value === 'string')) return given as Attributes;
  throw new InputError('Expected an object whose values are all text.', ['attributes']);
}

addQuery('evaluate', {
  type: EvaluationRef,
  description: 'Runs rules on one sample event, in the order filters, condition, steps. Stores nothing.',
  input: { type: EvaluateInput, description: 'The sample and the rules.' },
  run: (input, { app }) => {
    const { eventType, payload = null, issueRef = null } = input;
    const sample = {
      id: input.eventId ?? 0,
      occurredAt: input.occurredAt ?? Date.now(),
      eventType,
      source: input.source ?? '',
      issueRef,
      attributes: attributesOf(input.attributes),
      payload: Payload.of(payload),
    };
    return evaluate(sample, input, app.catalog.sources.named(sample.source)?.definition);
  },
});
