// A poll brings what webhooks missed, and so can bring a request after the later event that takes it back.
import { compileCondition } from '../../filters/match/match.js';
import { sourceKind } from '../../kinds/sources/index.js';
import { obtain, oncePer } from '../../lib/maps.js';
import { ruleInputOf, type EventRecord, type StoredEvent } from '../../model/event.js';
import type { Reader } from '../../store/database.js';
import { inBatches, listEventsOfIssues } from '../../store/tables/events.js';
import type { Integration, Source } from '../catalog/resources.js';
import { missingSetting } from '../connections/credentials.js';
import { signalsOf } from '../guard/signals.js';
import type { Decision, PlannedDelivery } from './judge.js';

/** Of the issue's events that were stored before the late one. */
const LOOK_BACK = 200;

const cancellersOf = oncePer(({ definition }: Integration) =>
  signalsOf(definition).flatMap(({ guard, does, condition }) =>
    does === 'cancel' ? { guard, matches: compileCondition(condition) } : [],
  ),
);

/** Only a service's own clock can be trusted to order events. */
function mayBeOvertaken({ definition }: Source, { integration, event }: PlannedDelivery): boolean {
  if (event.issueRef === null || cancellersOf(integration).length === 0) return false;
  return sourceKind(definition.type).service !== undefined && missingSetting(definition) === null;
}

interface Overtaker {
  guard: string;
  event: StoredEvent;
}

/** `stored` are events of the delivery's issue, newest first. */
async function findOvertaker(
  sql: Reader,
  source: Source,
  { integration, event: { id, occurredAt } }: PlannedDelivery,
  stored: readonly EventRecord[],
): Promise<Overtaker | undefined> {
  const before = stored.filter((other) => other.id < id).slice(0, LOOK_BACK);
  const later = before.filter((other) => other.occurredAt > occurredAt && !other.backfill);
  for await (const events of inBatches(sql, later)) {
    for (const event of events) {
      const found = cancellersOf(integration).find(({ matches }) => matches(ruleInputOf(event, source.name)));
      if (found) return { guard: found.guard, event };
    }
  }
  return undefined;
}

/** For each delivery, the event that would have cancelled it, had the two arrived in the order in which they happened. */
export async function findOvertakers(
  sql: Reader,
  decisions: readonly Pick<Decision, 'source' | 'planned'>[],
): Promise<Map<PlannedDelivery, Overtaker>> {
  const bySource = new Map<Source, PlannedDelivery[]>();
  for (const { source, planned } of decisions) {
    for (const delivery of planned)
      if (source && mayBeOvertaken(source, delivery)) obtain(bySource, source, () => []).push(delivery);
  }
  const overtakers = new Map<PlannedDelivery, Overtaker>();
  for (const [source, deliveries] of bySource) {
    const issueRefs = [...new Set(deliveries.map(({ event }) => event.issueRef as string))];
    const ids = [...new Set(deliveries.map(({ event }) => event.id))];
    const range = { from: Math.min(...ids), below: Math.max(...ids), earlier: LOOK_BACK };
    const stored = await listEventsOfIssues(sql, source.id, issueRefs, range);
    for (const delivery of deliveries) {
      const found = await findOvertaker(sql, source, delivery, stored.get(delivery.event.issueRef as string) ?? []);
      if (found) overtakers.set(delivery, found);
    }
  }
  return overtakers;
}
