import { createRequire } from 'node:module';
import type jsonata from 'jsonata';
import { InputError, type Path } from '../../model/errors.js';
import type { RuleInput } from '../../model/event.js';
import { isObject, setKey, type Json, type JsonObject } from '../../model/json/json.js';
import { LIMITS } from '../../model/limits.js';
import { truncate } from '../../model/text.js';
import { nestedTooDeep } from '../output.js';
import { locate, SourceError } from '../position.js';
import { STEP_LIMITS, type WorkLimit } from '../workLimit.js';
import { guardBuiltin, holdsLargeInteger, isLargeIntegerFault, largeIntegerError, type Builtin } from './builtins.js';
import { inspect, type Inspection, type Node } from './inspect.js';
import { isFunction, meter, metered } from './meter.js';
import { LinearRegex } from './regex.js';

/** Loaded when the first expression is compiled, which cannot wait for an import. */
const library = (): typeof jsonata => createRequire(import.meta.url)('jsonata') as typeof jsonata;

const OPTIONS = { sequence: STEP_LIMITS.sequenceLength, RegexEngine: LinearRegex as unknown as RegExpConstructor };

/** A copy in plain JSON. Throws for what JSON cannot hold. With a work limit, it pays as it goes. */
function copyJson(value: unknown, work?: WorkLimit, depth = 0): Json {
  work?.spendText(16);
  if (isFunction(value)) throw new Error('The output holds a function.');
  if (typeof value === 'number' && work && !Number.isFinite(value))
    throw new Error('The output holds an infinite number.');
  if (typeof value !== 'object' || value === null) return (value ?? null) as Json;
  if (depth === LIMITS.jsonDepth) throw nestedTooDeep();
  work?.spend(1);
  if (Array.isArray(value)) return value.map((item) => copyJson(item, work, depth + 1));
  const copy: JsonObject = {};
  for (const [key, item] of Object.entries(value))
    if (item !== undefined) setKey(copy, key, copyJson(item, work, depth + 1));
  return copy;
}

/** The library throws plain objects, whose `position` is just past the token at fault. */
function describeFault(source: string, error: unknown): string {
  if (error instanceof SourceError) return locate(source, error.at, error.message);
  const { message = 'The expression failed.', position } = error as { message?: string; position?: number };
  const text = isLargeIntegerFault(error) ? largeIntegerError().message : truncate(String(message), 300);
  return typeof position === 'number' ? locate(source, Math.max(position - 1, 0), text) : text;
}

function addHooks(expression: jsonata.Expression, { readInFull, tested }: Inspection): void {
  // The library looks its hooks up by symbol, which its types do not allow for.
  const hook = (name: string, callback: (node: Node, input: unknown, scope: unknown, result: unknown) => void): void =>
    expression.assign(Symbol.for(`jsonata.__evaluate_${name}`) as unknown as string, callback);

  hook('entry', ({ type }, input) => {
    const work = meter();
    work.open();
    if (type === 'descendant' || type === 'wildcard') work.spendOn(input);
  });
  hook('exit', (node, _input, _scope, sequence) => {
    const work = meter();
    work.close();
    // This runs before the library unwraps a sequence of one.
    const result: unknown = Array.isArray(sequence) && sequence.length === 1 ? sequence[0] : sequence;
    if (readInFull.has(node)) work.spendOn(result);
    else work.spendOnSurface(result);
    if (!tested.has(node)) return;
    if (holdsLargeInteger(result)) throw largeIntegerError();
    if (isObject(result)) work.spend(Object.keys(result).length / 2);
  });
}

/** The library hands out a built-in function only as the value of an expression, and so only asynchronously. */
async function guardBuiltins(expression: jsonata.Expression, names: Iterable<string>): Promise<void> {
  for (const name of names) {
    const builtin: unknown = /^\w+$/.test(name) ? await library()(`$${name}`).evaluate(null) : undefined;
    if (isFunction(builtin)) expression.assign(name, guardBuiltin(name, builtin as Builtin));
  }
}

function parse(source: string, path: Path): { expression: jsonata.Expression; inspection: Inspection } {
  try {
    const expression = library()(source, OPTIONS);
    return { expression, inspection: inspect(expression.ast() as Node) };
  } catch (error) {
    throw new InputError(describeFault(source, error), path);
  }
}

/** A JSONata expression, as a function to its result. No result is null. Throws an `InputError`. */
export function compileJsonata(source: string, path: Path): (ruleInput: RuleInput) => Promise<Json> {
  const { expression, inspection } = parse(source, path);
  addHooks(expression, inspection);
  let guarded: Promise<void> | undefined;

  return ({ payload, eventType, source: eventSource, issueRef, attributes }) =>
    metered(async () => {
      await (guarded ??= guardBuiltins(expression, inspection.names));
      try {
        // The library writes notes on the objects that it is given, so it gets copies.
        const bindings = { eventType, eventSource, issueRef, eventAttributes: copyJson(attributes) };
        return copyJson(await expression.evaluate(copyJson(payload.exact), bindings), meter());
      } catch (error) {
        throw new Error(describeFault(source, error), { cause: error });
      }
    });
}
