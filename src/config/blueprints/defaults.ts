// How an integration's own values are laid over a blueprint's defaults.
import { isDeepStrictEqual } from 'node:util';
import type { BlueprintDefinition } from '../../model/definitions.js';
import { child, isObject, stringifyJson, type Json, type JsonObject } from '../../model/json/json.js';
import { defaultsShape } from './defaultsSchema.js';

export type Defaults = BlueprintDefinition['defaults'];

type Nesting = ReadonlyMap<string, Nesting>;

/** These are overridden entry by entry. Everything else is replaced whole. */
const BY_ENTRY: Nesting = new Map([
  ['event_filters', new Map()],
  ['guards', new Map()],
  ['delivery', new Map([['retry', new Map()]])],
]);

/** `given` laid over `defaults`. `false` removes a default; where there is none it stays, and fails validation. */
export function applyOverrides(defaults: JsonObject, given: JsonObject, byEntry = BY_ENTRY): JsonObject {
  const merged = new Map(Object.entries(defaults));
  for (const [key, value] of Object.entries(given)) {
    const preset = merged.get(key);
    if (value == null && preset !== undefined) continue;
    const nested = byEntry.get(key);
    if (value === false && preset !== undefined) merged.delete(key);
    else merged.set(key, nested && isObject(preset) && isObject(value) ? applyOverrides(preset, value, nested) : value);
  }
  return Object.fromEntries(merged);
}

/** Drops each `false` that switches off a default, for when the default itself is gone or unknown. */
export function withoutOffSwitches(given: JsonObject, byEntry = BY_ENTRY): JsonObject {
  const isSwitch = (key: string): boolean => byEntry !== BY_ENTRY || Object.hasOwn(defaultsShape, key);
  const kept = Object.entries(given).filter(([key, value]) => value !== false || !isSwitch(key));
  return Object.fromEntries(
    kept.map(([key, value]) => {
      const nested = byEntry.get(key);
      return [key, nested && isObject(value) ? withoutOffSwitches(value, nested) : value];
    }),
  );
}

/** The inverse of `applyOverrides`: the least that turns `defaults` into `actual`. */
export function findOverrides(defaults: JsonObject, actual: JsonObject, byEntry = BY_ENTRY): JsonObject {
  const overrides = new Map<string, Json>();
  for (const key of new Set([...Object.keys(actual), ...Object.keys(defaults)])) {
    const preset = child(defaults, key);
    const value = child(actual, key);
    if (isSame(preset, value)) continue;
    const nested = byEntry.get(key);
    overrides.set(
      key,
      nested && isObject(preset) && isObject(value) ? findOverrides(preset, value, nested) : (value ?? false),
    );
  }
  return Object.fromEntries(overrides);
}

/** Equal as JSON. The text settles what storage does not keep (1e17 comes back a bigint), the walk key order. */
export function isSame(one: unknown, other: unknown): boolean {
  return stringifyJson(one) === stringifyJson(other) || isDeepStrictEqual(one, other);
}
