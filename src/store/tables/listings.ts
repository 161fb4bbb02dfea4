// Finds the events and activity of an issue, and activity by its type and source. An index would cost each commit a
// page for every issue in it. So ids are listed a whole block at a time, and rows past the last are read from their table.
import { crc32 } from 'node:zlib';
import { REPLANNED, type Bulk, type Parameter, type Reader, type Writer } from '../database.js';
import { firstIdFrom, pageOfAny, Where, type Range } from '../select.js';

export const LISTED_BLOCK = 2048;
/** Issues share this many rows in a block. Finding one that is rare reads one of them for each block. */
const BUCKETS = 64;
/** Each listed block has a row with this key, which holds its other keys. */
const KEYS = -BUCKETS - 1;

const TABLES = {
  Event: { code: 0, select: 'SELECT id, "issueRef" FROM "Event" WHERE id >= ? AND id < ?' },
  Activity: {
    code: 1,
    select: `SELECT a.id, e."issueRef", a.type, a."sourceId"
      FROM "Activity" AS a LEFT JOIN "Event" AS e ON e.id = a."eventId" + 0 WHERE a.id >= ? AND a.id < ?`,
  },
};

export type ListedTable = keyof typeof TABLES;

/** What is looked for: the keys of the rows that list it, and what tells it from others in those rows. */
export interface Term {
  keys: number[];
  tag: string;
}

export function issueTerm(issueRef: string): Term {
  const hash = crc32(issueRef);
  return { keys: [-1 - (hash % BUCKETS)], tag: String(hash >>> 16) };
}

function typeKey(type: number, sourceId: number | null): number {
  return sourceId === null ? type : (sourceId + 1) * 256 + type;
}

/** With no source, it is those of all sources and of none. */
export function typesTerm(types: readonly number[], sourceId: number | null = null): Term {
  return { keys: types.map((type) => typeKey(type, sourceId)), tag: '' };
}

const blockOf = (id: number): number => Math.floor(id / LISTED_BLOCK);

interface Listing {
  list: number;
  key: number;
  block: number;
  entries: string;
}

const INSERT: Bulk<Listing> = { table: 'Listing', columns: { list: 'int', key: 'int', block: 'int', entries: 'text' } };

function listingsOf(sql: Reader, list: number, keys: number[], blocks: number[]): Promise<Listing[]> {
  const statement = `SELECT * FROM "Listing" ${REPLANNED} WHERE list = ? AND key IN (?*) AND block IN (?*)`;
  return sql.all(statement, list, keys, blocks);
}

async function listBlock(sql: Writer, table: ListedTable, block: number): Promise<void> {
  const { code: list, select } = TABLES[table];
  const start = block * LISTED_BLOCK;
  type Row = { id: number; issueRef: string | null; type?: number; sourceId?: number | null };
  const rows = await sql.all<Row>(select, start, start + LISTED_BLOCK);
  if (rows.length === 0) return;
  const byKey = new Map<number, string>();
  const add = (key: number, entry: string): unknown => byKey.set(key, (byKey.get(key) ?? '') + entry);
  for (const { id, issueRef, type, sourceId } of rows) {
    const place = `:${id - start}`;
    if (issueRef !== null) {
      const { keys, tag } = issueTerm(issueRef);
      add(keys[0]!, ` ${tag}${place}`);
    }
    if (type !== undefined) add(typeKey(type, null), ` ${place}`);
    if (type !== undefined && sourceId) add(typeKey(type, sourceId), ` ${place}`);
  }
  byKey.set(KEYS, JSON.stringify([...byKey.keys()]));
  await sql.insert(
    INSERT,
    [...byKey].map(([key, entries]) => ({ list, key, block, entries })),
  );
}

/** The first id that is not listed. */
export async function firstUnlisted(sql: Reader, table: ListedTable): Promise<number> {
  const statement = 'SELECT block FROM "Listing" WHERE list = ? AND key = ? ORDER BY block DESC LIMIT 1';
  const [last] = await sql.all<{ block: number }>(statement, TABLES[table].code, KEYS);
  return last ? (last.block + 1) * LISTED_BLOCK : 0;
}

/** Lists the next block, if all its ids have been given. Returns the first id that is left to list. */
export async function listNextBlock(sql: Writer, table: ListedTable, lastId: number): Promise<number> {
  const block = blockOf((await firstIdFrom(sql, table, await firstUnlisted(sql, table))) ?? lastId);
  if (block >= blockOf(lastId)) return block * LISTED_BLOCK;
  await listBlock(sql, table, block);
  return (block + 1) * LISTED_BLOCK;
}

export function hasWholeBlock(from: number, lastId: number): boolean {
  return blockOf(from) < blockOf(lastId);
}

/** Call it in an exclusive job, once these rows are deleted or have lost their issue. No trace of that is then left. */
export async function relist(sql: Writer, table: ListedTable, ids: readonly number[]): Promise<void> {
  const { code } = TABLES[table];
  for (const { block, entries } of await listingsOf(sql, code, [KEYS], [...new Set(ids.map(blockOf))])) {
    const keys = [KEYS, ...(JSON.parse(entries) as number[])];
    await sql.run(`DELETE FROM "Listing" ${REPLANNED} WHERE list = ? AND key IN (?*) AND block = ?`, code, keys, block);
    await listBlock(sql, table, block);
  }
}

type Bounds = Record<'above' | 'below', number> & Pick<Range, 'order'>;

/** The listed ids that may have the term, in order. It takes more blocks each time, since the last were not enough. */
async function* listedIds(sql: Reader, list: number, term: Term, bounds: Bounds): AsyncGenerator<number[]> {
  const { above, below, order } = bounds;
  const mark = ` ${term.tag}:`;
  let [first, last] = [blockOf(above + 1), blockOf(below - 1)];
  for (let limit = 1; first <= last; limit = Math.min(4 * limit, 64)) {
    const where = new Where().and('list = ?', list).and('block BETWEEN ? AND ?', first, last);
    where.and('entries LIKE ?', `%${mark}%`);
    const query = { select: 'SELECT block FROM "Listing"', where, column: 'key', values: term.keys, orderBy: 'block' };
    const blocks = (await pageOfAny<{ block: number }>(sql, query, { order, limit })).map(({ block }) => block);
    if (blocks.length === 0) return;
    yield (await listingsOf(sql, list, term.keys, blocks))
      .flatMap(({ block, entries }) =>
        entries
          .split(mark)
          .slice(1)
          .map((place) => block * LISTED_BLOCK + parseInt(place, 10)),
      )
      .filter((id) => id > above && id < below)
      .sort((one, other) => (order === 'ASC' ? one - other : other - one));
    if (blocks.length < limit) return;
    if (order === 'ASC') first = blocks.at(-1)! + 1;
    else last = blocks.at(-1)! - 1;
  }
}

/** The least ids that are looked up together, since `where` may pass over most of them. */
const FEWEST_IDS = 64;

/** A page of the rows that meet `where`, all of which have the term. Keep `where` from leading to any index. */
export async function pageOfListed<Row>(
  sql: Reader,
  { table, term, select, where }: { table: ListedTable; term: Term; select: string; where: Where },
  range: Range,
): Promise<Row[]> {
  const { order, limit } = range;
  const [above, below] = [range.above ?? 0, range.below ?? Number.MAX_SAFE_INTEGER];
  const unlisted = await firstUnlisted(sql, table);
  let rows: Row[] = [];
  async function read(ids: string, ...given: Parameter[]): Promise<void> {
    if (rows.length >= limit) return;
    const statement = `${select} WHERE ${ids} AND ${where.text} ORDER BY id ${order} LIMIT ?`;
    rows = rows.concat(await sql.all<Row>(statement, ...given, ...where.parameters, limit - rows.length));
  }
  const readUnlisted = (): Promise<void> => read('id > ? AND id < ?', Math.max(above, unlisted - 1), below);

  if (order === 'DESC') await readUnlisted();
  const step = Math.max(limit, FEWEST_IDS);
  const listed = listedIds(sql, TABLES[table].code, term, { above, below: Math.min(below, unlisted), order });
  for await (const ids of rows.length < limit ? listed : []) {
    for (let start = 0; start < ids.length; start += step) await read('id IN (?*)', ids.slice(start, start + step));
    if (rows.length >= limit) break;
  }
  if (order === 'ASC') await readUnlisted();
  return rows;
}
