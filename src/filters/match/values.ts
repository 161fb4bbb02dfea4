// How JSON values compare: as text, without case, for equality and as instants.
import { scalarText } from '../../model/json/integers.js';
import { child, isObject, mayBeRounded, type Json } from '../../model/json/json.js';

export type JsonType = 'null' | 'boolean' | 'number' | 'string' | 'array' | 'object';

export function typeOf(value: Json): JsonType {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return typeof value === 'bigint' ? 'number' : (typeof value as JsonType);
}

export function isNumber(value: Json | undefined): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

export function isScalar(value: Json): value is null | boolean | number | bigint | string {
  return typeof value !== 'object' || value === null;
}

/** What a glob sees. Null has no text. */
export function globText(value: Json): string | null {
  if (typeof value === 'string') return value;
  if (value === null) return null;
  return typeof value === 'object' ? '' : scalarText(value);
}

/**
 * Lower case, one character for one and whatever its neighbours, so that a part of a text folds as it does in the
 * whole. `toLowerCase` breaks that twice: it lengthens İ, and has a second sigma for the end of a word.
 */
export function foldCase(text: string): string {
  let lower = text.toLowerCase();
  if (lower.length !== text.length) lower = text.replaceAll('İ', 'i').toLowerCase();
  return lower.includes('ς') ? lower.replaceAll('ς', 'σ') : lower;
}

/** A form in which equal scalars are `===`: 1e20 and 100000000000000000000 are one number. */
export function comparable(value: Json, ignoreCase: boolean): Json {
  if (typeof value === 'string') return ignoreCase ? foldCase(value) : value;
  if (typeof value === 'bigint') return mayBeRounded(Number(value)) ? value : Number(value);
  return mayBeRounded(value) && Number.isFinite(value) ? BigInt(value as number) : value;
}

export function equalValues(expected: Json, found: Json | undefined, ignoreCase: boolean): boolean {
  if (found === undefined) return false;
  if (isScalar(expected)) return comparable(expected, ignoreCase) === comparable(found, ignoreCase);
  if (Array.isArray(expected)) {
    if (!Array.isArray(found) || found.length !== expected.length) return false;
    return expected.every((item, position) => equalValues(item, found[position], ignoreCase));
  }
  if (!isObject(found)) return false;
  const entries = Object.entries(expected);
  return (
    entries.every(([key, item]) => equalValues(item, child(found, key), ignoreCase)) &&
    Object.keys(found).length === entries.length
  );
}

export function holdsLargeNumber(value: Json): boolean {
  if (isScalar(value)) return typeof value === 'bigint' || mayBeRounded(value);
  return Object.values(value).some(holdsLargeNumber);
}

const ISO_DATE = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Epoch milliseconds, or NaN. A time with no offset is UTC, so that the server's zone decides nothing. */
export function instantOf(text: string): number {
  const [, date, day, time = '00:00', fraction = '0', offset = 'Z'] = ISO_DATE.exec(text) ?? [];
  // `Date` would roll 30 February over into March.
  if (date === undefined || (Number(day) > 28 && new Date(date).getUTCDate() !== Number(day))) return NaN;
  return Date.parse(`${date}T${time}${offset}`) + Number(fraction) * 1000;
}
