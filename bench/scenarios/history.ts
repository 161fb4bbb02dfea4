// The other work on stored events, each beside JSON.parse of the same payloads: backtests of an integration, and a replay.
import assert from 'node:assert/strict';
import { cleanUp } from '../support/cleanup.js';
import { flood } from '../support/load.js';
import { rateRow, whole, type Row } from '../support/report.js';
import { interleave, measure, measureHere } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, startSluice, type Sluice } from '../support/sluice.js';
import { REAL, SMALL, SOURCE, type Workload } from '../support/workloads.js';

const PARSED = 2000;
const BACKTEST = 'query ($input: BacktestInput!) { backtest(input: $input) { report { after { allowed } } } }';

async function allowedBy(sluice: Sluice, { filters }: Workload, steps: object[]): Promise<number> {
  const input = { integration: { name: 'draft', sources: [SOURCE], filters, steps } };
  return (await sluice.query<{ report: { after: { allowed: number } } }>(BACKTEST, { input })).report.after.allowed;
}

async function replayed(sluice: Sluice): Promise<number> {
  return (await sluice.mutate<{ allowed: number }>('replayEvents', { sourceId: SOURCE }, 'allowed')).allowed;
}

export async function* history(options: Options): AsyncGenerator<Row> {
  for (const workload of [REAL, SMALL]) {
    const count = (workload === REAL ? 15_000 : 50_000) * (options.quick ? 0.2 : 1);
    const events = Array.from({ length: count }, workload.events(options.seed));
    const texts = events.slice(0, PARSED).map(({ body }) => body.toString());
    const wanted = events.filter((event) => event.wanted).length;
    const allowed = events.filter((event) => event.allowed).length;
    // Its output is blank for one event, which shows that it ran.
    const dropped = events.find((event) => event.wanted)!.sequence;
    const template = { template: `{{ if ne .sequence ${dropped} }}sequence: {{ .sequence }}{{ end }}` };
    for (const database of DATABASES) {
      const sluice = await startSluice(`history-${workload.name}`, options, database);
      await sluice.apply({ sources: [workload.source] });
      await flood(sluice.url, count, (index) => events[index]!);
      await sluice.logged(count);
      const works = Object.entries({
        'Backtest of an integration': async () => assert.equal(await allowedBy(sluice, workload, []), wanted),
        'Backtest with a template': async () => assert.equal(await allowedBy(sluice, workload, [template]), wanted - 1),
        Replay: async () => assert.equal(await replayed(sluice), allowed),
      });
      const parse = () => measureHere(PARSED, 300, () => texts.forEach((text) => JSON.parse(text)));
      const sides = works.map(
        ([, work]) =>
          () =>
            measure(sluice.pids, count, work),
      );
      const [floor, ...results] = await interleave(options, [parse, ...sides], 3);
      for (const [index, [name]] of works.entries()) {
        const work = `${name} over ${whole(count)} ${workload.label}, ${database}`;
        yield rateRow(work, results[index]!, 'JSON.parse alone', floor!);
      }
      await cleanUp();
    }
  }
}
