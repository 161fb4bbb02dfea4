// What people can do to deliveries.
import { HELD_STATES, OPEN_STATES, type Delivery, type DeliveryPart, type DeliveryState } from '../model/delivery.js';
import { InputError, LimitError } from '../model/errors.js';
import { subjectOf } from '../model/event.js';
import { LIMITS } from '../model/limits.js';
import { storable } from '../model/text.js';
import type { Core } from '../pipeline/core.js';
import { shapeOf } from '../pipeline/decide/enqueue.js';
import { runSteps, type Owed } from '../pipeline/decide/judge.js';
import { discard } from '../pipeline/deliver/guards.js';
import type { Integration } from '../pipeline/resources.js';
import { findDeliveries, insertParts, listDeliveries, saveDeliveries } from '../store/deliveries.js';
import type { Tx } from '../store/tx.js';
import { numberFrom, requireEvent, requireIntegration } from './lookup.js';

/** Chosen deliveries, or all of an integration's. */
export interface Selection {
  ids?: readonly string[] | null;
  integrationId?: string | null;
  /** Narrows the choice. */
  states?: readonly DeliveryState[] | null;
}

const PAGE = 100;

/** The selected deliveries that are in one of `eligible`, oldest first, a page at a time. */
async function* select(
  core: Core,
  selection: Selection,
  eligible: readonly DeliveryState[],
): AsyncGenerator<Delivery[]> {
  const { sql, journal } = core.store;
  const { ids, integrationId } = selection;
  const states = eligible.filter((state) => selection.states?.includes(state) ?? true);
  if (ids != null && integrationId == null) {
    if (ids.length > LIMITS.pageSize) throw new LimitError(`Name at most ${LIMITS.pageSize} deliveries.`, ['ids']);
    const numbers = ids.map((id, index) => numberFrom(id, 'a delivery id', ['ids', index]));
    const found = await findDeliveries(sql, numbers);
    const unknown = numbers.findIndex((id) => !found.has(id));
    if (unknown !== -1) throw new InputError(`There is no delivery ${ids[unknown]}.`, ['ids', unknown]);
    yield [...found.values()].filter(({ state }) => states.includes(state)).sort((one, other) => one.id - other.id);
    return;
  }
  if (ids != null || integrationId == null) throw new InputError('Give either ids or an integrationId.', ['ids']);
  const filter = { integrationId: requireIntegration(core, integrationId).id, states };
  // What this very call moves to the back of the queue must not come round again.
  const below = (await journal.refresh()).lastPosition + 1;
  for (let above = 0; ;) {
    const page = await listDeliveries(sql, filter, { above, below, order: 'ASC', limit: PAGE });
    above = page.at(-1)?.position ?? 0;
    if (page.length === 0) return;
    yield page;
  }
}

/** Changes those of the deliveries that nothing else has changed since they were read. Returns how many. */
function change(
  core: Core,
  read: readonly Delivery[],
  edit: (tx: Tx, deliveries: Delivery[]) => Promise<void> | void,
): Promise<number> {
  return core.store.journal.run(async (tx) => {
    const stored = await findDeliveries(
      tx.sql,
      read.map(({ id }) => id),
    );
    const deliveries = read.flatMap(({ id, state, position }) => {
      const delivery = stored.get(id);
      return delivery?.state === state && delivery.position === position ? delivery : [];
    });
    await edit(tx, deliveries);
    await saveDeliveries(tx.sql, deliveries);
    return deliveries.length;
  });
}

function requeue(tx: Tx, delivery: Delivery, detail: string): void {
  tx.position(
    Object.assign(delivery, { state: 'pending', queuedAt: tx.now, dueAt: 0, failures: 0, message: null } as const),
  );
  tx.logDelivery(delivery, { type: 'DELIVERY_REQUEUED', detail });
}

/** Overrules the guard that holds each. One held by `perIssue` must still fit the budget. */
export async function releaseDeliveries(core: Core, author: string, selection: Selection): Promise<number> {
  let count = 0;
  for await (const page of select(core, selection, HELD_STATES)) {
    count += await change(core, page, (tx, deliveries) => {
      for (const delivery of deliveries)
        requeue(tx, Object.assign(delivery, { waived: delivery.state }), `Released by ${author}.`);
    });
  }
  return count;
}

export async function discardDeliveries(core: Core, author: string, selection: Selection): Promise<number> {
  let count = 0;
  for await (const page of select(core, selection, OPEN_STATES)) {
    count += await change(core, page, (tx, deliveries) => discard(tx, deliveries, `Discarded by ${author}.`));
  }
  return count;
}

/** Runs today's steps for a delivery whose steps had failed. Null means that they now drop the event. */
async function rebuild(core: Core, delivery: Delivery, integration: Integration): Promise<Owed | null> {
  const event = await requireEvent(core, String(delivery.eventId));
  return runSteps(integration, event, subjectOf(event, core.catalog.sources.withId(event.sourceId)?.name ?? ''));
}

/** Sends failed deliveries again, with the id and body that they had. Where a step failed, the steps run anew. */
export async function retryDeliveries(core: Core, author: string, selection: Selection): Promise<number> {
  let count = 0;
  for await (const page of select(core, selection, ['failed'])) {
    const rebuilt = new Map<number, Owed | null>();
    for (const delivery of page) {
      const integration = core.catalog.integrations.withId(delivery.integrationId);
      if (integration && delivery.form === 'unbuilt')
        rebuilt.set(delivery.id, await rebuild(core, delivery, integration));
    }
    count += await change(core, page, async (tx, deliveries) => {
      const parts: DeliveryPart[] = [];
      for (const delivery of deliveries) {
        const owed = rebuilt.get(delivery.id);
        if (owed === null) {
          await discard(tx, [delivery], 'Its steps now drop the event.');
        } else if (owed?.failure) {
          delivery.message = storable(owed.failure);
          tx.logDelivery(delivery, { type: 'DELIVERY_FAILED', detail: owed.failure });
        } else {
          const { form, part } = owed ? shapeOf(owed, delivery.id) : { form: delivery.form, part: null };
          if (part) {
            parts.push(part);
            delivery.size += owed?.body?.text.length ?? 0;
          }
          requeue(tx, Object.assign(delivery, { form }), `Retried by ${author}.`);
        }
      }
      await insertParts(tx.sql, parts);
    });
  }
  return count;
}
