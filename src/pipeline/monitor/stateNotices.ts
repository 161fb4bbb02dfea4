// The notices that no entry of the log marks, and that are found by looking.
import { milliseconds } from '../../model/duration.js';
import { REFUSAL_REASONS } from '../../model/intake.js';
import { chargesBy } from '../../store/tables/charges.js';
import { listEvents } from '../../store/tables/events.js';
import { allRefusals } from '../../store/tables/intakeCounts.js';
import type { Integration } from '../catalog/resources.js';
import { accountOf, hasRoom, inUnit, measureOf, windowOf } from '../guard/ledger.js';
import { sharingOf } from '../guard/sharing.js';
import type { Services } from '../services.js';
import type { NoticeLimiter } from './noticeLimiter.js';

/** Of a limit with `by`, the values that have used the most. */
const VALUES = 100;
/** Each state ends well below where it began, or an allowance that stays near the line would tell of it again and again. */
const LEVELS = [
  { type: 'budget-low', from: 0.8, lastsFrom: 0.7 },
  { type: 'budget-exhausted', from: Infinity, lastsFrom: 0.8 },
] as const;

export async function noteAllowances(
  { store, catalog }: Services,
  limiter: NoticeLimiter,
  integration: Integration,
): Promise<void> {
  const { id, name, deleted } = integration;
  const { guards, sharedWith } = sharingOf(catalog, integration);
  const over = new Set(limiter.lasting(`allowance ${id} `));
  for (const { name: guard, limits = [] } of deleted ? [] : guards.all) {
    for (const limit of limits.filter(({ isReleasedByHand }) => !isReleasedByHand)) {
      const { most, per, by } = limit;
      const [prefix, unit] = [accountOf(by, ''), measureOf(limit)];
      const since = store.writes.now() - windowOf(limit);
      for (const spent of await chargesBy(store.sql, sharedWith, prefix, since, unit, VALUES)) {
        const exhausted = !hasRoom(limit, spent[unit]);
        const value = String(spent.key).slice(prefix.length) || null;
        const details = {
          guard,
          used: inUnit(limit, spent[unit]),
          limit: inUnit(limit, most),
          per,
          by: by ?? null,
          value,
          exhausted,
        };
        const use = `${details.used} of its ${guard} of ${details.limit} per ${per}${by ? ` for ${by} ${value ?? 'unset'}` : ''}`;
        const text = `${name} has used ${use}.${exhausted ? ' Further deliveries are held.' : ''}`;
        for (const { type, from, lastsFrom } of LEVELS) {
          const key = `allowance ${id} ${type} ${guard} ${most} ${per} ${spent.key}`;
          if (!exhausted && spent[unit] < most * (over.has(key) ? lastsFrom : from)) continue;
          over.delete(key);
          limiter.began(key, { type, about: { integration: name }, text, details });
        }
      }
    }
  }
  for (const key of over) limiter.ended(key);
}

export async function noteSilence({ store, catalog }: Services, limiter: NoticeLimiter): Promise<void> {
  const over = new Set(limiter.lasting('silent '));
  for (const { id, name, row, definition } of catalog.sources.all()) {
    const { expectEvery, enabled } = definition;
    if (!expectEvery || !enabled) continue;
    const [last] = await listEvents(store.sql, { sourceId: id }, { order: 'DESC', limit: 1 });
    if (store.writes.now() - (last?.receivedAt ?? row.createdAt) <= milliseconds(expectEvery)) continue;
    over.delete(`silent ${id}`);
    const details = { expectEvery, lastEventAt: last ? new Date(last.receivedAt).toISOString() : null };
    const text = `${name} has had no event for ${expectEvery}.`;
    limiter.began(`silent ${id}`, { type: 'source-silent', about: { source: name }, text, details });
  }
  for (const key of over) limiter.ended(key);
}

/** `seen` holds the counts that have been noted. One that it lacks is noted only if it grew after `since`. */
export async function noteRefusals(
  { store, catalog }: Services,
  limiter: NoticeLimiter,
  seen: Record<string, number>,
  since: number,
): Promise<void> {
  for (const { sourceId, reason, count: total, firstAt, lastAt } of await allRefusals(store.sql)) {
    const key = `refused ${sourceId} ${reason}`;
    const count = total - (seen[key] ?? (firstAt >= since ? 0 : total - Number(lastAt >= since)));
    const name = catalog.sources.withId(sourceId)?.name;
    if (name === undefined) continue;
    seen[key] = total;
    const text = `${name} refused a request. ${REFUSAL_REASONS[reason]}`;
    if (count > 0)
      limiter.happened(key, { type: 'ingest-refused', about: { source: name }, text, details: { reason }, count });
  }
}
