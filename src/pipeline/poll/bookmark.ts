// What is stored for each stream: the connector's cursor, and where reading starts. Times are epoch milliseconds.
import type { Json } from '../../model/json.js';

export interface Bookmark {
  /** The source's `since` when this was stored. */
  since: number;
  /** Nothing earlier is read. It is after `since` for a stream that joined the source later. */
  start: number;
  cursor: Json;
  /** A pass ended before its last page. */
  unfinished?: boolean;
}

/** Holds the bookmark that a stream with none starts from. No stream has this name. */
export const NEW_STREAMS = '';

/** Moving `since` back starts again from there. Moving it on skips what has not been read. */
export function openBookmark(text: string | undefined, since: number): Bookmark {
  const stored = text === undefined ? null : (JSON.parse(text) as Bookmark);
  if (!stored || since < stored.since) return { since, start: since, cursor: null };
  return { ...stored, since, start: Math.max(since, stored.start) };
}
