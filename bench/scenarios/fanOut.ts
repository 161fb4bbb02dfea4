// 1,000 subscribers, each on a WebSocket of its own, beside Yoga's createPubSub. The next request is sent when all have
// had the last one's events. Sluice, on SQLite, also commits and decides each event.
import assert from 'node:assert/strict';
import { Connection } from '../support/load.js';
import { startPeer, type Server } from '../support/processes.js';
import { rateRow, type Row } from '../support/report.js';
import { interleave, measure, type Rates } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { startSluice, TOKEN } from '../support/sluice.js';
import { subscribe, valueIn } from '../support/subscribers.js';
import { Tally } from '../support/waiting.js';
import { batchOf, SMALL, SOURCE, type BenchEvent } from '../support/workloads.js';

const SUBSCRIBERS = 1000;
const QUERY = 'subscription { activity { cursor type event { eventType issueRef } } }';
const SHAPES = [
  { label: 'one event at a time', burst: 1, requests: 100, target: 2.5 },
  { label: 'bursts of 16', burst: 16, requests: 16, target: 10 },
];

class Audience {
  /** What the first subscriber has had. */
  readonly transcript: unknown[] = [];
  readonly #bytes = new Float64Array(SUBSCRIBERS);
  readonly #tally = new Tally();

  constructor(
    readonly server: Server,
    readonly next: () => BenchEvent,
  ) {}

  async gather(): Promise<this> {
    for (let index = 0; index < SUBSCRIBERS; index++) {
      await subscribe(this.server.url, QUERY, (message) => {
        if (index === 0) this.transcript.push(valueIn(message));
        this.#bytes[index]! += message.length;
        this.#tally.add();
      });
    }
    return this;
  }

  async round(requests: number, burst: number): Promise<Rates> {
    const connection = new Connection(this.server.url);
    const rates = await measure(this.server.pids, requests * burst, async () => {
      for (let request = 0; request < requests; request++) {
        const goal = this.#tally.count + burst * SUBSCRIBERS;
        await connection.post(batchOf(Array.from({ length: burst }, this.next)));
        await this.#tally.reach(`the subscribers of ${this.server.name}`, goal);
      }
    }).finally(() => connection.close());
    assert.equal(new Set(this.#bytes).size, 1, 'Every subscriber must get the same.');
    return rates;
  }
}

export async function* fanOut(options: Options): AsyncGenerator<Row> {
  const sluice = await startSluice('fan-out', options);
  await sluice.apply({ sources: [{ name: SOURCE, type: 'http' }] });
  const yoga = await startPeer("Yoga's createPubSub", 'yogaPubSub.ts', { TOKEN });
  const ours = await new Audience(sluice, SMALL.events(options.seed)).gather();
  const theirs = await new Audience(yoga, SMALL.events(options.seed)).gather();

  for (const { label, burst, requests, target } of SHAPES) {
    const sides = [ours, theirs].map(
      (audience) => () => audience.round(options.quick ? requests / 4 : requests, burst),
    );
    const [ourRates, theirRates] = await interleave(options, sides, 3);
    assert.deepEqual(ours.transcript, theirs.transcript);
    yield rateRow(`1,000 subscribers, ${label}`, ourRates!, yoga.name, theirRates!, target);
  }
}
