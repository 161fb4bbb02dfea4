// Small events that come 100 to a request and leave 100 to a request, beside the faster job queue given the same
// batches both ways, and beside Sluice itself with single events.
import { fastest, startFloors, startQueues } from '../support/queues.js';
import { Receiver } from '../support/receiver.js';
import { rateRow, type Row } from '../support/report.js';
import { takeTurns, withLeadIn } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { startSluice, type Sluice } from '../support/sluice.js';
import { SMALL } from '../support/workloads.js';

const SIZE = 100;

export async function* batches(options: Options): AsyncGenerator<Row> {
  const receiver = await new Receiver().start();
  const batched: Sluice[] = [];
  const single: Sluice[] = [];
  for (const database of options.databases) {
    batched.push(await startSluice('batches', options, database));
    await receiver.connect(batched.at(-1)!, SMALL, { delivery: { batch: { size: SIZE, wait: '100ms' } } });
    single.push(await startSluice('batches-single', options, database));
    await receiver.connect(single.at(-1)!, SMALL);
  }
  const queues = await startQueues(receiver, SIZE);
  const floors = await startFloors(options.databases, receiver, SIZE);

  const results = await takeTurns(options, [...batched, ...single, ...queues, ...floors], (server) => {
    const [count, eventsEach] = single.includes(server as Sluice) ? [10_000, 1] : [30_000, SIZE];
    const next = SMALL.events(options.seed);
    return withLeadIn(count * (options.quick ? 0.4 : 1), (length) =>
      receiver.passThrough(server, Array.from({ length }, next), eventsEach),
    );
  });
  for (const [index, sluice] of batched.entries()) {
    const work = `HTTP in to HTTP out in batches of ${SIZE}, ${SMALL.label}, ${sluice.name}`;
    yield rateRow(work, results.get(sluice)!, ...fastest(queues, results), 2);
    yield rateRow(work, results.get(sluice)!, 'Sluice with single events', results.get(single[index]!)!, 5);
    yield rateRow(`${work}, storing the least`, results.get(floors[index]!)!, ...fastest(queues, results));
  }
}
