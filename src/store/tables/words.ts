// Says in which blocks of ids a word occurs. Whole blocks are added long after their commits, so the event path pays
// nothing. A row holds a hash and no text, and a reader checks the rows of each block that it is pointed to.
import { crc32 } from 'node:zlib';
import { wordsIn, wordsOfEvent, type EventText } from '../../model/words.js';
import { REPLANNED, type Bulk, type Reader, type Writer } from '../database.js';
import { firstIdFrom } from '../select.js';

export const BLOCK = 1024;

const blockOf = (id: number): number => Math.floor(id / BLOCK);
const hashOf = (word: string): number => crc32(word) >>> 1;
/** No word has this hash. Its one row holds the first block that has yet to be indexed. */
const PROGRESS = -1;

const TABLES = {
  Event: {
    code: 0,
    texts: `SELECT "eventType", summary, "issueRef", '' AS detail FROM "Event" WHERE id >= ? AND id < ?`,
  },
  Activity: {
    code: 1,
    texts: `SELECT coalesce(e."eventType", '') AS "eventType", coalesce(e.summary, '') AS summary, e."issueRef",
      coalesce(a.detail, '') AS detail
      FROM "Activity" AS a LEFT JOIN "Event" AS e ON e.id = a."eventId" + 0 WHERE a.id >= ? AND a.id < ?`,
  },
};

export type IndexedTable = keyof typeof TABLES;

const INSERT: Bulk<{ list: number; word: number; block: number }> = {
  table: 'Word',
  columns: { list: 'int', word: 'int', block: 'int' },
};

async function hashesIn(sql: Reader, table: IndexedTable, block: number): Promise<Set<number>> {
  // Most references have no number, and would only keep equal rows apart.
  const distinct = `SELECT DISTINCT "eventType", summary, detail,
    CASE WHEN "issueRef" LIKE '%#%' OR "issueRef" LIKE '%!%' THEN "issueRef" END AS "issueRef"
    FROM (${TABLES[table].texts}) AS texts`;
  const rows = await sql.all<EventText & { detail: string }>(distinct, block * BLOCK, (block + 1) * BLOCK);
  const words = new Set(rows.flatMap((row) => [...wordsOfEvent(row).flat(), ...wordsIn(row.detail)]));
  return new Set([...words].map(hashOf));
}

function add(sql: Writer, table: IndexedTable, block: number, hashes: readonly number[]): Promise<void> {
  const list = TABLES[table].code;
  return sql.insert(
    INSERT,
    hashes.map((word) => ({ list, word, block })),
  );
}

async function lastBlockWith(sql: Reader, table: IndexedTable, hash: number, atMost: number): Promise<number> {
  const statement = 'SELECT block FROM "Word" WHERE list = ? AND word = ? AND block <= ? ORDER BY block DESC LIMIT 1';
  return (await sql.all<{ block: number }>(statement, TABLES[table].code, hash, atMost))[0]?.block ?? -1;
}

/** The first id that the index does not cover. */
export async function firstUnindexed(sql: Reader, table: IndexedTable): Promise<number> {
  return Math.max(0, await lastBlockWith(sql, table, PROGRESS, Number.MAX_SAFE_INTEGER)) * BLOCK;
}

/** Indexes the next block, if all its ids have been given. Returns whether there was one. */
export async function indexBlock(sql: Writer, table: IndexedTable, lastId: number): Promise<boolean> {
  const from = await firstUnindexed(sql, table);
  if (lastId < from + BLOCK) return false;
  const next = await firstIdFrom(sql, table, from);
  const block = Math.min(blockOf(next ?? lastId), blockOf(lastId) - 1);
  await add(sql, table, block, [...(await hashesIn(sql, table, block))]);
  await sql.run('DELETE FROM "Word" WHERE list = ? AND word = ?', TABLES[table].code, PROGRESS);
  await add(sql, table, block + 1, [PROGRESS]);
  return true;
}

/** Wraps whatever deletes or rewrites these rows, in an exclusive job. The index is then as if it were made anew. */
export async function updatingWords(
  sql: Writer,
  table: IndexedTable,
  ids: readonly number[],
  change: () => Promise<unknown>,
): Promise<void> {
  const unindexed = await firstUnindexed(sql, table);
  const before = new Map<number, Set<number>>();
  for (const block of new Set(ids.filter((id) => id < unindexed).map(blockOf)))
    before.set(block, await hashesIn(sql, table, block));
  await change();
  for (const [block, had] of before) {
    const has = await hashesIn(sql, table, block);
    const gone = [...had].filter((hash) => !has.has(hash));
    const statement = `DELETE FROM "Word" ${REPLANNED} WHERE list = ? AND block = ? AND word IN (?*)`;
    await sql.run(statement, TABLES[table].code, block, gone);
    const gained = [...has].filter((hash) => !had.has(hash));
    await add(sql, table, block, gained);
  }
}

/** The same for events together with their activity. */
export async function updatingWordsOfEvents(
  sql: Writer,
  eventIds: readonly number[],
  change: () => Promise<unknown>,
): Promise<void> {
  const entries = await sql.all<{ id: number }>('SELECT id FROM "Activity" WHERE "eventId" IN (?*)', eventIds);
  const entryIds = entries.map(({ id }) => id);
  await updatingWords(sql, 'Event', eventIds, () => updatingWords(sql, 'Activity', entryIds, change));
}

/** Ids between two bounds, neither of which is among them. */
export interface Stretch {
  above: number;
  below: number;
}

/**
 * The stretches of `range` that may hold rows with all these words, newest first. A stretch is empty where ids were
 * only passed over, so that the caller can stop there.
 */
export async function* stretchesWith(
  sql: Reader,
  table: IndexedTable,
  words: readonly string[],
  range: Stretch,
): AsyncGenerator<Stretch> {
  const { above } = range;
  let below = words.length === 0 ? 0 : Math.min(range.below, await firstUnindexed(sql, table));
  const unindexed = { above: Math.max(above, below - 1), below: range.below };
  if (unindexed.below - 1 > unindexed.above) yield unindexed;
  const hashes = [...new Set(words.map(hashOf))];
  while (below - 1 > above) {
    const block = blockOf(below - 1);
    let found = block;
    for (const hash of hashes) if (found >= 0) found = await lastBlockWith(sql, table, hash, found);
    if (found < 0) return;
    const start = (found === block ? found : found + 1) * BLOCK;
    yield { above: Math.max(above, start - 1), below: found === block ? below : start };
    below = start;
  }
}
