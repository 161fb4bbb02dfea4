import { scalarText } from '../model/json/integers.js';
import type { Json } from '../model/json/json.js';
import { LIMITS } from '../model/limits.js';
import { Payload } from '../model/payload.js';
import { overLimit } from './workLimit.js';

/** A control character takes six bytes in JSON, and nothing takes more. */
const MOST_BYTES_A_CHARACTER = 6;

export const tooLarge = (): Error => overLimit('The output is', LIMITS.requestBytes, 'bytes');
export const nestedTooDeep = (): Error => overLimit('The output is nested', LIMITS.jsonDepth, 'deep');

/** A step's output as a payload. Throws when it is one that Sluice would itself refuse to take in. */
export function boundedPayload(output: Json, editedFrom?: Payload): Payload {
  // Output can name one large value many times, so it is measured before it is written.
  let characters = 0;
  const measure = (value: Json, depth: number): void => {
    if (typeof value !== 'object' || value === null) {
      characters += typeof value === 'string' ? value.length + 2 : scalarText(value).length;
    } else if (depth === LIMITS.jsonDepth) {
      throw nestedTooDeep();
    } else if (Array.isArray(value)) {
      characters += 2;
      for (const item of value) measure(item, depth + 1);
    } else {
      characters += 2;
      for (const key in value) {
        characters += key.length + 3;
        measure(value[key] ?? null, depth + 1);
      }
    }
    if (characters > LIMITS.requestBytes) throw tooLarge();
  };
  measure(output, 0);

  const payload = editedFrom?.edited(output) ?? Payload.of(output);
  const mayBeTooLarge = characters * MOST_BYTES_A_CHARACTER > LIMITS.requestBytes;
  if (mayBeTooLarge && Buffer.byteLength(payload.text) > LIMITS.requestBytes) throw tooLarge();
  return payload;
}

/** What a transform's result means: null drops the event, and only an object or array can be passed on. */
export function transformed(output: Json): Payload | null {
  if (output === null) return null;
  if (typeof output !== 'object')
    throw new Error(`The output must be an object or an array, but is ${kindOf(output)}.`);
  return boundedPayload(output);
}

/** A value's type, for messages. They never quote the value, which may be private or huge. */
export function kindOf(value: Json | undefined): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'an array' : 'an object';
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`;
}
