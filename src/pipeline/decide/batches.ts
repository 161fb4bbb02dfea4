// Gathers events into batches. A batch is one delivery, and each event costs it one part.
import { obtain } from '../../lib/maps.js';
import { issueKey, joinBatch, type Batching } from '../../model/batch.js';
import type { Burst } from '../../model/burst.js';
import type { Delivery, DeliveryPart } from '../../model/delivery.js';
import { scopedDigest } from '../../model/digest.js';
import type { Payload } from '../../model/payload.js';
import { findBursts, saveBursts } from '../../store/tables/bursts.js';
import { findDeliveries, insertDeliveries, insertParts, saveDeliveries } from '../../store/tables/deliveries.js';
import type { Tx } from '../../store/write/tx.js';
import { attachBody, keyWith, newDelivery } from '../deliver/newDelivery.js';
import { optionsOf } from '../deliver/options.js';
import { hold } from '../guard/transitions.js';
import type { PlannedDelivery } from './judge.js';

interface OpenBatch {
  burst: Burst;
  delivery: Delivery;
  issues: Set<string>;
}

export function isBatched({ integration, body }: PlannedDelivery): boolean {
  return body !== null && optionsOf(integration.definition).batch !== null;
}

/**
 * Which events may share a batch. After a change of the integration, deliveries of another form may lie between. What
 * waits for a person does not hold up the rest.
 */
function batchClassOf({ integration: { id, row }, hold: held }: PlannedDelivery): string {
  return `${id} ${row.revision} ${held?.guard ?? ''}`;
}

/** No issue has this scope. */
const keyOf = (batchClass: string): string => scopedDigest(0, batchClass);

async function findOpen({ sql }: Tx, keys: string[]): Promise<Map<string, OpenBatch>> {
  const rows = (await findBursts(sql, keys)).filter(({ closesAt }) => closesAt > 0);
  const deliveries = await findDeliveries(
    sql,
    rows.map(({ deliveryId }) => deliveryId),
  );
  const open = new Map<string, OpenBatch>();
  for (const { key, deliveryId, events, size } of rows) {
    const delivery = deliveries.get(deliveryId);
    // One that has been tried, closed, released or discarded has a body that must not change.
    if (delivery?.attempts !== 0 || delivery.dueAt === 0 || delivery.position !== delivery.id) continue;
    const burst = { openedAt: delivery.createdAt, dueAt: delivery.dueAt, events, size };
    open.set(key, { burst, delivery, issues: new Set(delivery.issueKeys?.split(' ')) });
  }
  return open;
}

export async function addToBatches(tx: Tx, members: readonly PlannedDelivery[], isRepeat = false): Promise<void> {
  if (members.length === 0) return;
  const keys = new Map<string, string>();
  const keyed = members.map((planned) => {
    const batchClass = batchClassOf(planned);
    return { planned, key: obtain(keys, batchClass, () => keyOf(batchClass)) };
  });
  const open = await findOpen(tx, [...keys.values()]);
  const stored = [...open.values()];
  const created: OpenBatch[] = [];
  const parts: DeliveryPart[] = [];
  for (const { planned, key } of keyed) {
    const { integration, event, body } = planned;
    const batching = optionsOf(integration.definition).batch as Batching;
    const last = open.get(key);
    const burst = joinBatch(batching, last?.burst, event.eventType, body as Payload, tx.now);
    // A new position tells the worker that it is due, and comes before that of the next batch.
    if (last?.burst.dueAt === 0 && last.delivery.dueAt > 0) tx.position(last.delivery).dueAt = 0;
    let batch = last;
    if (batch?.burst !== burst) {
      const delivery = Object.assign(newDelivery(tx, planned), { issueRef: null, messageKey: '', size: 0 });
      open.set(key, (batch = { burst, delivery, issues: new Set() }));
      created.push(batch);
      if (planned.hold) hold(tx, delivery, planned.hold);
    }
    const { delivery, issues } = batch;
    delivery.messageKey = isRepeat ? null : keyWith(delivery.messageKey, planned);
    for (const part of attachBody(delivery, planned)) parts.push(Object.assign(part, { place: burst.events }));
    if (event.issueRef !== null) issues.add(issueKey(event.issueRef));
  }
  const finished = ({ burst, delivery, issues }: OpenBatch): Delivery =>
    Object.assign(delivery, { dueAt: burst.dueAt, issueKeys: [...issues].join(' ') || null });
  await insertDeliveries(tx.sql, created.map(finished));
  await saveDeliveries(tx.sql, stored.map(finished));
  await insertParts(tx.sql, parts);
  await saveBursts(
    tx.sql,
    [...open].map(([key, { burst, delivery }]) => ({ ...burst, key, deliveryId: delivery.id, closesAt: burst.dueAt })),
  );
}
