import { Worker } from '../../lib/worker.js';
import { hasWholeBlock, listNextBlock, type ListedTable } from '../../store/tables/listings.js';
import type { State } from '../../store/tables/state.js';
import type { Services } from '../services.js';

const LAST_ID = { Event: 'lastEvent', Activity: 'lastActivity' } as const satisfies Record<ListedTable, keyof State>;

/** Lists each block of ids once it is whole. Its rows show how far that has come, so any replica may do the next. */
export function startListing({ store: { writes }, log }: Services): { stop(): Promise<void> } {
  const reached = { Event: 0, Activity: 0 };
  const due = (): ListedTable[] =>
    (['Event', 'Activity'] as const).filter((table) => hasWholeBlock(reached[table], writes.state[LAST_ID[table]]));

  const worker = new Worker('list', log, async () => {
    for (const table of due()) {
      reached[table] = await writes.run(
        async (tx) => {
          await tx.lock(['listings']);
          return listNextBlock(tx.sql, table, tx.state[LAST_ID[table]]);
        },
        0,
        'shared',
      );
    }
    return due().length > 0 ? 0 : null;
  });
  const look = (): void => (due().length > 0 ? worker.wake() : undefined);
  writes.on('commit', look);
  look();
  return {
    stop() {
      writes.off('commit', look);
      return worker.stop();
    },
  };
}
