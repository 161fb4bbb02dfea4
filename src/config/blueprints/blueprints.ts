import { z } from 'zod';
import type { BlueprintDefinition } from '../../model/definitions.js';
import type { Path } from '../../model/errors.js';
import { parseStoredField } from '../../model/json/field.js';
import type { JsonObject } from '../../model/json/json.js';
import { checkedBy, mapping, validate } from '../../schema/validate.js';
import { quotaLimit, secretName, slug, text } from '../../schema/values.js';
import { compileTemplate } from '../../templates/go/executor.js';
import { BUILT_IN_BLUEPRINTS } from './builtIn.js';
import type { BlueprintParameter, ParameterKind } from './contract.js';
import type { Defaults } from './defaults.js';
import { defaultsSchema } from './defaultsSchema.js';

export const blueprintSchema: z.ZodType<BlueprintDefinition> = mapping({
  name: slug.refine((name) => !BUILT_IN_BLUEPRINTS.has(name), 'A built-in blueprint has this name. Choose another.'),
  description: z.string().optional(),
  defaults: defaultsSchema.describe('What an integration starts from.'),
});

export function parseBlueprint(input: unknown, path: Path = []): BlueprintDefinition {
  return validate(blueprintSchema, input, path);
}

const KINDS: Record<Exclude<ParameterKind, 'list'>, z.ZodType> = {
  text,
  number: quotaLimit,
  boolean: z.boolean(),
  secret: secretName,
  // Stored parameters are read again on export. New ones are checked in full as part of the rules that they give.
  field: checkedBy(text, parseStoredField),
  template: checkedBy(text, compileTemplate).meta({ control: 'template' }),
};

function answerSchema({ kind, required, description, default: fallback, choices }: BlueprintParameter): z.ZodType {
  const one = choices ? z.enum(choices) : kind === 'list' ? text : KINDS[kind];
  const schema = kind === 'list' ? z.array(one).min(Number(required), 'Give at least one.') : one;
  if (required) return schema.describe(description);
  return (fallback === undefined ? schema.optional() : schema.default(fallback)).describe(description);
}

/** For each built-in blueprint, the schema of its `parameters`. */
export const PARAMETER_SCHEMAS: ReadonlyMap<string, z.ZodType> = new Map(
  [...BUILT_IN_BLUEPRINTS].map(([name, { parameters }]) => [
    name,
    mapping(Object.fromEntries(parameters.map((parameter) => [parameter.name, answerSchema(parameter)]))),
  ]),
);

/** What a built-in blueprint gives for these parameters. Undefined when none has the name. */
export function builtInDefaults(name: string, parameters: unknown, path: Path = []): Defaults | undefined {
  const schema = PARAMETER_SCHEMAS.get(name);
  return schema && BUILT_IN_BLUEPRINTS.get(name)?.expand(validate(schema, parameters ?? {}, path) as JsonObject);
}
