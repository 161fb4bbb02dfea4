import type { Delivery, DeliveryPart } from '../../model/delivery.js';
import { scopedDigest } from '../../model/digest.js';
import { storable } from '../../model/text.js';
import type { Tx } from '../../store/write/tx.js';
import type { PlannedDelivery } from '../decide/judge.js';
import { optionsOf } from './options.js';

/** Gives the delivery the form and size that this body makes it, and returns the part to store for it, if any. */
export function attachBody(delivery: Delivery, { integration, event, body }: PlannedDelivery): DeliveryPart[] {
  const list = optionsOf(integration.definition).batch ? 'batch' : integration.guards.merge && 'burst';
  const isOwn = body === event.payload;
  delivery.form = !body ? 'unbuilt' : (list ?? (isOwn ? 'plain' : 'transformed'));
  if (!body || delivery.form === 'plain') return [];
  delivery.size += body.text.length;
  return [{ deliveryId: delivery.id, eventId: event.id, body: isOwn ? null : body.text, place: 0 }];
}

export function newDelivery(tx: Tx, { integration, event, failure, decidedAt = tx.now }: PlannedDelivery): Delivery {
  const delivery = tx.position({
    id: 0,
    integrationId: integration.id,
    sourceId: event.sourceId,
    eventId: event.id,
    issueRef: event.issueRef,
    state: failure === null ? 'pending' : 'failed',
    position: 0,
    form: 'plain',
    createdAt: decidedAt,
    queuedAt: tx.now,
    dueAt: 0,
    attempts: 0,
    failures: 0,
    runs: 0,
    startedAt: 0,
    reserved: 0,
    heldBy: null,
    heldIn: null,
    waived: null,
    message: failure && storable(failure),
    size: event.size,
    messageKey: null,
    issueKeys: null,
  });
  delivery.id = delivery.position;
  if (failure !== null) tx.logDelivery(delivery, { type: 'DELIVERY_FAILED', detail: failure, event });
  return delivery;
}

/** The keys of all its events name a message, so that another mix of events is never taken for a repeat of it. */
export function keyWith(earlierKey: string | null, { integration, event }: PlannedDelivery): string | null {
  if (!event.key || earlierKey === null) return null;
  // One key is a digest already.
  return earlierKey === '' ? event.key + integration.id : scopedDigest(integration.id, earlierKey + event.key);
}
