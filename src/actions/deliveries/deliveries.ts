// What people can do to deliveries.
import { OPEN_STATES, type Delivery, type DeliveryState } from '../../model/delivery.js';
import { InputError, LimitError } from '../../model/errors.js';
import { ruleInputOf } from '../../model/event.js';
import { LIMITS } from '../../model/limits.js';
import { storable } from '../../model/text.js';
import { runSteps, type PlannedDelivery } from '../../pipeline/decide/judge.js';
import { attachBody } from '../../pipeline/deliver/newDelivery.js';
import { discard, release, requeue } from '../../pipeline/guard/transitions.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Services } from '../../pipeline/services.js';
import { findDeliveries, insertParts, listDeliveries, saveDeliveries } from '../../store/tables/deliveries.js';
import { BATCH_SIZE, findEvents, withPayloads } from '../../store/tables/events.js';
import { dropReply, withKeptReply } from '../../store/tables/replies.js';
import type { Tx } from '../../store/write/tx.js';
import { checkHeldBy, numberFrom, requireIntegration } from '../lookup.js';

/** Chosen deliveries, or all of an integration's. */
export interface Selection {
  ids?: readonly string[] | null;
  integrationId?: string | null;
  /** Narrows the choice. */
  states?: readonly DeliveryState[] | null;
  heldBy?: string | null;
}

const PAGE = 100;

export const DISCARDABLE_STATES = OPEN_STATES.filter((state) => state !== 'cancelling');

/** The selected deliveries that are in one of `eligible`, oldest first, a page at a time. */
async function* select(
  services: Services,
  selection: Selection,
  eligible: readonly DeliveryState[],
): AsyncGenerator<Delivery[]> {
  const { sql, writes } = services.store;
  const { ids, integrationId, heldBy } = selection;
  checkHeldBy(heldBy);
  const states = eligible.filter((state) => selection.states?.includes(state) ?? true);
  if (ids != null && integrationId == null) {
    if (ids.length > LIMITS.pageSize) throw new LimitError(`Name at most ${LIMITS.pageSize} deliveries.`, ['ids']);
    const numbers = ids.map((id, index) => numberFrom(id, 'a delivery id', ['ids', index]));
    const found = await findDeliveries(sql, numbers);
    const unknown = numbers.findIndex((id) => !found.has(id));
    if (unknown !== -1) throw new InputError(`There is no delivery ${ids[unknown]}.`, ['ids', unknown]);
    yield [...found.values()]
      .filter((each) => states.includes(each.state) && (heldBy == null || each.heldBy === heldBy))
      .sort((one, other) => one.id - other.id);
    return;
  }
  if (ids != null || integrationId == null) throw new InputError('Give either ids or an integrationId.', ['ids']);
  const filter = { integrationId: requireIntegration(services, integrationId).id, states, heldBy };
  // What this very call moves to the back of the queue must not come round again.
  const below = (await writes.refresh()).lastPosition + 1;
  for (let above: number | undefined; ;) {
    const page = await listDeliveries(sql, filter, { above, below, order: 'ASC', limit: PAGE });
    above = page.at(-1)?.position;
    if (page.length === 0) return;
    yield page;
  }
}

type Edit = (tx: Tx, deliveries: Delivery[]) => Promise<void> | void;

/** Changes those of the deliveries that nothing else has changed since they were read. Returns how many. */
function change(services: Services, read: readonly Delivery[], edit: Edit): Promise<number> {
  return services.store.writes.run(async (tx) => {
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

async function changeAll(services: Services, pages: AsyncIterable<Delivery[]>, edit: Edit): Promise<number> {
  let count = 0;
  for await (const page of pages) count += await change(services, page, edit);
  return count;
}

/** Overrules the guard that holds each, for one run. Every other guard still applies. */
export function releaseDeliveries(services: Services, author: string, selection: Selection): Promise<number> {
  return changeAll(services, select(services, selection, ['held']), (tx, deliveries) => {
    for (const delivery of deliveries) release(tx, delivery, delivery.heldBy as string, `Released by ${author}.`);
  });
}

export function discardDeliveries(services: Services, author: string, selection: Selection): Promise<number> {
  const pages = select(services, selection, DISCARDABLE_STATES);
  return changeAll(services, pages, (tx, deliveries) => discard(tx, deliveries, `Discarded by ${author}.`));
}

/** Null when the steps now drop the event, and undefined when they were not run again. */
type Rebuilt = PlannedDelivery | null | undefined;

/** Runs today's steps for a delivery whose steps had failed. */
async function rebuild({ store: { sql }, catalog }: Services, delivery: Delivery): Promise<Rebuilt> {
  const integration = catalog.integrations.withId(delivery.integrationId);
  if (!integration || delivery.form !== 'unbuilt') return undefined;
  const [event] = await withPayloads(sql, [...(await findEvents(sql, [delivery.eventId])).values()]);
  if (!event) throw new InputError(`There is no event ${delivery.eventId}.`, ['eventId']);
  return runSteps(integration, event, ruleInputOf(event, catalog.sources.withId(event.sourceId)?.name ?? ''));
}

/** Takes deliveries off the front of `rest`, until the bodies that were built for them fill a batch. */
async function rebuildSome(services: Services, rest: Delivery[]): Promise<Map<Delivery, Rebuilt>> {
  const rebuilt = new Map<Delivery, Rebuilt>();
  for (let size = 0, delivery; size < BATCH_SIZE && (delivery = rest.shift());) {
    const planned = await rebuild(services, delivery);
    rebuilt.set(delivery, planned);
    if (planned) size += planned.event.size + (planned.body?.text.length ?? 0);
  }
  return rebuilt;
}

async function retryWith(tx: Tx, delivery: Delivery, planned: Rebuilt, author: string): Promise<void> {
  if (planned === null) return discard(tx, [delivery], 'Its steps now drop the event.');
  if (planned?.failure) {
    delivery.message = storable(planned.failure);
    return tx.logDelivery(delivery, { type: 'DELIVERY_FAILED', detail: planned.failure });
  }
  if (planned) await insertParts(tx.sql, attachBody(delivery, planned));
  requeue(tx, Object.assign(delivery, { queuedAt: tx.now, dueAt: 0, failures: 0, runs: 0 }), `Retried by ${author}.`);
}

/** The receiver has done its work, so only its reply is tried again. */
async function retryReply(pipeline: Pipeline, delivery: Delivery, author: string): Promise<number> {
  const problem = await pipeline.replies.storeKept(delivery);
  return change(pipeline, [delivery], async (tx, deliveries) => {
    for (const current of deliveries) {
      Object.assign(current, problem ? { message: problem } : { state: 'delivered', message: null });
      const detail = problem ?? `Its reply was stored, on a retry by ${author}.`;
      tx.logDelivery(current, { type: problem ? 'DELIVERY_FAILED' : 'DELIVERY_SUCCEEDED', detail });
      if (!problem) await dropReply(tx.sql, current.id);
    }
  });
}

/** Those that are backing off keep their place, and so their issue's order. */
async function endBackoff(services: Services, author: string, selection: Selection): Promise<number> {
  let count = 0;
  for await (const page of select(services, selection, ['pending'])) {
    const backingOff = page.filter(({ attempts }) => attempts > 0);
    count += await change(services, backingOff, (tx, deliveries) => {
      for (const delivery of deliveries) {
        delivery.dueAt = 0;
        tx.logDelivery(delivery, { type: 'DELIVERY_REQUEUED', detail: `Retried at once by ${author}.` });
      }
    });
  }
  return count;
}

/**
 * Sends failed deliveries again, with the id and body that they had. Where a step failed, the steps run anew. Pending
 * ones are hurried only when they are asked for, by id or by status.
 */
export async function retryDeliveries(pipeline: Pipeline, author: string, selection: Selection): Promise<number> {
  let count = selection.ids || selection.states ? await endBackoff(pipeline, author, selection) : 0;
  for await (const page of select(pipeline, selection, ['failed'])) {
    const answered = await withKeptReply(pipeline.store.sql, page);
    for (const delivery of answered) count += await retryReply(pipeline, delivery, author);
    for (const rest = page.filter((delivery) => !answered.includes(delivery)); rest.length > 0;) {
      const rebuilt = await rebuildSome(pipeline, rest);
      const byId = new Map([...rebuilt].map(([{ id }, planned]) => [id, planned]));
      count += await change(pipeline, [...rebuilt.keys()], async (tx, deliveries) => {
        for (const delivery of deliveries) await retryWith(tx, delivery, byId.get(delivery.id), author);
      });
    }
  }
  return count;
}
