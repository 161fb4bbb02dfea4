// For work that reads events and stores what it made of them later. An erasure may take a name out of one in between.
import { isDeepStrictEqual } from 'node:util';
import type { StoredEvent } from '../../model/event.js';
import type { Reader } from '../../store/database.js';
import { lastErasureIds } from '../../store/tables/erasures.js';
import { findEvents, withPayloads } from '../../store/tables/events.js';

export type RewriteCheck = (sql: Reader, events: readonly StoredEvent[]) => Promise<boolean>;

/** The events as they are now, in their order, less any that was pruned. */
export async function readAgain(sql: Reader, events: readonly StoredEvent[]): Promise<StoredEvent[]> {
  const found = await findEvents(
    sql,
    events.map(({ id }) => id),
  );
  return withPayloads(
    sql,
    events.flatMap(({ id }) => found.get(id) ?? []),
  );
}

function erasableOf({ eventType, issueRef, summary, attributes, payload }: StoredEvent): unknown[] {
  return [eventType, issueRef, summary, attributes, payload.text];
}

/** Ask in the commit that would store the work, which has to be done again if any is changed or gone. */
export const isAnyRewritten: RewriteCheck = async (sql, events) =>
  !isDeepStrictEqual(events.map(erasableOf), (await readAgain(sql, events)).map(erasableOf));

/** The same for events that are read after this call. It reads none again until an erasure has been under way. */
export async function watchForRewrites(reader: Reader): Promise<RewriteCheck> {
  const { finished } = await lastErasureIds(reader);
  return async (sql, events) => (await lastErasureIds(sql)).requested !== finished && isAnyRewritten(sql, events);
}
