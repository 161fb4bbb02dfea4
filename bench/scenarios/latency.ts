// From the request to the subscriber, for GitHub payloads that arrive at a steady rate.
import { cleanUp } from '../support/cleanup.js';
import { latencies, latencyRows } from '../support/latency.js';
import type { Row } from '../support/report.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, startSluice } from '../support/sluice.js';
import { REAL } from '../support/workloads.js';

export async function* latency(options: Options): AsyncGenerator<Row> {
  for (const database of DATABASES) {
    const sluice = await startSluice('latency', options, database);
    await sluice.apply({ sources: [REAL.source] });
    yield* latencyRows(database, await latencies(sluice, REAL.events(options.seed), options.quick ? 2 : 8), 25);
    await cleanUp();
  }
}
