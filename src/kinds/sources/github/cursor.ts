// Where polling stands in one repository. Times are epoch milliseconds on GitHub's clock.
import { z } from 'zod';
import type { Json } from '../../../model/json/json.js';

/** How late GitHub may show a change and still have it found. */
export const OVERLAP = 5 * 60_000;
/** How many passes in a row an item can slip past by changing just before its page is read. */
const WINDOWS_KEPT = 5;

/** An item, a review or an edited text, and a digest of how it looked when its item was read. */
const recheckSchema = z.object({
  kind: z.enum(['issues', 'pulls', 'reviews', 'texts']),
  id: z.string(),
  /** For a page of an item's comments, in place of the item itself. */
  page: z.object({ after: z.string().nullable(), size: z.number() }).optional(),
  mark: z.string(),
  checkedAt: z.number(),
});

const readSchema = z.object({
  __typename: z.enum(['Issue', 'PullRequest']),
  id: z.string(),
  changedAt: z.number(),
  readAt: z.number(),
  /** Empty once GitHub has had time to show all of the change. */
  checks: z.array(recheckSchema),
});

/** Where the results of check runs and commit statuses stand. */
const watchSchema = z.object({
  /** An earlier result is not reported. */
  from: z.number(),
  /** By number: a digest of each pull request's head commit and the counts of its checks. */
  marks: z.record(z.string(), z.string()),
  /** By number, those whose checks have not ended: when their counts last changed. */
  running: z.record(z.string(), z.number()),
});

const cursorSchema = z.object({
  since: z.number(),
  /**
   * The last is where the next list of changed items starts. The first is where their histories are read from. They
   * differ after a walk of several pages: an item that changed during it moved to the top, unread.
   */
  windows: z.array(z.number()).min(1),
  /** A walk down the lists of changed items that is not finished. A list that has ended has null. */
  walk: z
    .object({ startedAt: z.number(), issuesAfter: z.string().nullable(), pullsAfter: z.string().nullable() })
    .nullable(),
  /** The pass has found a change, and has more to do. Otherwise the walk is spread over idle passes. */
  isBusy: z.boolean(),
  /** By number, the items that the overlap still covers or that are still to be checked. */
  read: z.record(z.string(), readSchema),
  /** By number: the start of each open pull request's head commit. */
  heads: z.record(z.string(), z.string()),
  /** Only while the source has `checks` on. */
  watch: watchSchema.optional(),
});

export type Recheck = z.infer<typeof recheckSchema>;
export type Read = z.infer<typeof readSchema>;
export type Watch = z.infer<typeof watchSchema>;
export type Cursor = z.infer<typeof cursorSchema>;

/** A copy to change. Polling starts afresh when `since` has been moved back. */
export function openCursor(stored: Json, since: number): Cursor {
  const { data } = cursorSchema.safeParse(stored);
  if (data && data.since <= since) return data;
  return { since, windows: [since], walk: null, isBusy: false, read: {}, heads: {} };
}

export function listFrom({ windows }: Cursor): number {
  return Math.max(...windows);
}

/** Whether a pass would find nothing to do, given when the latest item was updated. */
export function isSettled(cursor: Cursor, updatedAt: number): boolean {
  const awaited = Object.keys({ ...cursor.read, ...cursor.watch?.running });
  return updatedAt < listFrom(cursor) && !cursor.isBusy && !cursor.walk && awaited.length === 0;
}

export function hasChanged(cursor: Cursor, number: number, changedAt: number): boolean {
  const last = cursor.read[number];
  return last ? changedAt > last.changedAt : changedAt >= listFrom(cursor);
}

export function readFrom(cursor: Cursor, number: number): number {
  const readAt = cursor.read[number]?.readAt ?? Infinity;
  return Math.min(...cursor.windows, readAt - OVERLAP);
}

export function finishWalk(cursor: Cursor, startedAt: number, wasOnePage: boolean): void {
  const next = startedAt - OVERLAP;
  cursor.windows = wasOnePage
    ? [next]
    : [...cursor.windows.map((start) => Math.min(start, next)), next].slice(-WINDOWS_KEPT);
  cursor.walk = null;
}

/** Drops the items that have no check left, and that no list will show again unless they change. */
export function forgetSettled(cursor: Cursor): void {
  // A busy pass ends its walk before the lists are read from the top again.
  const oldest = cursor.isBusy && cursor.walk ? cursor.walk.startedAt - OVERLAP : listFrom(cursor);
  for (const [number, { changedAt, checks }] of Object.entries(cursor.read)) {
    if (checks.length === 0 && changedAt < oldest) delete cursor.read[number];
  }
}
