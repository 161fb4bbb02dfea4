import { compileCondition } from '../filters/match.js';
import { parseCondition } from '../filters/parseCondition.js';
import { compileSourceFilters, parseSourceFilters } from '../filters/sourceFilters.js';
import { InputError } from '../model/errors.js';
import type { Subject, Verdict } from '../model/event.js';
import type { Json } from '../model/json.js';
import type { Payload } from '../model/payload.js';
import { compileSteps } from '../steps/steps.js';

export interface Rules {
  filters?: unknown;
  condition?: Json;
  steps?: Json;
}

export interface Evaluation extends Verdict {
  /** The payload after steps. Null when the event is dropped. */
  output: Payload | null;
}

/** Runs rules on one event, in the order filters, condition, steps. All of them are checked before any runs. */
export async function evaluate(subject: Subject, rules: Rules): Promise<Evaluation> {
  const filter = compileSourceFilters(parseSourceFilters(rules.filters ?? {}, ['filters']));
  const matches = rules.condition == null ? null : compileCondition(parseCondition(rules.condition, ['condition']));
  const steps = compileSteps(rules.steps ?? [], ['steps']);

  const verdict = filter(subject);
  if (!verdict.allowed) return { ...verdict, output: null };
  if (matches && !matches(subject)) return { allowed: false, matchedRule: 'the condition does not hold', output: null };
  const result = await steps(subject);
  if (result.kind === 'failed') throw new InputError(result.message, ['steps', result.step]);
  if (result.kind === 'passed') return { ...verdict, output: result.payload };
  return { allowed: false, matchedRule: `step ${result.step + 1} dropped it: ${result.reason}`, output: null };
}
