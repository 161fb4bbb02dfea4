// Public ids, and finding what they name.
import { GUARD_KINDS } from '../kinds/guards/index.js';
import { InputError, type Path } from '../model/errors.js';
import { didYouMean, truncate } from '../model/text.js';
import type { Integration, Resource, ResourceIndex, Source } from '../pipeline/catalog/resources.js';
import type { Services } from '../pipeline/services.js';

type Named = Resource<{ name: string }>;

/** A name cannot hold a colon, so wherever an id is asked for, a name does as well. */
export function publicId({ row }: Named): string {
  return `${row.kind}:${row.id}`;
}

/** By id, deleted or not, or by name. */
export function findResource<Item extends Named>(resources: ResourceIndex<Item>, idOrName: string): Item | undefined {
  const item = resources.withId(Number(/^\w+:(\d+)$/.exec(idOrName)?.[1]));
  return item && publicId(item) === idOrName ? item : resources.named(idOrName);
}

/** What a stored row refers to. On a replica the row can arrive a moment before the source or integration does. */
export function referredTo<Item extends Named>(
  { catalog }: Services,
  resources: ResourceIndex<Item>,
  id: number,
): Item | Promise<Item> {
  return resources.withId(id) ?? catalog.sync().then(() => resources.withId(id) as Item);
}

function existing<Item extends Named>(
  resources: ResourceIndex<Item>,
  kind: string,
  idOrName: string,
  path: Path,
  deletedToo: boolean,
): Item {
  const item = findResource(resources, idOrName);
  if (item && (deletedToo || !item.deleted)) return item;
  if (item) throw new InputError(`The ${kind} "${item.name}" has been deleted.`, path);
  const hint = didYouMean(
    idOrName,
    resources.all().map(({ name }) => name),
  );
  throw new InputError(`There is no ${kind} "${truncate(idOrName, 100)}".${hint}`, path);
}

/** `deletedToo` is for reading history. */
export function requireSource({ catalog }: Services, idOrName: string, deletedToo = false): Source {
  return existing(catalog.sources, 'event source', idOrName, ['sourceId'], deletedToo);
}

export function requireIntegration({ catalog }: Services, idOrName: string, deletedToo = false): Integration {
  return existing(catalog.integrations, 'integration', idOrName, ['integrationId'], deletedToo);
}

export function sourcesNamedIn({ catalog }: Services, names: Iterable<string>): Source[] {
  return [...new Set(names)].flatMap((name) => catalog.sources.named(name) ?? []);
}

/** A mistyped name must not pass for a guard that holds nothing. */
export function checkHeldBy(name: string | null | undefined): void {
  const names = GUARD_KINDS.map((kind) => kind.name);
  if (name == null || names.includes(name)) return;
  throw new InputError(`There is no guard "${truncate(name, 100)}". Expected one of ${names.join(', ')}.`, ['heldBy']);
}

/** The number that an event id, a delivery id or a cursor stands for. */
export function numberFrom(text: string, what: string, path: Path): number {
  if (!/^\d{1,15}$/.test(text)) throw new InputError(`"${truncate(text, 40)}" is not ${what}.`, path);
  return Number(text);
}
