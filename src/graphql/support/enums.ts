import type { EnumRef } from '@pothos/core';
import { enumName } from '../../model/enums.js';
import { builder, type SchemaTypes } from './builder.js';

/** `members` has a description for each value, as the code spells it. */
export function enumOf<Value extends string>(
  name: string,
  description: string,
  members: Record<Value, string>,
): EnumRef<SchemaTypes, Value> {
  const values = Object.entries<string>(members).map(([value, about]) => [
    enumName(value),
    { value, description: about },
  ]);
  return builder.enumType(name, { description, values: Object.fromEntries(values) }) as EnumRef<SchemaTypes, Value>;
}
