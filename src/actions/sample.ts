// Bounded samples of recent events, so that lint and the overview cost the same however many are stored.
import { TrafficProfile, type Noisy } from '../filters/traffic.js';
import { subjectOf, type Subject } from '../model/event.js';
import type { Core } from '../pipeline/core.js';
import type { Source } from '../pipeline/resources.js';
import { listEvents, withPayloads } from '../store/events.js';
import type { Range } from '../store/select.js';
import { Pacer } from './pacer.js';

export type Bounds = Pick<Range, 'above' | 'below'>;

export const SAMPLE_EVENTS = 1000;
const SAMPLE_SIZE = 8 * 1024 * 1024;
const PAGE = 50;

/**
 * Visits the latest events, newest first, with the saved filters' verdict on each. The sources share the sample
 * equally, so that a busy one does not hide a quiet one. Null stands for all sources as one.
 */
export async function sampleEvents(
  { store: { sql }, catalog }: Core,
  sources: readonly (Source | null)[],
  bounds: Bounds,
  visit: (subject: Subject, allowed: boolean, source: Source) => void,
): Promise<void> {
  const pacer = new Pacer();
  const range = { ...bounds, order: 'DESC', limit: Math.ceil(SAMPLE_EVENTS / sources.length) } as const;
  for (const chosen of sources) {
    let room = SAMPLE_SIZE / sources.length;
    const latest = await listEvents(sql, { sourceId: chosen?.id }, range);
    // One event that is too large is passed over, and does not end the sample.
    const events = latest.filter(({ size }) => size <= room && (room -= size) >= 0);
    for (let start = 0; start < events.length; start += PAGE) {
      for (const event of await withPayloads(sql, events.slice(start, start + PAGE))) {
        const source = chosen ?? catalog.sources.withId(event.sourceId);
        if (!source || (source.deleted && !chosen)) continue;
        const subject = subjectOf(event, source.name);
        visit(subject, source.filter(subject).allowed, source);
        if (pacer.isDue) await pacer.pause();
      }
    }
  }
}

export async function trafficOf(core: Core, source: Source): Promise<TrafficProfile> {
  const traffic = new TrafficProfile();
  await sampleEvents(core, [source], {}, (subject, allowed) => traffic.add(subject, allowed));
  return traffic;
}

export interface SourceNoise extends Noisy {
  source: Source;
}

/** Among the sampled events that the saved filters allow. */
export async function noisiestActors(
  core: Core,
  chosen: Source | null,
  bounds: Bounds,
  limit: number,
): Promise<SourceNoise[]> {
  const profiles = new Map<Source, TrafficProfile>();
  await sampleEvents(core, [chosen], bounds, (subject, allowed, source) => {
    if (!allowed) return;
    const traffic = profiles.get(source) ?? new TrafficProfile();
    profiles.set(source, traffic);
    traffic.addNoise(subject);
  });
  return [...profiles]
    .flatMap(([source, traffic]) => traffic.noisiestActors(limit).map((actor) => ({ ...actor, source })))
    .sort((one, other) => other.count - one.count)
    .slice(0, limit);
}
