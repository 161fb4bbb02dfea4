import { guardsSchema } from '../../config/blueprints/defaultsSchema.js';
import { destinationSchema } from '../../config/definitions/destination.js';
import { explainCondition, explainSourceFilters, type RuleTrace, type Trace } from '../../filters/explain/explain.js';
import { parseNewCondition } from '../../filters/language/checkFields.js';
import { compileSourceFilters, parseSourceFilters, type RuleList } from '../../filters/language/sourceFilters.js';
import { compileCondition } from '../../filters/match/match.js';
import type { BuiltRequest } from '../../kinds/destinations/contract.js';
import { compileNewSteps } from '../../kinds/steps/checkSteps.js';
import { describeStop } from '../../kinds/steps/run.js';
import { burstBody } from '../../model/burst.js';
import type { SourceDefinition } from '../../model/definitions.js';
import { InputError } from '../../model/errors.js';
import type { Verdict } from '../../model/event.js';
import type { Json, JsonObject } from '../../model/json/json.js';
import type { Payload } from '../../model/payload.js';
import { requestOf, sampleMessage, type Sample } from '../../pipeline/deliver/preview.js';
import { Guards } from '../../pipeline/guard/guards.js';
import { validate } from '../../schema/validate.js';

export interface Rules {
  filters?: unknown;
  condition?: Json;
  steps?: Json;
  guards?: Json;
  batched?: boolean | null;
  destination?: Json;
}

export interface EvaluationTrace extends Record<RuleList, RuleTrace[]> {
  condition: Trace | null;
}

interface Outcome extends Verdict {
  /** What the destination would be given. Null when the event is dropped. */
  output: Payload | null;
  request?: BuiltRequest | null;
  /** The step that dropped the event, from 1. */
  step?: number;
}

export interface Evaluation extends Outcome {
  trace: () => EvaluationTrace;
}

/** Runs rules on one event, in the order filters, condition, steps. All of them are checked before any runs. */
export async function evaluate(ruleInput: Sample, rules: Rules, source?: SourceDefinition): Promise<Evaluation> {
  const filters = parseSourceFilters(rules.filters ?? {}, ['filters']);
  const condition = rules.condition == null ? null : parseNewCondition(rules.condition, ['condition']);
  const steps = compileNewSteps(rules.steps ?? [], ['steps']);
  const guards = new Guards(validate(guardsSchema, rules.guards ?? {}, ['guards']));
  const destination = validate(destinationSchema.optional(), rules.destination ?? undefined, ['destination']);

  async function run(): Promise<Outcome> {
    const verdict = compileSourceFilters(filters)(ruleInput);
    if (!verdict.allowed) return { ...verdict, output: null };
    if (condition && !compileCondition(condition)(ruleInput))
      return { allowed: false, matchedRule: 'the condition does not hold', output: null };
    const result = await steps(ruleInput);
    if (result.kind === 'failed') throw new InputError(result.message, ['steps', result.step]);
    if (result.kind === 'passed') {
      const { payload } = result;
      const isBatch = rules.batched ?? false;
      const burst = guards.merge || isBatch ? { count: 1, first: payload, isBatch } : undefined;
      const output = burst ? burstBody([{ ...ruleInput, body: payload.text }]) : payload;
      const integration = { steps: (rules.steps ?? []) as JsonObject[], destination };
      return { ...verdict, output, request: requestOf(source, integration, sampleMessage(ruleInput, output, burst)) };
    }
    return { allowed: false, matchedRule: `step ${describeStop(result)}`, output: null, step: result.step + 1 };
  }

  const trace = (): EvaluationTrace => ({
    ...explainSourceFilters(filters, ruleInput),
    condition: condition && explainCondition(condition, ruleInput),
  });
  return { ...(await run()), trace };
}
