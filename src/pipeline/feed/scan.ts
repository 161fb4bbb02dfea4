import type { Matcher } from '../../filters/match.js';
import type { Activity } from '../../model/activity.js';
import { hasPayload, subjectOf, type Subject } from '../../model/event.js';
import { listActivity, type ActivityFilter } from '../../store/activity.js';
import { findEvents, findPayloads, leadingBatch } from '../../store/events.js';
import type { Range } from '../../store/select.js';
import type { Core } from '../core.js';

export interface ActivityPage {
  entries: Activity[];
  /** The last id that was looked at, whether or not it matched. */
  through: number;
}

/** What a condition sees of an entry. One with no event meets no condition. */
export function subjectOfEntry({ catalog }: Core, { event }: Activity): Subject | null {
  return event && hasPayload(event) ? subjectOf(event, catalog.sources.withId(event.sourceId)?.name ?? '') : null;
}

/** Reads the log in pages of at most `range.limit` entries, each with its event. Payloads are read only when asked for. */
export async function* scanActivity(
  core: Core,
  filter: ActivityFilter & { matches?: Matcher | null; payloads?: boolean },
  bounds: Range,
): AsyncGenerator<ActivityPage> {
  const { sql } = core.store;
  const { matches } = filter;
  const range = { ...bounds };
  for (;;) {
    let rest = await listActivity(sql, filter, range);
    const last = rest[range.limit - 1];
    const events = await findEvents(sql, eventIds(rest));
    for (const entry of rest) entry.event = events.get(entry.eventId ?? 0) ?? null;
    while (rest.length > 0) {
      let entries = matches || filter.payloads ? leadingBatch(rest, ({ event }) => event?.size ?? 0) : rest;
      const through = entries.at(-1)?.id ?? 0;
      rest = rest.slice(entries.length);
      if (matches || filter.payloads) entries = await withEntryPayloads(core, entries);
      if (matches) {
        entries = entries.filter((entry) => {
          const subject = subjectOfEntry(core, entry);
          return subject !== null && matches(subject);
        });
      }
      yield { entries, through };
    }
    if (!last) return;
    range[range.order === 'ASC' ? 'above' : 'below'] = last.id;
  }
}

function eventIds(entries: readonly Activity[]): number[] {
  return [...new Set(entries.flatMap(({ eventId }) => eventId ?? []))];
}

async function withEntryPayloads({ store }: Core, entries: Activity[]): Promise<Activity[]> {
  const payloads = await findPayloads(store.sql, eventIds(entries));
  return entries.map(({ event, ...entry }) => ({
    ...entry,
    event: event && { ...event, payload: payloads.get(event.id) ?? null },
  }));
}
