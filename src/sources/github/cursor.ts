// Where polling stands in one repository. Times are epoch milliseconds on GitHub's clock.
import { z } from 'zod';
import type { Json } from '../../model/json.js';

/** How late GitHub may show a change and still have it found. */
export const OVERLAP = 5 * 60_000;
/** Times are whole seconds, so an item read this soon after a change can change again and look the same. */
const SAME_MOMENT = 2000;
/** How many passes in a row an item can slip past by changing just before its page is read. */
const WINDOWS_KEPT = 5;

const cursorSchema = z.object({
  since: z.number(),
  /**
   * The last is where the next pass's list of changed items starts. The first is where their histories are read
   * from. They differ after a pass of several pages: an item that changed during it moved to the top, unread.
   */
  windows: z.array(z.number()).min(1),
  /** A pass that is not finished. A list that has ended has null. */
  pass: z
    .object({ startedAt: z.number(), issuesAfter: z.string().nullable(), pullsAfter: z.string().nullable() })
    .nullable(),
  /** By number, for the items that the overlap still covers: when each changed, and when it was read. */
  read: z.record(z.string(), z.tuple([z.number(), z.number()])),
  /** By number: the start of each open pull request's head commit. */
  heads: z.record(z.string(), z.string()),
});

export type Cursor = z.infer<typeof cursorSchema>;

/** A copy to change. Polling starts afresh when `since` has been moved back. */
export function openCursor(stored: Json, since: number): Cursor {
  const { data } = cursorSchema.safeParse(stored);
  return data && data.since <= since ? data : { since, windows: [since], pass: null, read: {}, heads: {} };
}

export function listFrom({ windows }: Cursor): number {
  return Math.max(...windows);
}

/** An item is read when it has changed, and once more when the overlap has passed, for what GitHub showed late. */
export function isDue(cursor: Cursor, number: number, changedAt: number, now: number): boolean {
  const last = cursor.read[number];
  if (!last) return changedAt >= listFrom(cursor);
  const [knownChange, readAt] = last;
  if (changedAt > knownChange || readAt < changedAt + SAME_MOMENT) return true;
  return readAt < changedAt + OVERLAP && now >= changedAt + OVERLAP;
}

export function readFrom(cursor: Cursor, number: number): number {
  const readAt = cursor.read[number]?.[1] ?? Infinity;
  return Math.min(...cursor.windows, readAt - OVERLAP);
}

export function noteRead(cursor: Cursor, number: number, changedAt: number, now: number): void {
  if (changedAt >= (cursor.pass?.startedAt ?? now) - OVERLAP) cursor.read[number] = [changedAt, now];
  else delete cursor.read[number];
}

export function finishPass(cursor: Cursor, startedAt: number, wasOnePage: boolean): void {
  // Reading these again would have removed them, so they are deleted items.
  const oldest = Math.min(...cursor.windows);
  for (const [number, [changedAt]] of Object.entries(cursor.read)) if (changedAt < oldest) delete cursor.read[number];
  const next = startedAt - OVERLAP;
  cursor.windows = wasOnePage
    ? [next]
    : [...cursor.windows.map((start) => Math.min(start, next)), next].slice(-WINDOWS_KEPT);
  cursor.pass = null;
}
