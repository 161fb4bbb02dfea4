// A backtest of a stricter source filter over stored GitHub payloads, beside JSON.parse of the same payloads as strings
// in memory. Then the latency of new events while backtests run back to back.
import assert from 'node:assert/strict';
import { cleanUp } from '../support/cleanup.js';
import { latencies, latencyRows } from '../support/latency.js';
import { flood } from '../support/load.js';
import { rateRow, whole, type Row } from '../support/report.js';
import { interleave, measure, measureHere } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, startSluice, type Sluice } from '../support/sluice.js';
import { REAL, SOURCE } from '../support/workloads.js';

/** JSON.parse is timed on the first events, since all of them would take over a gigabyte. */
const PARSED = 5000;
const QUERY = `query ($input: BacktestInput!) {
  backtest(input: $input) { report { events newlyBlockedCount after { allowed } } userErrors { message } }
}`;
/** The source's rules, narrowed to the events that the workload calls wanted. */
const FILTERS = {
  include: [{ type: 'CONDITION', condition: REAL.filters }],
  exclude: [{ type: 'PAYLOAD', pointer: '/sender/login', pattern: '*[bot]' }],
};

function runBacktest(sluice: Sluice, until: Date): Promise<unknown> {
  return sluice.query(QUERY, { input: { sourceId: SOURCE, filters: FILTERS, until } });
}

export async function* backtest(options: Options): AsyncGenerator<Row> {
  const count = options.quick ? PARSED : 100_000;
  const texts = Array.from({ length: PARSED }, REAL.events(options.seed)).map(({ body }) => body.toString());
  for (const database of DATABASES) {
    const sluice = await startSluice('backtest', options, database);
    await sluice.apply({ sources: [REAL.source] });
    const next = REAL.events(options.seed);
    const report = { events: count, newlyBlockedCount: 0, after: { allowed: 0 } };
    await flood(sluice.url, count, () => {
      const event = next();
      if (event.wanted) report.after.allowed++;
      else if (event.allowed) report.newlyBlockedCount++;
      return event;
    });
    await sluice.logged(count);
    const until = new Date(Date.now() + 1);
    const run = async (): Promise<void> =>
      assert.deepEqual(await runBacktest(sluice, until), { report, userErrors: [] });

    const parse = () => measureHere(PARSED, 500, () => texts.forEach((text) => JSON.parse(text)));
    const [ours, floor] = await interleave(options, [() => measure(sluice.pids, count, run), parse], 3);
    yield rateRow(`Backtest over ${whole(count)} ${REAL.label}, ${database}`, ours!, 'JSON.parse alone', floor!, 0.5);

    let isMeasuring = true;
    async function keepBacktesting(): Promise<void> {
      while (isMeasuring) await run();
    }
    const measuring = latencies(sluice, next, options.quick ? 2 : 5).finally(() => (isMeasuring = false));
    const [times] = await Promise.all([measuring, keepBacktesting()]);
    yield* latencyRows(`during a backtest, ${database}`, times, 100);
    await cleanUp();
  }
}
