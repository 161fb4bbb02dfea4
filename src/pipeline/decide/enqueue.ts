// Turns decisions into deliveries. As it goes it merges bursts, and lets events cancel, release and supersede.
import { obtain } from '../../lib/maps.js';
import type { Burst } from '../../model/burst.js';
import type { Delivery, DeliveryPart } from '../../model/delivery.js';
import { scopedDigest } from '../../model/digest.js';
import { idText, type GuardSignal, type StoredEvent } from '../../model/event.js';
import { valueAt } from '../../model/json/json.js';
import { truncate } from '../../model/text.js';
import { findBursts, saveBursts } from '../../store/tables/bursts.js';
import {
  findDeliveries,
  insertDeliveries,
  insertParts,
  listOpenOnIssue,
  saveDeliveries,
} from '../../store/tables/deliveries.js';
import type { Tx } from '../../store/write/tx.js';
import { attachBody, keyWith, newDelivery } from '../deliver/newDelivery.js';
import { endedBy } from '../guard/guards.js';
import { discard, hold, release } from '../guard/transitions.js';
import { addToBatches, isBatched } from './batches.js';
import type { Decision, PlannedDelivery } from './judge.js';
import { findOvertakers } from './lateEvents.js';

export interface EnqueueOptions {
  /** Who asked for these decisions, if they are not the first. A replayed event gives no signal. */
  replayedBy?: string;
  /** Its integrations may have had it before, and must not take it for that message. */
  isRepeat?: boolean;
}

/** How the log names an event that ended or released a delivery. Explanations find its entries by this. */
export function describeCause({ id, eventType, payload }: StoredEvent): string {
  const login = idText(valueAt(payload.value, 'user', 'login'));
  return `event ${id} (${eventType}${login === null ? '' : ` by ${truncate(login, 100)}`})`;
}

function endedByEvent(guard: string, event: StoredEvent): string {
  return `${guard}: it was ended by ${describeCause(event)}.`;
}

export function supersededBy({ id }: Delivery): string {
  return `delivery ${id} took its place.`;
}

/** One integration's deliveries on one issue, as far as its guards need them. */
interface Issue {
  integrationId: number;
  issueRef: string;
  needs: { burst?: true; open?: true };
  burst?: Burst & { delivery: Delivery };
  open: Delivery[];
}

class Enqueuer {
  readonly #tx: Tx;
  readonly #issues = new Map<string, Issue>();
  readonly #stored = new Map<number, Delivery>();
  readonly #created: Delivery[] = [];
  readonly #parts: DeliveryPart[] = [];

  constructor(tx: Tx) {
    this.#tx = tx;
  }

  /** Call `load` before anything but its `needs` is used. */
  issue(integrationId: number, issueRef: string): Issue {
    return obtain(this.#issues, `${integrationId} ${issueRef}`, () => ({
      integrationId,
      issueRef,
      needs: {},
      open: [],
    }));
  }

  async load(): Promise<void> {
    const { sql } = this.#tx;
    const issues = [...this.#issues.values()];
    const merging = new Map(
      issues.flatMap((issue) =>
        issue.needs.burst ? [[scopedDigest(issue.integrationId, issue.issueRef), issue]] : [],
      ),
    );
    const one = (delivery: Delivery): Delivery => obtain(this.#stored, delivery.id, () => delivery);
    const [bursts] = await Promise.all([
      findBursts(sql, [...merging.keys()]),
      ...issues.map(async (issue) => {
        if (issue.needs.open) issue.open = (await listOpenOnIssue(sql, issue.integrationId, issue.issueRef)).map(one);
      }),
    ]);
    const deliveries = await findDeliveries(
      sql,
      bursts.flatMap(({ deliveryId, closesAt }) => (closesAt > this.#tx.now ? deliveryId : [])),
    );
    for (const { key, deliveryId, events, size } of bursts) {
      const [issue, delivery] = [merging.get(key), deliveries.get(deliveryId)];
      if (issue && delivery)
        issue.burst = { openedAt: delivery.createdAt, dueAt: delivery.dueAt, events, size, delivery: one(delivery) };
    }
  }

  async signal({ integrationId, guard, does }: GuardSignal, event: StoredEvent): Promise<void> {
    const { open } = this.issue(integrationId, event.issueRef as string);
    if (does === 'cancel') return discard(this.#tx, endedBy('running', open), endedByEvent(guard, event));
    for (const delivery of open)
      if (delivery.heldBy === guard) release(this.#tx, delivery, guard, `Released by ${describeCause(event)}.`);
  }

  async add(planned: PlannedDelivery, { isRepeat }: EnqueueOptions): Promise<void> {
    const tx = this.#tx;
    const { integration, event, body } = planned;
    const { guards } = integration;
    const issue =
      body && event.issueRef !== null && (guards.merge ?? guards.replacer)
        ? this.issue(integration.id, event.issueRef)
        : null;
    // One that has been tried, released or discarded has a body that must not change.
    const open =
      issue?.burst?.delivery.attempts === 0 && issue.burst.delivery.position === issue.burst.delivery.id
        ? issue.burst
        : undefined;
    const joined = issue && guards.merge && guards.join(open, body?.text.length ?? 0, tx.now);
    const delivery = open && joined?.isNew === false ? open.delivery : newDelivery(tx, planned);
    const isNew = delivery !== open?.delivery;

    delivery.messageKey = isRepeat ? null : keyWith(isNew ? '' : delivery.messageKey, planned);
    this.#parts.push(...attachBody(delivery, planned));
    if (planned.hold && delivery.state === 'pending') hold(tx, delivery, planned.hold);
    if (issue && joined) {
      issue.burst = { ...joined.burst, delivery };
      delivery.dueAt = joined.burst.dueAt;
    }
    if (!isNew) return;
    this.#created.push(delivery);
    if (issue && guards.replacer) {
      // A replayed event is no newer for being replayed.
      const older = endedBy(guards.replacer.replaces, issue.open).filter(({ eventId }) => eventId <= event.id);
      await discard(tx, older, `${guards.replacer.name}: ${supersededBy(delivery)}`);
      issue.open = issue.open.filter(({ state }) => state !== 'discarded');
    }
    if (event.issueRef !== null) this.#issues.get(`${integration.id} ${event.issueRef}`)?.open.push(delivery);
  }

  /** It joins no burst, and supersedes nothing. */
  addEnded(planned: PlannedDelivery, reason: string): Promise<void> {
    const delivery = newDelivery(this.#tx, planned);
    this.#parts.push(...attachBody(delivery, planned));
    this.#created.push(delivery);
    return discard(this.#tx, [delivery], reason);
  }

  async save(): Promise<void> {
    const { sql } = this.#tx;
    await insertDeliveries(sql, this.#created);
    await insertParts(sql, this.#parts);
    await saveDeliveries(sql, [...this.#stored.values()]);
    const bursts = [...this.#issues.values()].flatMap(({ integrationId, issueRef, burst }) =>
      burst
        ? { ...burst, key: scopedDigest(integrationId, issueRef), deliveryId: burst.delivery.id, closesAt: burst.dueAt }
        : [],
    );
    await saveBursts(sql, bursts);
  }
}

/** What an event brings about, whatever its verdict. */
export type Effects = Pick<Decision, 'event' | 'source' | 'planned' | 'signals'>;

/** An event that a burst already carries, which only a replay can bring, adds nothing to it. */
export async function enqueue(tx: Tx, decisions: readonly Effects[], options: EnqueueOptions): Promise<void> {
  const signalsOf = ({ signals }: Effects): readonly GuardSignal[] => (options.replayedBy ? [] : signals);
  const busy = decisions.filter((decision) => decision.planned.length + signalsOf(decision).length > 0);
  if (busy.length === 0) return;
  const enqueuer = new Enqueuer(tx);
  for (const decision of busy) {
    const { issueRef } = decision.event;
    if (issueRef === null) continue;
    for (const { integrationId } of signalsOf(decision)) enqueuer.issue(integrationId, issueRef).needs.open = true;
    for (const { id, guards } of decision.planned.map(({ integration }) => integration)) {
      if (guards.merge) enqueuer.issue(id, issueRef).needs.burst = true;
      if (guards.replacer) enqueuer.issue(id, issueRef).needs.open = true;
    }
  }
  await enqueuer.load();
  const overtakers = await findOvertakers(tx.sql, options.replayedBy ? [] : busy);
  const batched: PlannedDelivery[] = [];
  for (const decision of busy) {
    for (const signal of signalsOf(decision)) await enqueuer.signal(signal, decision.event);
    for (const planned of decision.planned) {
      if (isBatched(planned)) {
        batched.push(planned);
        continue;
      }
      const later = overtakers.get(planned);
      await (later
        ? enqueuer.addEnded(planned, endedByEvent(later.guard, later.event))
        : enqueuer.add(planned, options));
    }
  }
  await enqueuer.save();
  await addToBatches(tx, batched, options.isRepeat);
}
