// Folds the activity log into hourly counts, so that the overview does not read it and retention may prune it.
import { obtain, oncePerVersion } from '../../lib/maps.js';
import { Worker } from '../../lib/worker.js';
import { SECOND } from '../../model/duration.js';
import { endOfStretch } from '../../store/tables/activity.js';
import { readState } from '../../store/tables/state.js';
import { addTallies } from '../../store/tables/tallies.js';
import type { Catalog } from '../catalog/catalog.js';
import { followLog } from '../feedback/follow.js';
import type { Services } from '../services.js';

/** A batch holds up this process's other writes for a few milliseconds. */
const BATCH_ENTRIES = 2000;

/** For each source's name, when each integration that reads it was created. */
const readersIn = oncePerVersion(({ integrations }: Catalog) => {
  const readers = new Map<string, number[]>();
  for (const { definition, row } of integrations.all())
    for (const name of definition.sources) obtain(readers, name, () => []).push(row.createdAt);
  return readers;
});

/** By the configuration of the moment, which is a second or so newer than the entries, less integrations made since. */
function countReaders(catalog: Catalog, sourceId: number, at: number): number {
  const created = readersIn(catalog).get(catalog.sources.withId(sourceId)?.name ?? '') ?? [];
  return created.filter((createdAt) => createdAt <= at).length;
}

/** Progress moves in the commit of the counts, so any number of callers and replicas count each entry once. */
async function tallyBatch({ store, catalog }: Services): Promise<number> {
  await catalog.reach();
  return store.writes.run(
    async (tx) => {
      const { sql, state } = tx;
      const above = state.talliedThrough;
      await tx.lock(['tally']);
      const [stored, through] = await Promise.all([
        readState(sql),
        endOfStretch(sql, above, BATCH_ENTRIES, state.lastActivity),
      ]);
      const reached = stored?.talliedThrough ?? above;
      if (reached !== above || through === above) return reached;
      await addTallies(sql, { above, through }, (id, at) => countReaders(catalog, id, at));
      await followLog(tx, catalog, above, through);
      return (state.talliedThrough = through);
    },
    0,
    'shared',
  );
}

/** Resolves when everything logged before the call has been counted. */
export async function catchUpTallies(services: Services): Promise<void> {
  const { lastActivity, talliedThrough } = await services.store.writes.refresh();
  for (let reached = talliedThrough; reached < lastActivity;) reached = await tallyBatch(services);
}

/**
 * Counts new activity about a second after it is logged, so that many commits share one fold. A full batch is counted
 * at once: a second's worth in a row would slow every commit of an event's way through.
 */
export function startTallying(services: Services): { stop(): Promise<void> } {
  const { writes } = services.store;
  const uncounted = (): number => writes.state.lastActivity - writes.state.talliedThrough;
  let dueAt: number | null = null;

  const worker = new Worker('tally', services.log, async () => {
    if (dueAt === null) return null;
    if (dueAt > performance.now() && uncounted() < BATCH_ENTRIES) return dueAt - performance.now();
    if (uncounted() > 0) await tallyBatch(services);
    dueAt = null;
    schedule();
    return null;
  });

  function schedule(): void {
    if (uncounted() < (dueAt === null ? 1 : BATCH_ENTRIES)) return;
    dueAt ??= performance.now() + SECOND;
    worker.wake();
  }

  writes.on('commit', schedule);
  schedule();
  return {
    stop() {
      writes.off('commit', schedule);
      return worker.stop();
    },
  };
}
