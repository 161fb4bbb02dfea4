import { InputError } from './errors.js';

/** A whole number and a unit, such as `500ms`, `10s`, `2m`, `1h` or `7d`. */
export type Duration = string;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
export const DURATION_PATTERN = /^(\d{1,9})(ms|s|m|h|d)$/;

export function milliseconds(duration: Duration): number {
  const [, count, unit = ''] = DURATION_PATTERN.exec(duration) ?? [];
  const scale = UNITS[unit];
  if (!scale) throw new InputError(`Expected a duration such as 10s, 2m, 1h or 1d, but got "${duration}".`);
  return Number(count) * scale;
}
