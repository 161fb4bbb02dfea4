import { expectText } from '../filters/input.js';
import { InputError, LimitError, type Path } from '../model/errors.js';
import { child, isObject, setKey, type Json } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { parseField } from '../model/pointer.js';

/** Takes a field's value and gives its new one. Either way, `undefined` means that there is no such field. */
export type Change = (value: Json | undefined) => Json | undefined;

const POSITION = /^(?:0|[1-9]\d*)$/;

export function readField(input: Json | undefined, path: Path): string[] {
  const keys = parseField(expectText(input, path), path);
  if (keys.length === 0) throw new InputError('Expected a field such as traits.email, but it is empty.', path);
  if (keys.length <= LIMITS.jsonDepth) return keys;
  throw new LimitError(`A field has more than ${LIMITS.jsonDepth} parts, which is the limit.`, path);
}

/**
 * Changes a field without touching `root`: only the objects and arrays on the way to it are copied, and when nothing
 * changes the result is `root` itself.
 */
export function changeField(root: Json, keys: readonly string[], change: Change): Json {
  const visit = (value: Json | undefined, depth: number): Json | undefined => {
    const key = keys[depth];
    if (key === undefined) return change(value);
    if (Array.isArray(value)) {
      if (key !== '*' && !POSITION.test(key)) return value;
      const items = value.map((item, index) => (key === '*' || index === Number(key) ? visit(item, depth + 1) : item));
      return items.every((item, index) => item === value[index]) ? value : items.filter((item) => item !== undefined);
    }
    if (key === '*') return value;
    const before = child(value, key);
    const after = visit(before, depth + 1);
    if (after === before) return value;
    const copy = isObject(value) ? { ...value } : {};
    if (after === undefined) delete copy[key];
    else setKey(copy, key, after);
    return copy;
  };
  return typeof root === 'object' && root !== null ? (visit(root, 0) ?? root) : root;
}
