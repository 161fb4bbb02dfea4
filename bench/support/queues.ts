// The two PostgreSQL job queues that do Sluice's job beside it, and the bounds on that job. peers/ has their set-up.
import { scratchFolder } from './cleanup.js';
import { startPostgres } from './postgres.js';
import { startPeer, type Server } from './processes.js';
import { CONCURRENCY, SIGNING_KEY, type Receiver } from './receiver.js';
import { medianOf } from './report.js';
import type { Rates } from './rounds.js';
import { TOKEN, type Database } from './sluice.js';

const QUEUES = { 'pg-boss': 'pgBoss.ts', 'graphile-worker': 'graphileWorker.ts' };

function settingsFor(receiver: Receiver | null, eventsEach: number): Record<string, string> {
  return {
    TOKEN,
    SIGNING_KEY,
    RECEIVER_URL: receiver?.url ?? '',
    CONCURRENCY: String(CONCURRENCY),
    EVENTS_EACH: String(eventsEach),
  };
}

export function startWithoutQueue(receiver: Receiver): Promise<Server> {
  return startPeer('The same job, storing nothing', 'noStorage.ts', settingsFor(receiver, 1));
}

/** One for each database, in their order. With no receiver they stop at the verdict. */
export async function startFloors(
  databases: readonly Database[],
  receiver: Receiver | null,
  eventsEach = 1,
): Promise<Server[]> {
  const servers: Server[] = [];
  for (const database of databases) {
    const postgres = database === 'PostgreSQL' ? await startPostgres() : null;
    const settings = {
      ...settingsFor(receiver, eventsEach),
      FOLDER: scratchFolder(),
      DATABASE_URL: postgres?.url ?? '',
    };
    const peer = await startPeer('The same job, storing the least', 'leastStorage.ts', settings);
    servers.push({ ...peer, pids: postgres ? [...peer.pids, postgres.pid] : peer.pids });
  }
  return servers;
}

/** Each with a database of its own. They post `eventsEach` events in a request. */
export async function startQueues(receiver: Receiver, eventsEach = 1): Promise<Server[]> {
  const servers: Server[] = [];
  for (const [name, file] of Object.entries(QUEUES)) {
    const postgres = await startPostgres();
    const peer = await startPeer(name, file, { ...settingsFor(receiver, eventsEach), DATABASE_URL: postgres.url });
    servers.push({ ...peer, pids: [...peer.pids, postgres.pid] });
  }
  return servers;
}

/** The name and the rates of the one that did best. */
export function fastest(queues: readonly Server[], results: Map<Server, Rates[]>): [string, Rates[]] {
  const [best] = queues.toSorted((a, b) => medianOf(results.get(b)!) - medianOf(results.get(a)!));
  return [best!.name, results.get(best!)!];
}
