// HTTP in, commit, filter, HTTP out, beside the same job on the faster of two job queues. Every side gets the same
// events over 64 connections, and must deliver the same half of them, once each.
import { cleanUp } from '../support/cleanup.js';
import { fastest, startFloors, startQueues, startWithoutQueue } from '../support/queues.js';
import { Receiver } from '../support/receiver.js';
import { besideRows, rateRow, type Row } from '../support/report.js';
import { takeTurns, withLeadIn } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { startBuilds } from '../support/sluice.js';
import { REAL } from '../support/workloads.js';

const TARGETS = { real: { SQLite: 3, PostgreSQL: 2 }, small: { SQLite: 2, PostgreSQL: 1.3 } };

export async function* delivery(options: Options): AsyncGenerator<Row> {
  for (const workload of options.workloads) {
    const count = (workload === REAL ? 5000 : 12_500) * (options.quick ? 0.4 : 1);
    const receiver = await new Receiver().start();
    const builds = await startBuilds(`delivery-${workload.name}`, options);
    for (const sluice of builds.flat()) await receiver.connect(sluice, workload);
    const queues = await startQueues(receiver);
    const floors = await startFloors(options.databases, receiver);
    const ceiling = await startWithoutQueue(receiver);

    const results = await takeTurns(options, [...builds.flat(), ...queues, ...floors, ceiling], (server) => {
      const next = workload.events(options.seed);
      return withLeadIn(count, (length) => receiver.passThrough(server, Array.from({ length }, next)));
    });
    for (const [index, [sluice, other]] of builds.entries()) {
      const work = `HTTP in to HTTP out, ${workload.label}, ${sluice.name}`;
      yield rateRow(work, results.get(sluice)!, ...fastest(queues, results), TARGETS[workload.name][sluice.name]);
      yield rateRow(work, results.get(sluice)!, ceiling.name, results.get(ceiling)!);
      yield rateRow(`${work}, storing the least`, results.get(floors[index]!)!, ...fastest(queues, results));
      yield* besideRows(work, results, sluice, other);
    }
    await cleanUp();
  }
}
