import { z } from 'zod';
import type { BlueprintDefinition, IntegrationDefinition } from '../../model/definitions.js';
import { InputError, type Path } from '../../model/errors.js';
import { isObject, valueAt, type JsonObject } from '../../model/json/json.js';
import { didYouMean } from '../../model/text.js';
import { Problems, quoted } from '../../schema/problems.js';
import { mapping, validate } from '../../schema/validate.js';
import { slug } from '../../schema/values.js';
import { builtInDefaults } from '../blueprints/blueprints.js';
import { BUILT_IN_BLUEPRINTS, expandBuiltIn } from '../blueprints/builtIn.js';
import { applyOverrides, findOverrides, withoutOffSwitches, type Defaults } from '../blueprints/defaults.js';
import { defaultsSchema, defaultsShape, guardsSchema, stepsSchema } from '../blueprints/defaultsSchema.js';
import { FILTER_KEYS, withBlueprintChecks, withoutBlueprintChecks } from '../blueprints/narrowing.js';

type Blueprints = ReadonlyMap<string, BlueprintDefinition>;

/** With more blueprints than this, an unknown name gets no suggestion: finding one takes a pass over them all. */
const MOST_SUGGESTIONS = 200;

export const integrationSchema: z.ZodType<IntegrationDefinition> = mapping({
  name: slug,
  enabled: z.boolean().default(true).describe('While false it is paused: deliveries are recorded, and wait.'),
  sources: z
    .array(slug)
    .overwrite((names) => [...new Set(names)])
    .describe('The names of the sources whose events it takes.'),
  group: slug
    .optional()
    .describe("Integrations in one group count each other's runs and costs, and never run on one issue at once."),
  feedback: z.boolean().optional().describe('Whether each issue gets one comment that says how far its work is.'),
  blueprint: slug.optional().meta({
    description: 'The blueprint whose defaults it starts from.',
    examples: [...BUILT_IN_BLUEPRINTS.keys()],
  }),
  parameters: z.custom<JsonObject>(isObject, 'Expected a mapping.').optional().describe('For a built-in blueprint.'),
  follow: z.boolean().optional().describe('Whether later changes to the blueprint reach this integration.'),
  ...defaultsShape,
  steps: stepsSchema.default(() => []),
  guards: guardsSchema.default(() => ({})),
  copied: defaultsSchema.optional().describe("The blueprint's defaults when they were copied. An export writes this."),
}).superRefine((integration, context) => {
  const refuse = (key: keyof typeof integration, message: string): void => {
    if (key in integration) context.addIssue({ code: 'custom', message, path: [key] });
  };
  const isBuiltIn = BUILT_IN_BLUEPRINTS.has(integration.blueprint ?? '');
  if (!isBuiltIn) refuse('parameters', 'Only a built-in blueprint takes parameters.');
  if (isBuiltIn || integration.blueprint === undefined) {
    for (const key of ['follow', 'copied'] as const) refuse(key, 'This goes with a blueprint of your own.');
  }
});

/** Validates a complete definition. `blueprint` is only a record here: nothing is taken from it. */
export function checkIntegration(input: unknown, path: Path = []): IntegrationDefinition {
  return validate(integrationSchema, input, path);
}

/**
 * Validates an integration, and lays it over its blueprint's defaults. `existing` is the stored integration of the
 * same name: it keeps the copy that it was made from, whatever has become of the blueprint since.
 */
export function parseIntegration(
  input: unknown,
  blueprints: Blueprints,
  path: Path = [],
  existing?: IntegrationDefinition,
): IntegrationDefinition {
  if (!isObject(input) || typeof input.blueprint !== 'string') return checkIntegration(input, path);
  const name = input.blueprint;
  const problems = new Problems();
  const defaults = problems.attempt(() => {
    const builtIn = builtInDefaults(name, input.parameters, [...path, 'parameters']);
    if (builtIn) {
      refuseSwitchedOffChecks(builtIn, input, path);
      return overridable(builtIn);
    }
    if (input.copied != null) return validate(defaultsSchema, input.copied, [...path, 'copied']);
    const kept = existing?.blueprint === name ? existing.copied : undefined;
    const latest = blueprints.get(name)?.defaults;
    return (input.follow === true ? (latest ?? kept) : (kept ?? latest)) ?? refuseBlueprint(name, blueprints, path);
  });
  const copied = BUILT_IN_BLUEPRINTS.has(name) ? {} : { copied: defaults };
  // When the defaults cannot be had, the rest is still checked.
  const merged = defaults ? applyOverrides(defaults as JsonObject, input) : withoutOffSwitches(input);
  const integration = problems.attempt(() => checkIntegration({ ...merged, ...copied }, path));
  if (!integration || !defaults) throw new InputError(problems.found);
  return BUILT_IN_BLUEPRINTS.has(name) ? checkIntegration(withBlueprintChecks(integration), path) : integration;
}

/** A built-in blueprint's defaults without its checks, which are added to and never overridden. */
function overridable({ filters: _filters, event_filters: _eventFilters, ...defaults }: Defaults): Defaults {
  return defaults;
}

function refuseSwitchedOffChecks(checks: Defaults, input: JsonObject, path: Path): void {
  const byType = Object.keys(checks.event_filters ?? {}).map((type) => ['event_filters', type]);
  const message = "A built-in blueprint's checks cannot be switched off. Change its parameters, or do without it.";
  const problems = new Problems();
  for (const keys of [...FILTER_KEYS.map((key) => [key]), ...byType]) {
    if (valueAt(input, ...keys) === false) problems.add(message, [...path, ...keys]);
  }
  problems.throwIfAny();
}

function refuseBlueprint(name: string, blueprints: Blueprints, path: Path): never {
  const known = blueprints.size > MOST_SUGGESTIONS ? [] : [...BUILT_IN_BLUEPRINTS.keys(), ...blueprints.keys()];
  throw new InputError(`No blueprint is named ${quoted(name)}.${didYouMean(name, known)}`, [...path, 'blueprint']);
}

/** What the integration's own values were laid over. */
function defaultsUnder({ blueprint, parameters, copied }: IntegrationDefinition): JsonObject {
  return (copied ?? overridable(expandBuiltIn(blueprint, parameters) ?? {})) as JsonObject;
}

/** The input that gives this integration again: its own values, without what its blueprint supplied. */
export function ownValues(integration: IntegrationDefinition): JsonObject {
  const { copied: _copied, ...definition } = withoutBlueprintChecks(integration);
  const defaults = { enabled: true, steps: [], guards: {}, ...defaultsUnder(integration) };
  return findOverrides(defaults, definition as unknown as JsonObject);
}

/**
 * The integration with some of its own values replaced, and laid over its blueprint as when it was made. A key that
 * is undefined stays as it is, and null removes it.
 */
export function reviseIntegration(
  stored: IntegrationDefinition,
  changes: Record<string, unknown>,
  path: Path = [],
): IntegrationDefinition {
  const defaults = defaultsUnder(stored);
  const given = Object.entries(changes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, value === null && key in defaults ? false : value] as const);
  return parseIntegration({ ...ownValues(stored), ...Object.fromEntries(given) }, new Map(), path, stored);
}

/** The integration with its own values laid over this version of its blueprint. */
export function followBlueprint(
  integration: IntegrationDefinition,
  blueprint: BlueprintDefinition,
): IntegrationDefinition {
  const merged = applyOverrides(blueprint.defaults as JsonObject, ownValues(integration));
  return checkIntegration({ ...withoutOffSwitches(merged), copied: blueprint.defaults });
}
