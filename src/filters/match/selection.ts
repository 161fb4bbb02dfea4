import { Selection } from '../../model/json/selection.js';
import type { Condition, Field, Leaf, Quantifier } from '../language/condition.js';
import { WILDCARD } from '../language/field.js';

function readersIn(condition: Condition): (Leaf | Quantifier)[] {
  if ('rules' in condition) return condition.rules.flatMap(readersIn);
  // The rules inside a quantifier read the payload only through the elements of its field.
  return condition.field.root === 'scope' ? [condition] : [];
}

/** Where the fields of a condition begin. */
export function rootsOf(condition: Condition): Field['root'][] {
  if ('rules' in condition) return condition.rules.flatMap(rootsOf);
  return [condition.field.root, ...(condition.kind === 'leaf' ? [] : rootsOf(condition.group))];
}

/** The parts of a payload that decide these conditions. Null when they do not read it at all. */
export function selectionOf(conditions: readonly Condition[]): Selection | null {
  const readers = conditions.flatMap(readersIn);
  const selection = new Selection();
  for (const reader of readers) {
    const { keys } = reader.field;
    const wildcard = keys.indexOf(WILDCARD);
    const part = selection.reach(wildcard < 0 ? keys : keys.slice(0, wildcard));
    // A body pattern asks this of every level, the top one included.
    if (wildcard >= 0 || reader.kind !== 'leaf' || reader.operator !== 'is_object') part.keepAll();
  }
  return readers.length > 0 ? selection : null;
}

/**
 * The keys of each field whose value a condition decides by. That the payload or a member of it is an object does not
 * count: a body pattern asks this on its way down, and no look-up changes it.
 */
export function fieldsRead(condition: Condition): (readonly string[])[] {
  return readersIn(condition)
    .filter((reader) => reader.kind !== 'leaf' || reader.operator !== 'is_object' || reader.field.keys.length > 1)
    .map(({ field }) => field.keys);
}

function textsIn(condition: Condition): string[] {
  if ('rules' in condition) return condition.rules.flatMap(textsIn);
  if (condition.kind !== 'leaf') return textsIn(condition.group);
  return [condition.value].flat().filter((value) => typeof value === 'string');
}

/** The texts that a condition compares with this field or its elements. */
export function valuesNamed(condition: Condition, keys: readonly string[]): string[] {
  return readersIn(condition)
    .filter(({ field }) => keys.every((key, depth) => field.keys[depth] === key))
    .flatMap(textsIn);
}
