// HTTP in, commit, verdict logged, beside a node:http server that parses the same requests and stores nothing.
import assert from 'node:assert/strict';
import { cleanUp } from '../support/cleanup.js';
import { flood } from '../support/load.js';
import { startPeer, type Server } from '../support/processes.js';
import { startFloors } from '../support/queues.js';
import { besideRows, rateRow, type Row } from '../support/report.js';
import { measure, takeTurns, withLeadIn, type Rates } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { Sluice, startBuilds, TOKEN } from '../support/sluice.js';
import { REAL, type BenchEvent } from '../support/workloads.js';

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
  for (const workload of options.workloads) {
    const count = (workload === REAL ? 8000 : 20_000) * (options.quick ? 0.4 : 1);
    const builds = await startBuilds(`ingest-${workload.name}`, options);
    for (const sluice of builds.flat()) await sluice.apply({ sources: [workload.source] });
    const bare = await startPeer('node:http and JSON.parse', 'bareHttp.ts', { TOKEN });
    const floors = await startFloors(options.databases, null);

    const sides = new Map<Server, Side>();
    const results = await takeTurns(options, [...builds.flat(), ...floors, bare], (server) => {
      const side = new Side(server, workload.events(options.seed));
      sides.set(server, side);
      return withLeadIn(count, (length) => side.round(length));
    });
    for (const [index, [sluice, other]] of builds.entries()) {
      assert.equal(await sluice.countActivity('EVENT_PRE_FILTERED'), sides.get(sluice)!.blocked);
      const work = `HTTP in to verdict, ${workload.label}, ${sluice.name}`;
      yield rateRow(work, results.get(sluice)!, bare.name, results.get(bare)!, 0.4);
      yield rateRow(`${work}, storing the least`, results.get(floors[index]!)!, bare.name, results.get(bare)!);
      yield* besideRows(work, results, sluice, other);
    }
    await cleanUp();
  }
}
