// HTTP in, commit, filter, HTTP out, beside the same job on two PostgreSQL job queues (see peers/ for their set-up).
// Every side gets the same events over 64 connections, and must deliver the same half of them, once each.
import { cleanUp } from '../support/cleanup.js';
import { startPostgres } from '../support/postgres.js';
import { startPeer, type Server } from '../support/processes.js';
import { CONCURRENCY, Receiver, SIGNING_KEY } from '../support/receiver.js';
import { medianOf, rateRow, type Row } from '../support/report.js';
import { interleave, withLeadIn } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, startSluice, TOKEN } from '../support/sluice.js';
import { REAL, SMALL } from '../support/workloads.js';

interface Queue {
  name: string;
  file: string;
  /** Whether requests share inserts, which takes code of one's own in front of the queue. Workers always batch. */
  grouped: boolean;
}

const QUEUES: Queue[] = [false, true].flatMap((grouped) => {
  const intake = grouped ? 'inserts grouped by hand' : 'one insert a request';
  return [
    { name: `pg-boss, ${intake}`, file: 'pgBoss.ts', grouped },
    { name: `graphile-worker, ${intake}`, file: 'graphileWorker.ts', grouped },
  ];
});

async function startQueue({ name, file, grouped }: Queue, receiver: Receiver): Promise<Server> {
  const postgres = await startPostgres();
  const env = {
    TOKEN,
    SIGNING_KEY,
    DATABASE_URL: postgres.url,
    RECEIVER_URL: receiver.url,
    CONCURRENCY: String(CONCURRENCY),
    GROUPED: String(grouped),
  };
  const peer = await startPeer(name, file, env);
  return { ...peer, pids: [...peer.pids, postgres.pid] };
}

export async function* delivery(options: Options): AsyncGenerator<Row> {
  for (const workload of [REAL, SMALL]) {
    const count = (workload === REAL ? 5000 : 12_500) * (options.quick ? 0.4 : 1);
    const receiver = await new Receiver().start();
    const servers: Server[] = [];
    for (const database of DATABASES) {
      const sluice = await startSluice(`delivery-${workload.name}`, options, database);
      await receiver.connect(sluice, workload);
      servers.push(sluice);
    }
    for (const queue of QUEUES) servers.push(await startQueue(queue, receiver));

    const sides = servers.map((server) => {
      const next = workload.events(options.seed);
      return withLeadIn(count, (length) => receiver.passThrough(server, Array.from({ length }, next)));
    });
    const results = await interleave(options, sides, 3);
    const queues = QUEUES.map((queue, index) => ({ ...queue, rates: results[DATABASES.length + index]! }));
    queues.sort((a, b) => medianOf(b.rates) - medianOf(a.rates));
    for (const [index, database] of DATABASES.entries()) {
      const work = `HTTP in to HTTP out, ${workload.label}, ${database}`;
      // The target is set against the faster queue, in each set-up.
      for (const grouped of [false, true]) {
        const { name, rates } = queues.find((queue) => queue.grouped === grouped)!;
        yield rateRow(work, results[index]!, name, rates, 4);
      }
    }
    await cleanUp();
  }
}
