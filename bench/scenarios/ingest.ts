// HTTP in, commit, verdict logged, beside a node:http server that parses the same requests and stores nothing.
import assert from 'node:assert/strict';
import { cleanUp } from '../support/cleanup.js';
import { flood } from '../support/load.js';
import { startPeer, type Server } from '../support/processes.js';
import { rateRow, type Row } from '../support/report.js';
import { interleave, measure, withLeadIn, type Rates } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, Sluice, startSluice, TOKEN } from '../support/sluice.js';
import { REAL, SMALL, type BenchEvent } from '../support/workloads.js';

class Side {
  sent = 0;
  blocked = 0;

  constructor(
    readonly server: Server,
    readonly next: () => BenchEvent,
  ) {}

  round(count: number): Promise<Rates> {
    const { server } = this;
    const events = Array.from({ length: count }, this.next);
    this.sent += count;
    this.blocked += events.filter(({ allowed }) => !allowed).length;
    return measure(server.pids, count, async () => {
      await flood(server.url, count, (index) => events[index]!);
      if (server instanceof Sluice) await server.logged(this.sent);
    });
  }
}

export async function* ingest(options: Options): AsyncGenerator<Row> {
  for (const workload of [REAL, SMALL]) {
    const count = (workload === REAL ? 10_000 : 20_000) * (options.quick ? 0.4 : 1);
    const sluices: Sluice[] = [];
    for (const database of DATABASES) sluices.push(await startSluice(`ingest-${workload.name}`, options, database));
    for (const sluice of sluices) await sluice.apply({ sources: [workload.source] });
    const bare = await startPeer('node:http and JSON.parse', 'bareHttp.ts', { TOKEN });

    const sides = [...sluices, bare].map((server) => new Side(server, workload.events(options.seed)));
    const results = await interleave(
      options,
      sides.map((side) => withLeadIn(count, (length) => side.round(length))),
      3,
    );
    for (const [index, sluice] of sluices.entries()) {
      assert.equal(await sluice.countActivity('EVENT_PRE_FILTERED'), sides[index]!.blocked);
      const work = `HTTP in to verdict, ${workload.label}, ${sluice.name}`;
      yield rateRow(work, results[index]!, bare.name, results.at(-1)!, 0.35);
    }
    await cleanUp();
  }
}
