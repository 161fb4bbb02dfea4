import { preview } from '../../filters/explain/preview.js';
import { isNumber } from '../../filters/match/values.js';
import { child, isObject, type Json } from '../../model/json/json.js';
import { kindOf } from '../output.js';
import type { WorkLimit } from '../workLimit.js';
import { escapeHtml, escapeJs, escapeQuery } from './escapes.js';
import { sprintf } from './printf.js';
import { SPRIG_FUNCTIONS } from './sprig/index.js';
import { takes, type TemplateFunction } from './templateFunction.js';
import { compareText, isInteger, isTrue, keysOf, textOf } from './values.js';

function order(a: Json, b: Json, work: WorkLimit): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b, work);
  if (!isNumber(a) || !isNumber(b)) throw new Error(`Cannot compare ${kindOf(a)} with ${kindOf(b)}.`);
  work.spendOn(a);
  return a < b ? -1 : Number(a > b);
}

function equal(a: Json, b: Json, work: WorkLimit): boolean {
  if (typeof a === 'string' && typeof b === 'string') work.spendText(Math.min(a.length, b.length));
  const sameScalarType = typeof a === typeof b && typeof a !== 'object' && typeof a !== 'bigint';
  return a === null || b === null || sameScalarType ? a === b : order(a, b, work) === 0;
}

/** Go measures, indexes and slices a string by its UTF-8 bytes. */
function sequenceOf(value: Json, action: string, work: WorkLimit): Json[] | Buffer {
  if (Array.isArray(value)) return value;
  if (typeof value !== 'string') throw new Error(`Cannot ${action} ${kindOf(value)}.`);
  work.spendText(value.length);
  return Buffer.from(value);
}

function position(index: Json, last: number): number {
  if (!isInteger(index)) throw new Error(`A position must be a whole number, but is ${kindOf(index)}.`);
  if (index < 0 || index > last) throw new Error(`Position ${preview(index, 30)} is out of range.`);
  return Number(index);
}

function element(value: Json, index: Json, work: WorkLimit): Json {
  if (value === null) return null;
  if (isObject(value)) {
    if (typeof index !== 'string') throw new Error(`An object's key must be a string, but is ${kindOf(index)}.`);
    work.spendText(index.length);
    return child(value, index) ?? null;
  }
  const sequence = sequenceOf(value, 'index', work);
  return sequence[position(index, sequence.length - 1)] ?? null;
}

function slice([value = null, ...bounds]: Json[], work: WorkLimit): Json {
  const sequence = sequenceOf(value, 'slice', work);
  const [start = 0, end = sequence.length] = bounds.map((bound) => position(bound, sequence.length));
  if (start > end) throw new Error(`A slice cannot start at ${start} and end at ${end}.`);
  if (!Array.isArray(sequence)) return sequence.toString('utf8', start, end);
  work.spendText(end - start);
  return sequence.slice(start, end);
}

function length([value = null]: Json[], work: WorkLimit): number {
  return (isObject(value) ? keysOf(value, work) : sequenceOf(value, 'take the length of', work)).length;
}

/** Go's `fmt.Sprint`: a space goes between two values when neither is a string. */
function print(args: Json[], work: WorkLimit): string {
  const spaced = (index: number): boolean =>
    index > 0 && typeof args[index] !== 'string' && typeof args[index - 1] !== 'string';
  return args.map((value, index) => (spaced(index) ? ' ' : '') + textOf(value, work)).join('');
}

function printf([format, ...args]: Json[], work: WorkLimit): string {
  if (typeof format !== 'string') throw new Error(`The format of printf must be a string, but is ${kindOf(format)}.`);
  return sprintf(format, args, work);
}

const ordering = (holds: (order: number) => boolean): TemplateFunction =>
  takes(2, 2, ([a = null, b = null], work) => holds(order(a, b, work)));
const escaping = (escape: (text: string, work: WorkLimit) => string): TemplateFunction =>
  takes(0, Infinity, (args, work) => escape(print(args, work), work));

/** Every function but `and` and `or`, which choose the arguments to evaluate and so belong to the executor. */
export const FUNCTIONS = new Map<string, TemplateFunction>(
  Object.entries({
    ...SPRIG_FUNCTIONS,
    not: takes(1, 1, ([value = null], work) => !isTrue(value, work)),
    eq: takes(2, Infinity, ([a = null, ...others], work) => others.some((b) => equal(a, b, work))),
    ne: takes(2, 2, ([a = null, b = null], work) => !equal(a, b, work)),
    lt: ordering((result) => result < 0),
    le: ordering((result) => result <= 0),
    gt: ordering((result) => result > 0),
    ge: ordering((result) => result >= 0),
    len: takes(1, 1, length),
    index: takes(1, Infinity, (args, work) => args.reduce((value, index) => element(value, index, work))),
    slice: takes(1, 4, slice),
    print: takes(0, Infinity, print),
    printf: takes(1, Infinity, printf),
    println: takes(0, Infinity, (args, work) => `${args.map((value) => textOf(value, work)).join(' ')}\n`),
    html: escaping(escapeHtml),
    js: escaping(escapeJs),
    urlquery: escaping(escapeQuery),
    eventType: takes(0, 0, (_args, _work, event) => event.eventType),
    eventSource: takes(0, 0, (_args, _work, event) => event.source),
    issueRef: takes(0, 0, (_args, _work, event) => event.issueRef),
    eventAttributes: takes(0, 0, (_args, _work, event) => event.attributes),
  }),
);
