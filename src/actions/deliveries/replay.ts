import { setImmediate } from 'node:timers/promises';
import { isErased } from '../../model/erasure.js';
import { InputError, LimitError } from '../../model/errors.js';
import type { EventRecord, StoredEvent } from '../../model/event.js';
import { LIMITS } from '../../model/limits.js';
import type { Integration } from '../../pipeline/catalog/resources.js';
import { completed, judge, type Decision } from '../../pipeline/decide/judge.js';
import { recordDecisions } from '../../pipeline/decide/record.js';
import { readAgain, watchForRewrites } from '../../pipeline/erase/rewrites.js';
import type { Services } from '../../pipeline/services.js';
import type { Reader } from '../../store/database.js';
import { idsInPeriod, type Period } from '../../store/select.js';
import { stepsDeferredFor } from '../../store/tables/deferrals.js';
import { deliveriesOfEvents } from '../../store/tables/deliveries.js';
import { findEvents, inBatches, scanEvents } from '../../store/tables/events.js';
import { latestAllowed } from '../../store/tables/history.js';
import type { Tx } from '../../store/write/tx.js';
import { numberFrom, requireIntegration, requireSource } from '../lookup.js';
import { checkPeriod } from '../period.js';

export interface ReplayRequest extends Period {
  eventIds?: string[] | null;
  sourceId?: string | null;
  integrationId?: string | null;
  onlyBlocked?: boolean | null;
  preview?: boolean | null;
  redeliver?: boolean | null;
  backfill?: boolean | null;
}

const NO_COUNTS = {
  events: 0,
  allowed: 0,
  blocked: 0,
  failed: 0,
  newlyAllowed: 0,
  newlyBlocked: 0,
  deliveries: 0,
  alreadyDelivered: 0,
  undecided: 0,
};

export type ReplayCounts = typeof NO_COUNTS;

/** All the ids are checked before the first batch, so that a bad one changes nothing. */
async function* eventsNamed({ store: { sql }, catalog }: Services, given: string[]): AsyncGenerator<StoredEvent[]> {
  if (given.length > LIMITS.batchEvents)
    throw new LimitError(`A replay takes at most ${LIMITS.batchEvents} ids. Use a time range for more.`, ['eventIds']);
  const ids = given.map((id, position) => numberFrom(id, 'an event id', ['eventIds', position]));
  const found = await findEvents(sql, ids);
  for (const [position, id] of ids.entries()) {
    const event = found.get(id);
    if (!event) throw new InputError(`There is no event ${id}.`, ['eventIds', position]);
    // Integrations name their sources, and another source may have taken the name since.
    if (catalog.sources.withId(event.sourceId)?.deleted)
      throw new InputError(`The source of event ${id} has been deleted.`, ['eventIds', position]);
  }
  yield* inBatches(
    sql,
    [...found.values()].sort((one, other) => one.id - other.id),
  );
}

async function chosenEvents(services: Services, request: ReplayRequest): Promise<AsyncGenerator<StoredEvent[]>> {
  const { eventIds, sourceId, since, until } = request;
  if (eventIds && (sourceId ?? since ?? until) == null) return eventsNamed(services, eventIds);
  if (eventIds || sourceId == null) throw new InputError('Give either eventIds, or a sourceId with a time range.');
  checkPeriod(request);
  const { sql, writes } = services.store;
  const source = requireSource(services, sourceId);
  const { above, below } = await idsInPeriod(sql, 'Event', request);
  // Without an end, a source that keeps receiving would keep the replay going.
  const end = Math.min(below, (await writes.refresh()).lastEvent + 1);
  return scanEvents(sql, { sourceId: source.id }, { above, below: end, order: 'ASC' });
}

/** Tells whether an integration has a delivery, in any state, that carries one of these events, or is about to. */
async function deliveryCheck(
  sql: Reader,
  events: readonly EventRecord[],
): Promise<(integration: Integration, event: EventRecord) => boolean> {
  if (events.length === 0) return () => false;
  const ids = idsOf(events);
  // First, because a deferral becomes a delivery.
  const deferred = await stepsDeferredFor(sql, ids);
  const deliveries = await deliveriesOfEvents(sql, ids);
  const pairs = new Set(deliveries.map(({ integrationId, carries }) => `${integrationId} ${carries}`));
  for (const { integrationId, eventId } of deferred) pairs.add(`${integrationId} ${eventId}`);
  return (integration, event) => pairs.has(`${integration.id} ${event.id}`);
}

/** Decisions, with whether the ones that they follow allowed their events, and the number of deliveries left out. */
interface Recorded {
  decisions: Decision[];
  earlier: Map<number, boolean>;
  overtaken: number;
}

function isReplayable({ onlyBlocked }: ReplayRequest, wasAllowed: boolean | undefined): boolean {
  return wasAllowed !== undefined && !(onlyBlocked && wasAllowed);
}

/** Stores decisions, less what pruning or another replay has overtaken since the events were read. */
async function record(tx: Tx, author: string, judged: Decision[], request: ReplayRequest): Promise<Recorded> {
  const earlier = await latestAllowed(tx.sql, idsOf(eventsOf(judged)));
  // A pruned event has lost its decisions too.
  const current = judged.filter(({ event }) => isReplayable(request, earlier.get(event.id)));
  const owing = request.redeliver ? [] : current.filter(({ planned }) => planned.length > 0);
  const has = await deliveryCheck(tx.sql, eventsOf(owing));
  const decisions = current.map((decision) => ({
    ...decision,
    planned: decision.planned.filter(({ integration, event }) => !has(integration, event)),
  }));
  await recordDecisions(tx, decisions, { replayedBy: author, isRepeat: request.redeliver === true });
  return { decisions, earlier, overtaken: countPlanned(current) - countPlanned(decisions) };
}

function eventsOf(decisions: readonly Decision[]): StoredEvent[] {
  return decisions.map(({ event }) => event);
}

function idsOf(events: readonly EventRecord[]): number[] {
  return events.map(({ id }) => id);
}

/**
 * The worker does not look for deliveries, so it would repeat those made here for an event that it has yet to decide.
 * One that is gone was pruned just now.
 */
async function countUndecided(
  sql: Reader,
  events: readonly EventRecord[],
  earlier: Map<number, boolean>,
): Promise<number> {
  const without = events.filter(({ id }) => !earlier.has(id));
  return (await findEvents(sql, idsOf(without))).size;
}

function countPlanned(decisions: readonly Decision[]): number {
  return decisions.reduce((sum, { planned }) => sum + planned.length, 0);
}

function countVerdict(counts: ReplayCounts, { verdict }: Decision, wasAllowed = false): void {
  counts.events++;
  counts[verdict === null ? 'failed' : verdict.allowed ? 'allowed' : 'blocked']++;
  if (verdict && verdict.allowed !== wasAllowed) counts[wasAllowed ? 'newlyBlocked' : 'newlyAllowed']++;
}

/** Decides stored events again under the saved rules, oldest first. Each batch commits by itself. */
export async function replayEvents(services: Services, author: string, request: ReplayRequest): Promise<ReplayCounts> {
  const { sql, writes } = services.store;
  const only = request.integrationId == null ? null : requireIntegration(services, request.integrationId);
  const counts = { ...NO_COUNTS };
  // First, because one that fails half way has still made deliveries.
  if (!request.preview) services.log.info({ author, request }, 'A replay was asked for');
  const isAnyRewritten = await watchForRewrites(sql);

  for await (const events of await chosenEvents(services, request)) {
    // Otherwise all are judged, and the commit, which has to look anyway, leaves out those with no decision.
    const looksFirst = request.preview || request.onlyBlocked;
    const earlier = await latestAllowed(sql, looksFirst ? idsOf(events) : []);
    if (looksFirst) counts.undecided += await countUndecided(sql, events, earlier);
    let rest = events.filter(
      (event) => !isErased(event) && (!looksFirst || isReplayable(request, earlier.get(event.id))),
    );
    const has = await deliveryCheck(sql, request.redeliver ? [] : rest);
    let delivered = 0;
    const wants = (integration: Integration, event: StoredEvent): boolean => {
      if (only && integration.id !== only.id) return false;
      if (!has(integration, event)) return true;
      delivered++;
      return false;
    };

    let last: Decision | undefined;
    const resumeAfter = (event: StoredEvent): number | null => (last?.event.id === event.id ? last.stoppedAfter : null);
    do {
      await setImmediate();
      delivered = 0;
      const decisions = await judge(services.catalog, rest, {
        wants,
        resumeAfter,
        backfill: request.backfill ?? false,
      });
      const done =
        request.preview || decisions.length === 0
          ? { decisions, earlier, overtaken: 0 }
          : await writes.run(async (tx) =>
              (await isAnyRewritten(tx.sql, eventsOf(decisions))) ? null : record(tx, author, decisions, request),
            );
      if (!done) {
        rest = (await readAgain(sql, rest)).filter((event) => !isErased(event));
        continue;
      }
      last = decisions.at(-1);
      const decided = rest.splice(0, completed(decisions).length);
      if (!looksFirst) counts.undecided += await countUndecided(sql, decided, done.earlier);
      counts.alreadyDelivered += delivered + done.overtaken;
      counts.deliveries += countPlanned(done.decisions);
      for (const decision of completed(done.decisions))
        countVerdict(counts, decision, done.earlier.get(decision.event.id));
    } while (rest.length > 0);
  }
  return counts;
}
