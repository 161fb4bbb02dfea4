import type { ObjectRef } from '@pothos/core';
import type { Found, Window } from '../../actions/insight/search.js';
import { numberFrom } from '../../actions/lookup.js';
import { LIMITS } from '../../model/limits.js';
import { builder, type SchemaTypes } from './builder.js';
import type { Context } from './context.js';
import { limitError } from './errors.js';

export interface PageArgs {
  first?: number | null;
  after?: string | null;
}

export interface Page<Item> {
  edges: { cursor: string; node: Item }[];
  pageInfo: { hasNextPage: boolean; hasPreviousPage: boolean; startCursor: string | null; endCursor: string | null };
}

const DEFAULT_SIZE = 50;

export const pageArgs = builder.args((t) => ({
  first: t.int({ description: `The page size: ${DEFAULT_SIZE} when left out, and at most ${LIMITS.pageSize}.` }),
  after: t.string({ description: 'The `endCursor` of the page before.' }),
}));

export function connectionOf<Item>(type: ObjectRef<SchemaTypes, Item>): ObjectRef<SchemaTypes, Page<Item>> {
  const connection = builder.connectionObject(
    { type, name: `${type.name}Connection`, description: `A page of ${type.name} items.` },
    { name: `${type.name}Edge`, description: `One ${type.name} with its cursor.` },
  );
  return connection as unknown as ObjectRef<SchemaTypes, Page<Item>>;
}

export function pageSize({ first }: PageArgs): number {
  const size = first ?? DEFAULT_SIZE;
  if (size < 0 || size > LIMITS.pageSize)
    throw limitError(`first must be from 0 to ${LIMITS.pageSize}, but is ${size}.`);
  return size;
}

/** For an argument that says how many, and cannot be zero. */
export function checkedCount(count: number, name: string): number {
  if (count >= 1 && count <= LIMITS.pageSize) return count;
  throw limitError(`${name} must be from 1 to ${LIMITS.pageSize}.`);
}

/** The number that `after` stands for, in a list that is ordered by one. */
export function afterNumber({ after }: PageArgs): number | null {
  return after == null ? null : numberFrom(after, 'a cursor', ['after']);
}

/** A page from up to one more item than was asked for: the extra one only shows that there are more. */
export function pageOf<Item>(
  api: Context,
  args: PageArgs,
  items: readonly Item[],
  cursorOf: (item: Item) => string | number,
): Page<Item> {
  const size = pageSize(args);
  const edges = items.slice(0, size).map((node) => ({ cursor: String(cursorOf(node)), node }));
  api.spend(edges.length + 1);
  const pageInfo = {
    hasNextPage: items.length > size,
    hasPreviousPage: args.after != null,
    startCursor: edges[0]?.cursor ?? null,
    endCursor: edges.at(-1)?.cursor ?? null,
  };
  return { edges, pageInfo };
}

/** A page of a search. One that ran out of time has a next page, from where it stopped. */
export async function pageOfSearch<Item extends { id: number }>(
  api: Context,
  args: PageArgs & Pick<Window, 'since' | 'until'>,
  search: (window: Window) => Promise<Found<Item>>,
): Promise<Page<Item>> {
  const { since, until } = args;
  const { items, stoppedAt } = await search({ since, until, below: afterNumber(args), limit: pageSize(args) + 1 });
  const page = pageOf(api, args, items, ({ id }) => id);
  if (stoppedAt !== null) Object.assign(page.pageInfo, { hasNextPage: true, endCursor: String(stoppedAt) });
  return page;
}

/** A page of things that are all in memory, in the order of their names. */
export function pageByName<Item extends { name: string }>(
  api: Context,
  args: PageArgs,
  items: readonly Item[],
): Page<Item> {
  const rest = items
    .filter(({ name }) => name > (args.after ?? ''))
    .sort((one, other) => (one.name < other.name ? -1 : 1));
  return pageOf(api, args, rest, ({ name }) => name);
}
