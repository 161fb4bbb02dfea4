import type { BlueprintDefinition, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import type { InputError, Path } from '../../model/errors.js';
import { valueAt, type Json } from '../../model/json/json.js';
import { didYouMean } from '../../model/text.js';
import { Problems, quoted } from '../../schema/problems.js';
import { parseBlueprint } from '../blueprints/blueprints.js';
import { followBlueprint, parseIntegration } from '../definitions/integration.js';
import { newObjections } from '../definitions/objections.js';
import { secretsNamed, sourcesNamed, type Reference } from '../definitions/references.js';
import { parseSource } from '../definitions/source.js';
import { isFunctionKind } from '../manifests/functionManifest.js';
import {
  channelSource,
  declaredChannel,
  functionBlueprint,
  serviceAddress,
  subscriptionInput,
  type Subscribers,
} from '../manifests/manifests.js';
import { YamlFile } from '../yaml/file.js';
import type { YamlText } from '../yaml/syntax.js';
import { findDeclarations, type Declaration } from './declarations.js';
import { afterRenames, findNewNames, followSources } from './renames.js';
import { EMPTY_STATE, type ConfigState, type Definition, type NewNames, type ParsedConfig } from './state.js';

export type { ConfigState, ParsedConfig };

/** Finding the nearest name takes a pass over all of them, so only the first problems get one. */
const MOST_SUGGESTIONS = 20;

/** Reads a text against what is stored. Throws one `InputError` with every problem, each naming its line. */
export function parseConfig(yaml: string | readonly YamlText[], current: ConfigState): ParsedConfig {
  const { parsed, refusal } = readConfig(yaml, current, (given, stored) =>
    newObjections(given, stored, current.forReader),
  );
  if (refusal) throw refusal;
  return parsed;
}

export interface Reading {
  /** Without the declarations that could not be read. */
  parsed: ParsedConfig;
  refusal: InputError | null;
}

/** Reads what a server exported. It may hold what an earlier release accepted, which must not hide the rest. */
export function readExport(yaml: string): Reading {
  return readConfig(yaml, EMPTY_STATE, () => []);
}

function readConfig(
  yaml: string | readonly YamlText[],
  current: ConfigState,
  objections: typeof newObjections,
): Reading {
  const file = new YamlFile(yaml);
  const problems = new Problems();
  const declared = findDeclarations(file, problems);
  const renames = {
    sources: findNewNames(declared.sources, current.sources, problems),
    integrations: findNewNames(declared.integrations, current.integrations, problems),
  };
  const renamed = { ...current, ...afterRenames(current, renames) };
  const reader = new ConfigReader(renamed, renames.sources, problems, objections);
  for (const source of declared.sources) reader.addSource(source);
  for (const blueprint of declared.blueprints) reader.addBlueprint(blueprint);
  for (const service of declared.services) reader.addService(service);
  // Subscriptions come first, because other integrations may read the channels that they bring into being.
  for (const subscription of declared.integrations) if (subscription.kind) reader.addSubscription(subscription);
  for (const integration of declared.integrations) if (!integration.kind) reader.addIntegration(integration);
  reader.updateFollowers();
  const { sources, integrations, blueprints, followers } = reader;
  const blank = file.documents.every((document) => document === null);
  return {
    parsed: { sources, integrations, blueprints, followers, renames, blank },
    refusal: problems.found.length > 0 ? file.refusal(problems.found) : null,
  };
}

/** A pause is often made by hand, in an emergency, so only a text that gives `enabled` changes it. */
function keepingState<T extends { enabled: boolean }>(definition: T, input: Json, stored: T | undefined): T {
  return stored && valueAt(input, 'enabled') == null ? { ...definition, enabled: stored.enabled } : definition;
}

class ConfigReader {
  readonly sources = new Map<string, SourceDefinition>();
  readonly integrations = new Map<string, IntegrationDefinition>();
  readonly blueprints = new Map<string, BlueprintDefinition>();
  readonly followers = new Map<string, IntegrationDefinition>();
  readonly #current: ConfigState;
  readonly #newSourceNames: NewNames;
  readonly #problems: Problems;
  readonly #objections: typeof newObjections;
  readonly #blueprintPaths = new Map<string, Path>();
  // What can be referred to. A refused declaration counts, so that its users are not reported as well.
  readonly #sourceNames: Set<string>;
  readonly #known: Subscribers;

  constructor(current: ConfigState, newSourceNames: NewNames, problems: Problems, objections: typeof newObjections) {
    this.#current = current;
    this.#newSourceNames = newSourceNames;
    this.#objections = objections;
    this.#problems = problems;
    this.#sourceNames = new Set(current.sources.keys());
    this.#known = { blueprints: new Map(current.blueprints), services: new Map() };
  }

  addSource({ name = '', kind, input, path }: Declaration): void {
    this.#sourceNames.add(name);
    const source = this.#read(() => (kind ? declaredChannel(input, path) : parseSource(input, path)));
    if (!source) return;
    const existing = this.#current.sources.get(name);
    if (existing && existing.type !== source.type) {
      const message = `${quoted(name)} is of type ${existing.type}, and a source's type cannot change. Use another name.`;
      this.#problems.add(message, [...path, kind ? 'kind' : 'type']);
    }
    this.#require('secret', secretsNamed(source), this.#current.secrets, path);
    this.#object(source, this.#current.sources, path);
    this.sources.set(name, keepingState(source, input, existing));
  }

  addBlueprint({ name = '', kind, input, path }: Declaration): void {
    const blueprint = this.#read(() =>
      isFunctionKind(kind) ? functionBlueprint(kind, input, path) : parseBlueprint(input, path),
    );
    this.#known.blueprints.set(name, blueprint ?? { name, defaults: {} });
    this.#blueprintPaths.set(name, [...path, 'defaults']);
    if (!blueprint) return;
    this.#object(blueprint, this.#current.blueprints, path);
    this.blueprints.set(name, blueprint);
  }

  addService({ name = '', input }: Declaration): void {
    this.#known.services.set(name, serviceAddress(input));
  }

  addSubscription({ input, path }: Declaration): void {
    const given = this.#problems.attempt(() => subscriptionInput(input, this.#known, path));
    // The manifest's names have been checked, which leaves the subscriber's address.
    const subscriberPath = [...path, 'spec', 'subscriber'];
    const integration = given && this.#read(() => parseIntegration(given, this.#known.blueprints), subscriberPath);
    if (!integration) return;
    const existing = this.#current.integrations.get(integration.name);
    for (const { message } of this.#objections(integration, existing)) this.#problems.add(message, subscriberPath);
    for (const { name } of sourcesNamed(integration)) {
      if (!this.#sourceNames.has(name)) this.sources.set(name, channelSource(name));
      this.#sourceNames.add(name);
    }
    this.integrations.set(integration.name, keepingState(integration, input, existing));
  }

  addIntegration({ name = '', input, path }: Declaration): void {
    const existing = this.#current.integrations.get(name);
    const integration = this.#read(() => parseIntegration(input, this.#known.blueprints, path, existing));
    if (!integration) return;
    this.#checkReferences(integration, path);
    this.#object(integration, this.#current.integrations, path);
    this.integrations.set(name, keepingState(integration, input, existing));
  }

  updateFollowers(): void {
    for (const [name, stored] of this.#current.integrations) {
      const blueprint = this.blueprints.get(stored.blueprint ?? '');
      if (!stored.follow || !blueprint || this.integrations.has(name)) continue;
      const path = this.#blueprintPaths.get(blueprint.name) ?? [];
      const follower = this.#problems.attempt(() => followBlueprint(stored, blueprint), path);
      if (!follower) continue;
      this.#checkReferences(follower, path);
      this.followers.set(name, follower);
    }
  }

  #read<T extends Definition>(parse: () => T, path?: Path): T | undefined {
    return this.#problems.attempt(() => followSources(parse(), this.#newSourceNames), path);
  }

  #object<T extends Definition>(definition: T, stored: ReadonlyMap<string, T>, parent: Path): void {
    for (const { message, path } of this.#objections(definition, stored.get(definition.name)))
      this.#problems.add(message, [...parent, ...path]);
  }

  #checkReferences(integration: IntegrationDefinition, path: Path): void {
    this.#require('source', sourcesNamed(integration), this.#sourceNames, path);
    this.#require('secret', secretsNamed(integration), this.#current.secrets, path);
  }

  #require(what: string, references: Reference[], names: ReadonlySet<string> | null, parent: Path): void {
    for (const { name, path } of references) {
      if (names === null || names.has(name)) continue;
      const hint = this.#problems.found.length < MOST_SUGGESTIONS ? didYouMean(name, [...names]) : '';
      this.#problems.add(`No ${what} is named ${quoted(name)}.${hint}`, [...parent, ...path]);
    }
  }
}
