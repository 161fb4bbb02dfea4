// Conditions and source filters as JSON Schema. Their parsers do without zod, so only the names come from them.
import { OPERATOR_NAMES } from '../../filters/language/parseCondition.js';
import { RULE_TYPES } from '../../filters/language/sourceRule.js';
import type { JsonObject } from '../../model/json/json.js';

const text = (description: string): JsonObject => ({ type: 'string', description });
const listOf = (items: JsonObject): JsonObject => ({ type: 'array', items });
const condition = { $ref: '#/definitions/condition' };

function object(properties: JsonObject, required: string[] = []): JsonObject {
  return { type: 'object', properties, required, additionalProperties: false };
}

const rules = listOf({ $ref: '#/definitions/sourceRule' });

const BODY_PATTERN: JsonObject = object({
  eventType: text('The exact type that the event must have.'),
  body: { description: 'A pattern that the payload must match.' },
});

/** The `spec` of each manifest, for editors and for the CRDs. */
export const FUNCTION_SPECS = {
  Filter: BODY_PATTERN,
  Transform: { properties: { template: { type: 'string' } }, required: ['template'], additionalProperties: false },
} satisfies JsonObject;

export const NOTATIONS: JsonObject = {
  condition: {
    anyOf: [
      object(
        {
          field: text('A dotted path, a JSON Pointer, or $type, $source, $ref or $attributes.<name>.'),
          operator: { enum: [...OPERATOR_NAMES] },
          value: { description: 'What the field is compared with.' },
          ignoreCase: { type: 'boolean' },
        },
        ['field', 'operator'],
      ),
      object(
        {
          logic: { enum: ['all', 'any', 'none'] },
          rules: listOf(condition),
          some: text('An array of which one element must meet the group.'),
          every: text('An array whose elements must all meet the group.'),
        },
        ['logic', 'rules'],
      ),
      BODY_PATTERN,
    ],
  },
  sourceRule: object(
    {
      type: { enum: RULE_TYPES },
      pointer: text('For a payload rule, a JSON Pointer to the field.'),
      pattern: text('A glob that matches the whole value.'),
      condition,
    },
    ['type'],
  ),
  sourceFilters: object({ include: rules, exclude: rules }),
};
