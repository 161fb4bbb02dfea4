// JSONata's functions run to their end once called, so each is wrapped to pay for its work beforehand.
import { parseJson, stringifyJson } from '../../model/json.js';
import { meter, type Meter } from './meter.js';

type Implementation = (this: unknown, ...args: unknown[]) => unknown;

export interface Builtin {
  implementation: Implementation;
}

export function largeIntegerError(): Error {
  return new Error('JSONata cannot calculate with, test or join an integer past 2^53. Use $string() for its digits.');
}

const lengthOf = (value: unknown): number => (typeof value === 'string' || Array.isArray(value) ? value.length : 0);

/** These read only the surface of their arguments, or call back into the expression, which is paid for already. */
const SHALLOW = new Set(['count', 'exists', 'lookup', 'append', 'reverse', 'zip', 'map', 'filter', 'reduce', 'single']);
const TAKES_LARGE_INTEGERS = new Set([...SHALLOW, 'string', 'distinct']);

function spendOnPicture(budget: Meter, picture: unknown): void {
  if (typeof picture !== 'string') return;
  budget.spend(picture.length ** 2 / 16);
  for (const [, width] of picture.matchAll(/,\s*(\d+)/g)) budget.spend(Math.min(Number(width), Number.MAX_VALUE));
}

function spendOnReplace(budget: Meter, [text, pattern, replacement]: unknown[]): void {
  // Each match of a regular expression is paid for as it is found, and the size of the result before it is read.
  budget.spendText(typeof pattern === 'string' ? lengthOf(text) : 0);
  budget.spend(lengthOf(replacement) / 16);
}

/** Work beyond reading the arguments once. */
const EXTRA_COSTS: Record<string, (budget: Meter, args: unknown[]) => void> = {
  pad: (budget, [text, width = 0]) => budget.spendText(8 * lengthOf(text) + 2 * Math.abs(Number(width))),
  join: (budget, [texts, separator]) => budget.spendText(lengthOf(texts) * lengthOf(separator)),
  split: (budget, [text]) => budget.spendText(8 * lengthOf(text)),
  replace: spendOnReplace,
  distinct: (budget, [items]) => budget.spendText(Array.isArray(items) ? items.length ** 2 : 0),
  formatInteger: (budget, [, picture]) => spendOnPicture(budget, picture),
  formatNumber: (budget, [, picture]) => spendOnPicture(budget, picture),
  parseInteger: (budget, [, picture]) => spendOnPicture(budget, picture),
  fromMillis: (budget, [, picture]) => spendOnPicture(budget, picture),
  toMillis: (budget, [, picture]) => spendOnPicture(budget, picture),
  now: (budget, [picture]) => spendOnPicture(budget, picture),
};

const REPLACEMENTS: Record<string, (original: Implementation) => Implementation> = {
  // The transform operator copies with this. The library's own copy rounds numbers to 15 digits.
  clone: () => (value) => (value === undefined ? undefined : parseJson(stringifyJson(value))),
  string: (original) => (value, pretty) => {
    try {
      return original(value, pretty);
    } catch (error) {
      if (!isLargeIntegerFault(error)) throw error;
      return stringifyJson(value, pretty ? 2 : undefined);
    }
  },
  eval: () => () => {
    throw new Error('$eval is not available, as it would run text from a payload as code.');
  },
};

export function isLargeIntegerFault(error: unknown): boolean {
  return error instanceof TypeError && error.message.includes('BigInt');
}

export function guardBuiltin(name: string, builtin: Builtin): Builtin {
  const original = builtin.implementation;
  const run = REPLACEMENTS[name]?.(original) ?? original;
  const extraCost = EXTRA_COSTS[name];
  function implementation(this: unknown, ...args: unknown[]): unknown {
    const budget = meter();
    budget.checkTime();
    budget.spend(4);
    for (const argument of args) {
      if (typeof argument === 'bigint' && !TAKES_LARGE_INTEGERS.has(name)) throw largeIntegerError();
      if (SHALLOW.has(name)) budget.spendOnSurface(argument);
      else budget.spendOn(argument);
    }
    extraCost?.(budget, args);
    return run.apply(this, args);
  }
  // The library learns a function's parameters from its length and, for partial application, from its source.
  Object.defineProperties(implementation, {
    length: { value: original.length },
    toString: { value: () => original.toString() },
  });
  return { ...builtin, implementation };
}
