import { isHuge, scalarText } from '../model/json/integers.js';
import { LIMITS } from '../model/limits.js';

/** What one template or JSONata step may spend on one event. Counts, so that a busy machine changes no result. */
export const STEP_LIMITS = {
  operations: 2_000_000,
  /** Characters read, compared or built, in all. */
  characters: 4 * LIMITS.requestBytes,
  /** Characters of YAML that a template writes around its values. Parsing costs far more than any other work. */
  yamlCharacters: 256 * 1024,
  /** Actions and parentheses inside one another. */
  templateNesting: 100,
  /** Enough for a template to call itself down the deepest payload. */
  templateCalls: LIMITS.jsonDepth + 50,
  /** Parts of a JSONata expression that have started and not ended. Recursion adds to them. */
  openExpressions: 20_000,
  sequenceLength: 1_000_000,
} as const;

export function overLimit(what: string, limit: number, unit: string): Error {
  return new Error(`${what} more than ${limit.toLocaleString('en-US')} ${unit}, which is the limit.`);
}

/** The part of the limits that steps now get, and whether one has asked for more. */
const share = { size: 1, exceeded: false };

/**
 * Runs synchronous work whose steps get only a part of the limits. Undefined when that was too little: the caller then
 * runs it again where it holds nothing up.
 */
export function withinShare<Result>(size: number, work: () => Result): Result | undefined {
  [share.size, share.exceeded] = [size, false];
  try {
    const result = work();
    return share.exceeded ? undefined : result;
  } finally {
    share.size = 1;
  }
}

function exceeded(what: string, limit: number, unit: string): Error {
  share.exceeded = true;
  return overLimit(what, limit, unit);
}

export function checkYamlSize(characters: number, what: string, unit: string): void {
  if (characters > STEP_LIMITS.yamlCharacters * share.size) throw exceeded(what, STEP_LIMITS.yamlCharacters, unit);
}

/** Steps may run on the main thread, so all their work is charged here, and ends with an error when it runs out. */
export class WorkLimit {
  #operations: number = STEP_LIMITS.operations * share.size;
  #characters: number = STEP_LIMITS.characters * share.size;
  /** Made once, as each of an expression's thousands of open branches may run into it. */
  #spent: Error | undefined;

  spend(operations: number): void {
    if ((this.#operations -= operations) >= 0) return;
    throw (this.#spent ??= exceeded('The step takes', STEP_LIMITS.operations, 'operations'));
  }

  spendText(characters: number): void {
    if ((this.#characters -= characters) < 0) throw exceeded('The step handles', STEP_LIMITS.characters, 'characters');
  }

  /** Makes every later operation fail. */
  exhaust(cause: Error): void {
    this.#operations = 0;
    this.#spent = cause;
  }

  /** Charges for reading all of a value. Shared parts count each time, as they do when it is written or compared. */
  spendOn(value: unknown): void {
    if (typeof value === 'string') this.spendText(value.length);
    if (isHuge(value)) this.spendText(scalarText(value).length);
    if (typeof value !== 'object' || value === null) return;
    const parts = Array.isArray(value) ? value : Object.values(value);
    this.spend(1 + parts.length / 2);
    if (parts !== value) for (const key in value) this.spendText(key.length);
    for (const part of parts) this.spendOn(part);
  }
}
