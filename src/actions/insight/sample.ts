// Bounded samples of recent events, so that lint and the overview cost the same however many are stored.
import { TrafficProfile, type Noisy } from '../../filters/lint/traffic.js';
import { obtain } from '../../lib/maps.js';
import { Yielder } from '../../lib/yielder.js';
import { isErased } from '../../model/erasure.js';
import { ruleInputOf, type RuleInput } from '../../model/event.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import type { Services } from '../../pipeline/services.js';
import type { Range } from '../../store/select.js';
import { listEvents, withPayloads } from '../../store/tables/events.js';

export type Bounds = Pick<Range, 'above' | 'below'>;

export const SAMPLE_EVENTS = 1000;
const SAMPLE_SIZE = 8 * 1024 * 1024;
const PAGE = 50;

/**
 * Visits the latest events, newest first, with the saved filters' verdict on each. The sources share the sample
 * equally, so that a busy one does not hide a quiet one. Null stands for all sources as one.
 */
export async function sampleEvents(
  { store: { sql }, catalog }: Services,
  sources: readonly (Source | null)[],
  bounds: Bounds,
  visit: (ruleInput: RuleInput, allowed: boolean, source: Source) => void,
): Promise<void> {
  const yielder = new Yielder();
  const range = { ...bounds, order: 'DESC', limit: Math.ceil(SAMPLE_EVENTS / sources.length) } as const;
  for (const chosen of sources) {
    let room = SAMPLE_SIZE / sources.length;
    const latest = await listEvents(sql, { sourceId: chosen?.id }, range);
    // One event that is too large is passed over, and does not end the sample.
    const events = latest.filter((event) => !isErased(event) && event.size <= room && (room -= event.size) >= 0);
    for (let start = 0; start < events.length; start += PAGE) {
      for (const event of await withPayloads(sql, events.slice(start, start + PAGE))) {
        const source = chosen ?? catalog.sources.withId(event.sourceId);
        if (!source || (source.deleted && !chosen)) continue;
        const ruleInput = ruleInputOf(event, source.name);
        visit(ruleInput, source.filter(ruleInput).allowed, source);
        if (yielder.isDue) await yielder.pause();
      }
    }
  }
}

export async function trafficOf(services: Services, source: Source): Promise<TrafficProfile> {
  const traffic = new TrafficProfile();
  await sampleEvents(services, [source], {}, (ruleInput, allowed) => traffic.add(ruleInput, allowed));
  return traffic;
}

export interface SourceNoise extends Noisy {
  source: Source;
}

/** Among the sampled events that the saved filters allow. */
export async function noisiestActors(
  services: Services,
  chosen: Source | null,
  bounds: Bounds,
  limit: number,
): Promise<SourceNoise[]> {
  const profiles = new Map<Source, TrafficProfile>();
  await sampleEvents(services, [chosen], bounds, (ruleInput, allowed, source) => {
    if (allowed) obtain(profiles, source, () => new TrafficProfile()).addNoise(ruleInput);
  });
  return [...profiles]
    .flatMap(([source, traffic]) => traffic.noisiestActors(limit).map((actor) => ({ ...actor, source })))
    .sort((one, other) => other.count - one.count)
    .slice(0, limit);
}
