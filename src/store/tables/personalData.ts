// Every place that can hold something of a person, and how it is rewritten. A new table or index that keeps text from
// events or receivers belongs here. Rows of the log stay, so that cursors and counts hold.
import { ERASED } from '../../model/erasure.js';
import type { StoredEvent } from '../../model/event.js';
import type { Bulk, Reader, Writer } from '../database.js';
import { activityOfEvents, typeCode } from './activity.js';
import { relist } from './listings.js';
import { updatingWords, updatingWordsOfEvents } from './words.js';

const WINDOW = 1000;

/** Of a row of `Event`. */
export const IS_ERASED = `size = 2 AND summary = '${ERASED}'`;

const REWRITE: Bulk<StoredEvent> = {
  table: 'Event',
  key: ['id'],
  columns: {
    id: 'int',
    eventType: 'text',
    issueRef: 'text',
    summary: 'text',
    attributes: ['text', ({ attributes }) => attributes && JSON.stringify(attributes)],
    size: ['int', ({ payload }) => payload.text.length],
    payload: ['text', ({ payload }) => payload.text],
  },
};

export async function rewriteEvents(sql: Writer, changes: [before: StoredEvent, after: StoredEvent][]): Promise<void> {
  const events = changes.map(([, after]) => after);
  const ids = events.map(({ id }) => id);
  await updatingWordsOfEvents(sql, ids, () => sql.update(REWRITE, events));
  const moved = changes.flatMap(([before, after]) => (before.issueRef === after.issueRef ? [] : before.id));
  const entries = (await activityOfEvents(sql, moved)).map(({ id }) => id);
  await relist(sql, 'Event', moved);
  await relist(sql, 'Activity', entries);
}

/** A verdict's detail is a rule. Any other may quote the payload, or a receiver's answer. */
const MAY_QUOTE = `detail IS NOT NULL AND type NOT IN (${typeCode('EVENT_ALLOWED')}, ${typeCode('EVENT_PRE_FILTERED')})`;

/** Clears what was said of these events. Returns how many deliveries had yet to be made of them. */
export async function clearEventTraces(sql: Writer, eventIds: readonly number[]): Promise<number> {
  await updatingWordsOfEvents(sql, eventIds, () =>
    sql.run(`UPDATE "Activity" SET detail = ? WHERE "eventId" IN (?*) AND ${MAY_QUOTE}`, ERASED, eventIds),
  );
  await sql.run('UPDATE "DeliveryPart" SET body = NULL WHERE "eventId" IN (?*)', eventIds);
  await sql.run(`DELETE FROM "Deferral" WHERE "eventId" IN (?*) AND signal <> ''`, eventIds);
  return sql.run('DELETE FROM "Deferral" WHERE "eventId" IN (?*)', eventIds);
}

/** Clears what receivers said of these deliveries. A reply's row stays, since it keeps its delivery from being sent again. */
export async function clearAnswers(sql: Writer, deliveries: { id: number; eventId: number }[]): Promise<void> {
  const ids = deliveries.map(({ id }) => id);
  await sql.run('UPDATE "Run" SET url = NULL, summary = NULL WHERE "deliveryId" IN (?*)', ids);
  await sql.run('UPDATE "Reply" SET sealed = NULL WHERE "deliveryId" IN (?*)', ids);
  const eventIds = deliveries.map(({ eventId }) => eventId);
  await updatingWordsOfEvents(sql, eventIds, () =>
    sql.run(
      `UPDATE "Activity" SET detail = ? WHERE "eventId" IN (?*) AND "deliveryId" IN (?*) AND ${MAY_QUOTE}`,
      ERASED,
      eventIds,
      ids,
    ),
  );
}

/** `accounts` are those that name the person. What was spent still counts on every other. */
export async function clearReferences(sql: Writer, deliveryIds: number[], accounts: string[]): Promise<void> {
  await sql.run('UPDATE "Delivery" SET "issueRef" = NULL, "issueKeys" = NULL WHERE id IN (?*)', deliveryIds);
  await sql.run(`DELETE FROM "Charge" WHERE "deliveryId" IN (?*) AND account || '' IN (?*)`, deliveryIds, accounts);
}

/** Takes events out of a list that has others too. `lead` is the first of those. */
export async function removeParts(sql: Writer, deliveryId: number, eventIds: number[], lead: number): Promise<void> {
  await sql.run('DELETE FROM "DeliveryPart" WHERE "deliveryId" = ? AND "eventId" IN (?*)', deliveryId, eventIds);
  await sql.run(
    'UPDATE "Delivery" SET "eventId" = ?, "sourceId" = coalesce((SELECT "sourceId" FROM "Event" WHERE id = ?), "sourceId") WHERE id = ?',
    lead,
    lead,
    deliveryId,
  );
}

export function bodiesOf<Part>(sql: Reader, eventId: number): Promise<Part[]> {
  return sql.all('SELECT * FROM "DeliveryPart" WHERE "eventId" = ? AND body IS NOT NULL', eventId);
}

export function profilesAfter(sql: Reader, key: string): Promise<{ key: string; traits: string }[]> {
  return sql.all('SELECT key, traits FROM "Profile" WHERE key > ? ORDER BY key LIMIT 200', key);
}

export function removeProfiles(sql: Writer, keys: readonly string[]): Promise<number> {
  return sql.run('DELETE FROM "Profile" WHERE key IN (?*)', keys);
}

export interface TextColumns {
  table: string;
  /** A number that the table's key starts with. */
  key: string;
  columns: string[];
  only?: string;
}

/** Text in which anybody may be named, whoever its row is about. */
export const FREE_TEXT: TextColumns[] = [
  { table: 'Delivery', key: 'id', columns: ['issueRef', 'message', 'heldIn'] },
  { table: 'Run', key: 'deliveryId', columns: ['url', 'summary'] },
  { table: 'Charge', key: 'deliveryId', columns: ['account'] },
  { table: 'Activity', key: 'id', columns: ['detail'] },
  // The notices that an activity source has yet to let out.
  { table: 'PollCursor', key: 'sourceId', columns: ['cursor'], only: "stream = 'notices'" },
];

export interface TextCell {
  key: number;
  column: string;
  text: string;
}

/** The text of the next rows, and the key of the last. Null at the end of the table. */
export async function textAfter(
  sql: Reader,
  { table, key, columns, only = 'TRUE' }: TextColumns,
  after: number,
): Promise<{ cells: TextCell[]; through: number } | null> {
  const from = `FROM "${table}" WHERE ${only} AND "${key}" > ?`;
  const keys = await sql.all<{ key: number }>(`SELECT "${key}" AS key ${from} ORDER BY 1 LIMIT ${WINDOW}`, after);
  const through = keys.at(-1)?.key;
  if (through === undefined) return null;
  const rows = await sql.all<{ key: number } & Record<string, string | null>>(
    `SELECT "${key}" AS key, "${columns.join('", "')}" ${from} AND "${key}" <= ?`,
    after,
    through,
  );
  const cells = rows.flatMap((row) =>
    columns.flatMap((column) => (row[column] ? { key: row.key, column, text: row[column] } : [])),
  );
  return { cells, through };
}

/** Returns how many rows still held their cell's text. */
export async function replaceText(
  sql: Writer,
  { table, key }: TextColumns,
  cells: readonly TextCell[],
  replace: (text: string) => string,
): Promise<number> {
  let count = 0;
  await updatingWords(sql, 'Activity', table === 'Activity' ? cells.map((cell) => cell.key) : [], async () => {
    for (const cell of cells) {
      const statement = `UPDATE "${table}" SET "${cell.column}" = ? WHERE "${key}" = ? AND "${cell.column}" || '' = ?`;
      count += await sql.run(statement, replace(cell.text), cell.key, cell.text);
    }
  });
  return count;
}

export async function replaceRequest(sql: Writer, sourceId: number, key: string, request: string): Promise<number> {
  return sql.run('UPDATE "WaitingWebhook" SET request = ? WHERE "sourceId" = ? AND key = ?', request, sourceId, key);
}

export async function waitingAfter<Row>(sql: Reader, sourceId: number, position: number): Promise<Row[]> {
  const statement = `SELECT * FROM "WaitingWebhook" WHERE ("sourceId", position) > (?, ?)
    ORDER BY "sourceId", position LIMIT 20`;
  return sql.all(statement, sourceId, position);
}
