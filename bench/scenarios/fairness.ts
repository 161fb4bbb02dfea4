// A quiet source's time from request to delivery: alone, and while another source is sent batches as fast as they are
// answered, half of whose events go to an integration of its own.
import assert from 'node:assert/strict';
import { cleanUp } from '../support/cleanup.js';
import { onSchedule } from '../support/latency.js';
import { Connection } from '../support/load.js';
import { Receiver } from '../support/receiver.js';
import { figureRow, timeRow, type Row } from '../support/report.js';
import { percentile } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { startSluice, type Sluice } from '../support/sluice.js';
import { Tally } from '../support/waiting.js';
import { batchOf, SMALL, type BenchEvent } from '../support/workloads.js';

const QUIET = 'quiet';
const QUIET_RATE = 100;
/** It ends by itself, so that a server which starves the quiet source still gets a figure. */
const FLOOD = { connections: 64, eventsEach: 500, longest: 30_000 };

/** The first second only warms up. */
async function p99(pool: Connection[], receiver: Receiver, next: () => BenchEvent, seconds: number): Promise<number> {
  const count = QUIET_RATE * (seconds + 1);
  const dueTimes = new Map<number, number>();
  const times: number[] = [];
  const tally = new Tally();
  receiver.onEvent = (sequence) => {
    times.push(performance.now() - dueTimes.get(sequence)!);
    tally.add();
  };
  await onSchedule(pool, count, QUIET_RATE, next, dueTimes);
  await tally.reach("the quiet source's deliveries", count);
  assert.ok(
    pool.every(({ refusals }) => refusals === 0),
    'The quiet source must get no 429.',
  );
  return percentile(times.slice(QUIET_RATE), 0.99);
}

/** Resolves with what `work` gives, and the events a second that the flood got in meanwhile. */
async function duringFlood<T>({ url }: Sluice, seed: number, work: () => Promise<T>): Promise<[T, number]> {
  const batch = batchOf(Array.from({ length: FLOOD.eventsEach }, SMALL.events(seed))).body.toString();
  const start = performance.now();
  let [requests, accepted, isOver] = [0, 0, false];
  const senders = Array.from({ length: FLOOD.connections }, async () => {
    const connection = new Connection(url);
    while (!isOver && performance.now() - start < FLOOD.longest) {
      const body = Buffer.from(batch.replaceAll('message-', `m${++requests}-`));
      assert.equal(await connection.post({ body, headers: '' }), FLOOD.eventsEach);
      accepted += FLOOD.eventsEach;
    }
    connection.close();
  });
  const [result] = await Promise.all([work().finally(() => (isOver = true)), ...senders]);
  return [result, (1000 * accepted) / (performance.now() - start)];
}

export async function* fairness(options: Options): AsyncGenerator<Row> {
  const seconds = options.quick ? 3 : 15;
  for (const database of options.databases) {
    const sluice = await startSluice('fairness', options, database);
    await (await new Receiver().start()).connect(sluice, SMALL);
    const receiver = await new Receiver().start();
    await sluice.apply({
      sources: [{ name: QUIET, type: 'http' }],
      integrations: [{ name: QUIET, sources: [QUIET], destination: { type: 'webhook', url: receiver.url } }],
    });
    const next = SMALL.events(options.seed);
    const connect = () => Array.from({ length: 32 }, () => new Connection(sluice.url, QUIET));
    const alone = await p99(connect(), receiver, next, seconds);
    // Before the flood's own, since Node accepts one connection for each turn of its event loop.
    const pool = connect();
    const [flooded, rate] = await duringFlood(sluice, options.seed, () => p99(pool, receiver, next, seconds));
    const work = `A quiet source's p99 from request to delivery while another floods, ${database}`;
    yield timeRow(work, flooded, 'Alone', alone, 3, 100);
    yield figureRow(`The flood's own rate meanwhile, ${database}`, rate, 'events a second');
    await cleanUp();
  }
}
