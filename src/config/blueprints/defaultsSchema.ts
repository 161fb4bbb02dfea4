// The part of an integration that a blueprint can supply.
import { z } from 'zod';
import { DELIVERY_DEFAULTS as DEFAULTS } from '../../kinds/destinations/defaults.js';
import { DESTINATION_KINDS } from '../../kinds/destinations/index.js';
import { GUARD_KINDS } from '../../kinds/guards/index.js';
import { compileNewSteps } from '../../kinds/steps/checkSteps.js';
import type { BlueprintDefinition, DeliveryOptions } from '../../model/definitions.js';
import { isObject, type JsonObject } from '../../model/json/json.js';
import { LIMITS } from '../../model/limits.js';
import { checkedBy, mapping, nullAsAbsent } from '../../schema/validate.js';
import { condition, duration, notation, quota, text, wholeNumber } from '../../schema/values.js';
import { destinationSchema } from '../definitions/destination.js';

/** Optional, and marked so that the JSON Schema also allows `false`. */
function setting<T>(schema: z.ZodType<T>, description: string): z.ZodOptional<z.ZodType<T>> {
  return schema.optional().meta({ description, switchable: true });
}

/** A sentence on a delivery option's default, with each kind of destination that has another. */
function leftOut(usual: string | number, ofKind?: (options: DeliveryOptions) => string | number | undefined): string {
  const others = DESTINATION_KINDS.flatMap(({ title, defaults = {} }) => {
    const own = ofKind?.(defaults);
    return own === undefined ? [] : `${own} for ${title}`;
  });
  return `Left out: ${[usual, ...others].join(', or ')}.`;
}

const retry = mapping({
  attempts: setting(
    wholeNumber(1, 10_000),
    `Tries in all. ${leftOut(DEFAULTS.attempts, (own) => own.retry?.attempts)} With a budget or spend, 3 runs at most.`,
  ),
  firstDelay: setting(
    duration(),
    `The wait after the first failure. ${leftOut(DEFAULTS.firstDelay, (own) => own.retry?.firstDelay)}`,
  ),
  maxDelay: setting(duration(), `The longest wait. ${leftOut(DEFAULTS.maxDelay, (own) => own.retry?.maxDelay)}`),
});

const batch = mapping({
  size: wholeNumber(1, LIMITS.batchMembers)
    .optional()
    .describe(`The most events in one. ${leftOut(DEFAULTS.batchSize)}`),
  wait: duration('1d')
    .optional()
    .describe(`How long one that is not full waits for more. ${leftOut(DEFAULTS.batchWait)}`),
});

const eventType = text.refine(
  (type) => !type.includes('*'),
  'This is one exact event type. To match several, test the field $type in "filters".',
);

/** Null counts as left out, but whoever writes only the key of a guard that needs no settings means to have it. */
function refuseBareGuards(guards: unknown, context: z.RefinementCtx): unknown {
  for (const { name, schema } of GUARD_KINDS) {
    if (!isObject(guards) || guards[name] !== null || !schema.safeParse({}).success) continue;
    const message =
      'With nothing after it, this guard would be off. Write {} to have it with no settings, or remove it.';
    context.addIssue({ code: 'custom', message, path: [name] });
  }
  return guards;
}

export const guardsSchema = z
  .preprocess(
    refuseBareGuards,
    mapping(Object.fromEntries(GUARD_KINDS.map(({ name, about, schema }) => [name, setting(schema, about)]))),
  )
  .describe('Limits on what is sent.') as z.ZodType<JsonObject>;

export const stepsSchema = checkedBy(notation<JsonObject[]>('steps'), compileNewSteps).describe(
  'Filters and transforms, run in order.',
);

export const defaultsShape = {
  filters: setting(condition, 'The condition that every event must meet.'),
  event_filters: nullAsAbsent(z.record(eventType, condition.meta({ switchable: true })))
    .optional()
    .describe('A further condition for each event type.'),
  steps: stepsSchema.optional(),
  guards: guardsSchema.optional(),
  destination: setting(destinationSchema, 'Where deliveries go.'),
  delivery: mapping({
    timeout: setting(
      duration('7d'),
      `For one attempt, and at most 7d. ${leftOut(`${DEFAULTS.timeout}, or ${DEFAULTS.reportTimeout} where the consumer reports later`, (own) => own.timeout)}`,
    ),
    concurrency: setting(
      wholeNumber(1, 10_000),
      `Deliveries in flight at once. ${leftOut(DEFAULTS.concurrency, (own) => own.concurrency)}`,
    ),
    rate: setting(
      quota,
      `How fast deliveries are sent. ${leftOut('no limit', ({ rate }) => rate && `${rate.limit} per ${rate.per}`)}`,
    ),
    retry: setting(retry, 'How failed attempts are repeated.'),
    maxAge: setting(duration(), 'A delivery that has waited longer is discarded, with a record.'),
    batch: setting(batch, 'Sends many events as one request and one run.'),
  })
    .optional()
    .describe('How deliveries are sent.'),
};

export const defaultsSchema: z.ZodType<BlueprintDefinition['defaults']> = mapping(defaultsShape);
