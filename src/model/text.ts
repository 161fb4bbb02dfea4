import { closest, distance } from 'fastest-levenshtein';

/** Testing costs a fraction of replacing. */
const MAY_BE_UNSTORABLE = /[\0\uD800-\uDFFF]/;

/** Text that both databases can store: PostgreSQL refuses NUL, and neither keeps a lone surrogate. */
export function storable(text: string): string {
  return MAY_BE_UNSTORABLE.test(text) ? text.replaceAll('\0', '\uFFFD').toWellFormed() : text;
}

export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
}

/** ` Did you mean "x"?` for the nearest valid name, or nothing when none is near. */
export function didYouMean(given: string, valid: readonly string[]): string {
  if (valid.length === 0 || given.length > 200) return '';
  const nearest = closest(given, valid);
  return distance(given, nearest) <= Math.max(2, nearest.length / 2) ? ` Did you mean "${nearest}"?` : '';
}
