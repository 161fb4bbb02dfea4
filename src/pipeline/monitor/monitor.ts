import type { SourceKind } from '../../kinds/sources/contract.js';
import { sourceKind } from '../../kinds/sources/index.js';
import { Worker } from '../../lib/worker.js';
import { idsInPeriod } from '../../store/select.js';
import { listActivity } from '../../store/tables/activity.js';
import { findCursors, lastPollLog, moveCursor } from '../../store/tables/polls.js';
import type { Source } from '../catalog/resources.js';
import type { Lease, Leases } from '../cluster/leases.js';
import type { Ingest } from '../intake/ingest.js';
import type { Services } from '../services.js';
import { noteEntries, notePoll, NOTICED_TYPES } from './logNotices.js';
import { NoticeLimiter, type LimiterState } from './noticeLimiter.js';
import { noteAllowances, noteRefusals, noteSilence } from './stateNotices.js';

export const NOTICES_STREAM = 'notices';
const PAGE = 2000;
/** Counting charges can be slow, so a look is followed by a rest this many times as long. */
const REST_FACTOR = 10;

type EventOf = NonNullable<SourceKind['eventOfNotice']>;

interface Cursor extends LimiterState {
  /** The last entry of the log that has been noted. */
  through: number;
  refusals: Record<string, number>;
}

/** A new source hears of what was failing before it came. */
async function noteFailingPolls({ store, catalog }: Services, limiter: NoticeLimiter): Promise<void> {
  for (const source of catalog.sources.all()) {
    const last = source.definition.enabled ? await lastPollLog(store.sql, source.id) : null;
    if (last?.fault) notePoll(limiter, source, last.message);
  }
}

async function noteAllAllowances(services: Services, limiter: NoticeLimiter): Promise<void> {
  const { sources, integrations } = services.catalog;
  const takesNotices = (name: string): boolean => {
    const source = sources.named(name);
    return source !== undefined && sourceKind(source.definition.type).eventOfNotice !== undefined;
  };
  for (const integration of integrations.withDeleted())
    if (!integration.definition.sources.some(takesNotices)) await noteAllowances(services, limiter, integration);
}

/** Returns whether more of the log is left to read. */
async function look(
  services: Services,
  ingest: Ingest,
  source: Source,
  eventOf: EventOf,
  lease: Lease,
): Promise<boolean> {
  const { sql, writes } = services.store;
  const { createdAt } = source.row;
  const stored = (await findCursors(sql, source.id)).get(NOTICES_STREAM);
  const cursor: Cursor = stored
    ? (JSON.parse(stored) as Cursor)
    : {
        through: (await idsInPeriod(sql, 'Activity', { since: createdAt })).above,
        refusals: {},
        told: {},
        sent: {},
        due: {},
      };
  const limiter = new NoticeLimiter(cursor, writes.now());
  if (!stored) await noteFailingPolls(services, limiter);

  const entries = await listActivity(
    sql,
    { types: NOTICED_TYPES },
    { above: cursor.through, order: 'ASC', limit: PAGE },
  );
  cursor.through = entries.at(-1)?.id ?? cursor.through;
  await noteEntries(services, limiter, entries);
  if (entries.length < PAGE) {
    await noteRefusals(services, limiter, cursor.refusals, createdAt);
    await noteSilence(services, limiter);
    await noteAllAllowances(services, limiter);
  }

  const next = JSON.stringify(cursor);
  if (next !== stored)
    await ingest.accept({
      sourceId: source.id,
      events: limiter.out.map(eventOf),
      async alongside(tx) {
        lease.check(tx);
        if (!(await moveCursor(tx.sql, source.id, NOTICES_STREAM, stored, next)))
          throw new Error('Its notices were told meanwhile.');
      },
    });
  return entries.length === PAGE;
}

/**
 * Turns Sluice's own troubles into events of the sources that want them. What a source has been told is its poll cursor,
 * which commits with the events, so neither a crash nor another replica tells anything twice.
 */
export function startMonitor(services: Services, leases: Leases, ingest: Ingest): Worker {
  const { catalog, log, timings } = services;
  const worker = new Worker('monitor', log, async () => {
    const began = performance.now();
    let isWanted = false;
    for (const source of catalog.sources.all()) {
      const { eventOfNotice } = sourceKind(source.definition.type);
      const lease = leases.covering(source.id);
      if (!eventOfNotice || !source.definition.enabled || !lease) continue;
      isWanted = true;
      if (await look(services, ingest, source, eventOfNotice, lease)) return 0;
    }
    return isWanted ? Math.max(timings.monitor, (performance.now() - began) * REST_FACTOR) : null;
  });
  leases.on('change', () => worker.wake());
  catalog.on('change', () => worker.wake());
  return worker;
}
