import { newObjections } from '../../config/definitions/objections.js';
import { secretsNamed, sourcesNamed, type Reference } from '../../config/definitions/references.js';
import type { Definition } from '../../config/plan/state.js';
import type { IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { InputError, placedAt, refuse, type Path, type Problem } from '../../model/errors.js';
import { didYouMean } from '../../model/text.js';
import type { Catalog } from '../../pipeline/catalog/catalog.js';

function missing(what: string, references: Reference[], names: string[]): Problem[] {
  return references
    .filter(({ name }) => !names.includes(name))
    .map(({ name, path }) => ({ message: `No ${what} is named "${name}".${didYouMean(name, names)}`, path }));
}

/** Refuses a definition that names a secret or a source that does not exist. */
export function checkReferences(catalog: Catalog, definition: SourceDefinition | IntegrationDefinition): void {
  const sources = 'type' in definition ? [] : sourcesNamed(definition);
  const sourceNames = catalog.sources.all().map(({ name }) => name);
  refuse([
    ...missing('secret', secretsNamed(definition), [...catalog.secretNames()]),
    ...missing('source', sources, sourceNames),
  ]);
}

/** Refuses a setting that would do nothing or reveal a credential, unless the stored definition has it already. */
export function checkSettings<T extends Definition>(
  definition: T,
  stored?: T,
  parent: Path = [],
  forReader = false,
): void {
  refuse(placedAt(parent, newObjections(definition, stored, forReader)));
}

function users<Item extends { name: string }>(
  items: Item[],
  referencesOf: (item: Item) => Reference[],
  name: string,
): string[] {
  return items
    .filter((item) => referencesOf(item).some((reference) => reference.name === name))
    .map((item) => item.name);
}

export function usersOfSource({ integrations }: Catalog, name: string): string[] {
  return users(integrations.all(), ({ definition }) => sourcesNamed(definition), name);
}

export function usersOfSecret({ sources, integrations }: Catalog, name: string): string[] {
  return users([...sources.all(), ...integrations.all()], ({ definition }) => secretsNamed(definition), name);
}

export function refuseIfUsed(name: string, usedBy: string[], path: Path): void {
  if (usedBy.length === 0) return;
  const listed = usedBy.slice(0, 10).join(', ') + (usedBy.length > 10 ? ` and ${usedBy.length - 10} more` : '');
  throw new InputError(`"${name}" is still used by ${listed}. Change or delete those first.`, path);
}

export function refuseIfTaken(taken: unknown, what: string, name: string): void {
  if (taken) throw new InputError(`There is already ${what} named "${name}".`, ['name']);
}
