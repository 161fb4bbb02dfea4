import { DAY, HOUR } from '../../model/duration.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import type { Services } from '../../pipeline/services.js';
import { catchUpTallies } from '../../pipeline/upkeep/tally.js';
import { hourlyTallies, MEASURES, type TallyFilter } from '../../store/tables/tallies.js';

export type Counts = Record<keyof typeof MEASURES, number>;

export interface Bucket extends Counts {
  start: number;
}

export interface Overview extends Counts {
  source: Source | null;
  filter: TallyFilter;
  since: number;
  bucketHours: number;
  buckets: Bucket[];
}

const LONGEST_HOURLY = 8 * 24;
const MOST_BUCKETS = 400;
const NONE: Counts = { allowed: 0, blocked: 0, failed: 0, delivered: 0, possibleCalls: 0, queued: 0 };
const MEASURE_NAMES = new Map(Object.entries(MEASURES).map(([name, type]) => [type, name as keyof Counts]));

export async function overviewOf(
  services: Services,
  source: Source | null,
  since = Date.now() - DAY,
): Promise<Overview> {
  await catchUpTallies(services);
  const lastHour = Math.floor(Date.now() / HOUR);
  const firstHour = Math.min(Math.floor(since / HOUR), lastHour);
  const hours = lastHour - firstHour + 1;
  const bucketHours = hours <= LONGEST_HOURLY ? 1 : 24 * Math.ceil(hours / 24 / MOST_BUCKETS);
  const fromHour = Math.floor(firstHour / bucketHours) * bucketHours;
  const positionOf = (hour: number): number => Math.floor((Math.min(hour, lastHour) - fromHour) / bucketHours);
  const buckets = Array.from({ length: positionOf(lastHour) + 1 }, (_, position) => ({
    ...NONE,
    start: (fromHour + position * bucketHours) * HOUR,
  }));

  const filter = { fromHour, sourceId: source?.id };
  const totals = { ...NONE };
  for (const { hour, type, count } of await hourlyTallies(services.store.sql, filter)) {
    const measure = MEASURE_NAMES.get(type) as keyof Counts;
    totals[measure] += count;
    buckets[positionOf(hour)]![measure] += count;
  }
  return { source, filter, since: fromHour * HOUR, bucketHours, buckets, ...totals };
}
