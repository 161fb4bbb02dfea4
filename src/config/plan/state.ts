import type { BlueprintDefinition, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';

export type Definition = SourceDefinition | IntegrationDefinition | BlueprintDefinition;

/** Definitions by name. */
export interface Definitions {
  sources: ReadonlyMap<string, SourceDefinition>;
  integrations: ReadonlyMap<string, IntegrationDefinition>;
  blueprints: ReadonlyMap<string, BlueprintDefinition>;
}

/** What is stored now. */
export interface ConfigState extends Definitions {
  /** The names of the stored secrets. Null skips the check that a named secret exists. */
  secrets: ReadonlySet<string> | null;
  /** The text comes from someone who may not see masked values. */
  forReader?: boolean;
}

/** Each new name, by the name before it. */
export type NewNames = ReadonlyMap<string, string>;
export type Renames = Record<'sources' | 'integrations', NewNames>;

/** What a text declares, and the channels that it refers to and that do not exist yet. */
export interface ParsedConfig extends Definitions {
  /** Stored integrations that the text leaves out, as they become by following a blueprint that it declares. */
  followers: ReadonlyMap<string, IntegrationDefinition>;
  renames: Renames;
  /** Whether the text holds nothing but comments and white space. */
  blank: boolean;
}

/** For reading a text with no server. */
export const EMPTY_STATE: ConfigState = {
  sources: new Map(),
  integrations: new Map(),
  blueprints: new Map(),
  secrets: null,
};
