// Puts stored deliveries through their guards, in a transaction.
import { obtain } from '../../lib/maps.js';
import { isList, type Delivery } from '../../model/delivery.js';
import { ruleInputOf } from '../../model/event.js';
import { LIMITS } from '../../model/limits.js';
import type { Reader } from '../../store/database.js';
import { insertCharges, refundCharges } from '../../store/tables/charges.js';
import { eventIdsOfParts, listDeliveries, listHeldIn, saveDeliveries } from '../../store/tables/deliveries.js';
import { findEvents, inBatches } from '../../store/tables/events.js';
import { surelyReached } from '../../store/write/clock.js';
import type { Tx } from '../../store/write/tx.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Integration } from '../catalog/resources.js';
import { optionsOf } from '../deliver/options.js';
import type { Services } from '../services.js';
import type { Candidate, Guards, Standing } from './guards.js';
import { sharingOf } from './sharing.js';
import { chargesOf, StoredLedger } from './storedLedger.js';
import { discard, hold, requeue, waivedOf } from './transitions.js';

/** A line is read in growing pages, because mostly there is room for only a few. */
const RELEASE_PAGES = [2, 32, 500];

async function candidatesOf(
  sql: Reader,
  catalog: Catalog,
  guards: Guards,
  deliveries: readonly Delivery[],
): Promise<Candidate[]> {
  const candidates = deliveries.map((delivery) => ({ issueRef: delivery.issueRef, waived: waivedOf(delivery) }));
  const readers = new Map<number, Candidate[]>();
  for (const [index, delivery] of deliveries.entries()) {
    const { id, eventId, form } = delivery;
    if (!guards.readsEvents && !(form === 'batch' && guards.countsByIssue)) continue;
    const eventIds = isList(delivery) ? await eventIdsOfParts(sql, id) : [eventId];
    for (const each of eventIds) obtain(readers, each, () => []).push(candidates[index] as Candidate);
  }
  if (readers.size === 0) return candidates;
  const found = [...(await findEvents(sql, [...readers.keys()])).values()].sort((one, other) => one.id - other.id);
  for await (const events of inBatches(sql, found)) {
    for (const event of events) {
      const ruleInput = ruleInputOf(event, catalog.sources.withId(event.sourceId)?.name ?? '');
      for (const candidate of readers.get(event.id) ?? []) guards.inspect(candidate, ruleInput);
    }
  }
  return candidates;
}

/** By the time that has surely been reached, so that a clock that is set wrongly discards nothing. */
export function isTooOld(
  { queuedAt }: Delivery,
  { definition }: Integration,
  { clock }: Tx['state'],
  now: number,
): boolean {
  const { maxAge } = optionsOf(definition);
  return now - queuedAt > maxAge && surelyReached(clock, now) - queuedAt > maxAge;
}

async function withoutTooOld(tx: Tx, integration: Integration, deliveries: readonly Delivery[]): Promise<Delivery[]> {
  const old = new Set(deliveries.filter((delivery) => isTooOld(delivery, integration, tx.state, tx.now)));
  await discard(tx, [...old], `It waited longer than maxAge (${integration.definition.delivery?.maxAge}).`);
  return deliveries.filter((delivery) => !old.has(delivery));
}

/**
 * Charges, holds or discards each of these pending deliveries, and returns those that may run. The caller stores them.
 * A caller that knows of room for all gives the `deadline` of their runs, which the charges then bear.
 */
export async function admit(
  tx: Tx,
  catalog: Catalog,
  integration: Integration,
  pending: readonly Delivery[],
  deadline: number | null,
): Promise<Delivery[]> {
  const deliveries = await withoutTooOld(tx, integration, pending);
  const sharing = sharingOf(catalog, integration);
  const { guards } = sharing;
  await refundCharges(
    tx.sql,
    deliveries.flatMap(({ id, reserved }) => (reserved ? id : [])),
  );
  const candidates = await candidatesOf(tx.sql, catalog, guards, deliveries);
  if (deadline !== null) {
    const charges = deliveries.flatMap((delivery, index) => {
      delivery.reserved = 0;
      return chargesOf(delivery, guards.claimsOf(candidates[index] as Candidate), deadline);
    });
    await insertCharges(tx.sql, charges);
    return deliveries;
  }
  const ledger = await StoredLedger.load(tx, sharing, candidates);
  const admitted = deliveries.filter((delivery, index) => {
    const candidate = candidates[index] as Candidate;
    const standing: Standing = delivery.reserved || delivery.attempts > 0 ? 'turn' : 'newcomer';
    delivery.reserved = 0;
    const held = guards.holdOn(candidate, standing, ledger, tx.now);
    if (held) hold(tx, delivery, held);
    else ledger.charge(delivery, guards.claimsOf(candidate), 'used');
    if (held?.line) ledger.hold(held.line);
    return !held;
  });
  await ledger.save(tx);
  return admitted;
}

/** The halves of a batch that was split are younger than the batches that must follow them. */
async function frontOf(sql: Reader, { id, definition }: Integration, line: string, limit: number): Promise<Delivery[]> {
  const page = await listHeldIn(sql, id, line, limit);
  if (!optionsOf(definition).batch) return page;
  const range = { below: 0, order: 'ASC', limit: LIMITS.batchMembers } as const;
  const halves = await listDeliveries(sql, { integrationId: id, states: ['held'] }, range);
  const front = [...halves.filter(({ heldIn }) => heldIn === line), ...page.filter(({ position }) => position > 0)];
  return front.slice(0, limit);
}

/** Releases from the front of a line as many as may now run. Returns when it is worth trying again, if ever. */
export async function releaseLine(
  tx: Tx,
  catalog: Catalog,
  integration: Integration,
  line: string,
): Promise<number | null> {
  const sharing = sharingOf(catalog, integration);
  const { guards } = sharing;
  for (const limit of RELEASE_PAGES) {
    const page = await frontOf(tx.sql, integration, line, limit);
    const deliveries = await withoutTooOld(tx, integration, page);
    const candidates = await candidatesOf(tx.sql, catalog, guards, deliveries);
    const ledger = await StoredLedger.load(tx, sharing, candidates);
    let until: number | null = null;
    for (const [index, delivery] of deliveries.entries()) {
      const candidate = candidates[index] as Candidate;
      const held = guards.holdOn(candidate, 'held', ledger, tx.now);
      if (held?.line === line) {
        until = held.until;
        break;
      }
      if (held) hold(tx, delivery, held);
      else {
        ledger.charge(delivery, guards.claimsOf(candidate), 'reserved');
        requeue(tx, Object.assign(delivery, { reserved: 1 } as const), `${delivery.heldBy} no longer holds it.`);
      }
    }
    await ledger.save(tx);
    await saveDeliveries(
      tx.sql,
      page.filter(({ heldIn }) => heldIn !== line),
    );
    if (until !== null || page.length < limit) return until;
  }
  return tx.now;
}

/** The earliest that a hold can end by itself, as the ledger stands now. */
export async function heldUntil({ store, catalog }: Services, delivery: Delivery): Promise<number | null> {
  const integration = catalog.integrations.withId(delivery.integrationId);
  if (delivery.heldIn === null || !integration) return null;
  const { sql } = store;
  const sharing = sharingOf(catalog, integration);
  const candidates = await candidatesOf(sql, catalog, sharing.guards, [delivery]);
  const now = store.writes.now();
  const ledger = await StoredLedger.load({ sql, now, isExact: true }, sharing, candidates);
  const held = sharing.guards.holdOn(candidates[0] as Candidate, 'held', ledger, now);
  return held ? held.until : now;
}
