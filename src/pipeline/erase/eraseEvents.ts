// Empties a person's events and what was made of them, and takes their name out of other people's.
import { isList, OPEN_STATES, type Delivery, type DeliveryPart } from '../../model/delivery.js';
import { ERASED, ERASED_MARK, isErased, type ErasureCounts } from '../../model/erasure.js';
import type { StoredEvent } from '../../model/event.js';
import { Payload } from '../../model/payload.js';
import { deliveriesOfEvents, eventIdsOfParts, insertParts, saveDeliveries } from '../../store/tables/deliveries.js';
import {
  bodiesOf,
  clearAnswers,
  clearEventTraces,
  clearReferences,
  removeParts,
  rewriteEvents,
} from '../../store/tables/personalData.js';
import type { Tx } from '../../store/write/tx.js';
import { discard } from '../guard/transitions.js';
import type { Person } from './person.js';

type EventChange = [before: StoredEvent, after: StoredEvent];

const NOTHING = { issueRef: null, summary: ERASED, attributes: { [ERASED_MARK]: 'true' }, payload: Payload.of({}) };

/** Null when the event has nothing of the person. */
export function changeOf(person: Person, event: StoredEvent, isOwn: boolean): EventChange | null {
  if (isErased(event)) return null;
  const eventType = person.without(event.eventType);
  if (isOwn) return [event, { ...event, eventType, ...NOTHING }];
  const attributes = Payload.of(event.attributes);
  const left = {
    eventType,
    issueRef: event.issueRef && person.without(event.issueRef),
    summary: person.without(event.summary),
    attributes: person.withoutIn(attributes).value as StoredEvent['attributes'],
    payload: person.withoutIn(event.payload),
  };
  const isSame = Object.entries(left).every(([name, value]) => event[name as keyof typeof left] === value);
  return isSame ? null : [event, { ...event, ...left }];
}

async function eraseDeliveries(tx: Tx, person: Person, eventIds: number[], counts: ErasureCounts): Promise<void> {
  const { sql } = tx;
  const all = [...new Map((await deliveriesOfEvents(sql, eventIds)).map((each) => [each.id, each])).values()];
  await clearAnswers(sql, all);
  const own: Delivery[] = [];
  for (const delivery of all) {
    // The others in a list are still owed.
    const parts = isList(delivery) ? await eventIdsOfParts(sql, delivery.id) : [];
    const lead = parts.find((id) => !eventIds.includes(id));
    if (lead === undefined) {
      own.push(delivery);
    } else {
      await removeParts(sql, delivery.id, eventIds, lead);
      if (delivery.heldBy === null) delivery.message &&= 'Its reason was erased with one of its events.';
    }
  }
  const open = own.filter(({ state }) => OPEN_STATES.includes(state) && state !== 'cancelling');
  for (const delivery of own) Object.assign(delivery, { message: ERASED, issueKeys: null });
  await discard(tx, open, ERASED);
  await saveDeliveries(sql, all);
  await clearReferences(
    sql,
    own.map(({ id }) => id),
    person.accounts(),
  );
  counts.deliveries += all.length;
  counts.discarded += open.length;
}

export async function eraseEvents(
  tx: Tx,
  person: Person,
  changes: EventChange[],
  counts: ErasureCounts,
): Promise<void> {
  const own = changes.flatMap(([{ id }, after]) => (isErased(after) ? id : []));
  await rewriteEvents(tx.sql, changes);
  const deferred = await clearEventTraces(tx.sql, own);
  await eraseDeliveries(tx, person, own, counts);
  for (const [{ id }] of changes.filter(([, after]) => !isErased(after))) {
    const parts = await bodiesOf<DeliveryPart & { body: string }>(tx.sql, id);
    await insertParts(
      tx.sql,
      parts.map((part) => ({ ...part, body: person.withoutIn(Payload.stored(part.body)).text })),
    );
  }
  counts.events += own.length;
  counts.discarded += deferred;
  counts.mentions += changes.length - own.length;
  tx.log({ type: 'DATA_ERASED', detail: `Events emptied: ${own.length}. Changed: ${changes.length - own.length}.` });
}
