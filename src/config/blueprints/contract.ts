// What a built-in blueprint provides, and the words that it is written in.
import type { Objection } from '../../kinds/kind.js';
import type { Problem } from '../../model/errors.js';
import type { Json, JsonObject } from '../../model/json/json.js';
import type { Defaults } from './defaults.js';

/** `list` is a list of text, `secret` the name of a stored secret, `field` a dotted path or JSON Pointer. */
export type ParameterKind = 'text' | 'list' | 'number' | 'boolean' | 'secret' | 'field' | 'template';

export interface BlueprintParameter {
  name: string;
  description: string;
  kind: ParameterKind;
  required: boolean;
  default?: Json;
  /** All that the text, or each item of the list, may be. */
  choices?: readonly [string, ...string[]];
}

/** What a source can be counted on for. */
export interface SourceAbility {
  name: string;
  /** Whether its events can say what their author may do. */
  knowsPermission: boolean;
  /** False when its kind, its settings or its rules on types keep out every such event. */
  gives(eventType: string): boolean;
  /** The exclude rule that blocks this event, if any. */
  blocks(eventType: string, payload: JsonObject): string | null;
}

export interface BuiltInBlueprint {
  name: string;
  description: string;
  parameters: readonly BlueprintParameter[];
  /** Its destination is a service's API, which checks no signature of Sluice's. */
  ignoresSignatures?: boolean;
  /** Takes answers that were checked against `parameters`, with their defaults filled in. */
  expand(answers: JsonObject): Defaults;
  /** Answers that are well formed, but would do nothing. Stored ones may stand. */
  objections?(answers: JsonObject): Iterable<Objection>;
  /** Why these sources could not wake it as the answers ask. */
  problemWith?(answers: JsonObject, sources: readonly SourceAbility[]): Problem | undefined;
}

export function required(name: string, kind: ParameterKind, description: string): BlueprintParameter {
  return { name, description, kind, required: true };
}

export function optional(name: string, kind: ParameterKind, description: string, fallback?: Json): BlueprintParameter {
  return { name, description, kind, required: false, ...(fallback === undefined ? {} : { default: fallback }) };
}

export const all = (...rules: JsonObject[]): JsonObject => ({ logic: 'all', rules });
export const any = (...rules: JsonObject[]): JsonObject => ({ logic: 'any', rules });

/** A parameter as text inside a template's action, where it can be neither YAML nor another action. */
export const literal = (text: string): string => JSON.stringify(text);
