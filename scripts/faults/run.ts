// One run on one database: set up, strike under load, let things settle, read everything back, clean up.
import { setMaxListeners } from 'node:events';
import { appendFileSync, chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { datingInto } from './arrivals.js';
import { Cluster } from './cluster.js';
import { createDisk } from './disk.js';
import { planFaults, type Fault, type Stage } from './faults.js';
import { Load } from './load.js';
import { createPostgres, type Postgres } from './postgres.js';
import { Random } from './random.js';
import { allDecided, allDelivered, readActivity, readEvents } from './readBack.js';
import { startReceiver } from './receiver.js';
import type { RunRecord } from './record.js';
import { sabotage, type Sabotage } from './sabotage.js';
import { startConsumer, startSubscribers } from './subscribers.js';
import { GaveUp, until } from './waiting.js';
import { configuration, TONES } from './workload.js';

export interface RunOptions {
  database: 'sqlite' | 'postgresql';
  events: number;
  kills: number;
  seed: number;
  mount: boolean;
  sabotage?: Sabotage;
  logFile: string;
  /** Ends the run early. It still cleans up. */
  signal: AbortSignal;
}

export interface RunResult {
  record: RunRecord;
  faults: string[];
  /** Milliseconds. */
  takeovers: number[];
  storedUnanswered: number;
  diskMethod: string;
}

const APPLY = 'mutation ($yaml: String!) { applyConfig(input: { yaml: $yaml }) { userErrors { message path } } }';

/** Senders wait when deliveries are this far behind. Otherwise most would be made after the last fault. */
const LARGEST_BACKLOG = 20_000;

/** Each fault has a share of the events, and strikes when a part of that share has been acknowledged. */
async function strikeUnderLoad(stage: Stage, faults: Fault[], { events, logFile }: RunOptions): Promise<void> {
  const { load, receiver, random, signal } = stage;
  if (faults.length === 0) await load.send(events);
  const weightOf = ({ isLong }: Fault): number => (isLong ? 4 : 1);
  let [left, weightLeft] = [events, faults.reduce((sum, fault) => sum + weightOf(fault), 0)];
  for (const [index, fault] of faults.entries()) {
    const allowed = load.acknowledged * (1 - 1 / TONES);
    // For as long as they are being made.
    for (let taken; allowed - (taken = receiver.plainTaken) >= LARGEST_BACKLOG;)
      await until('deliveries to catch up', signal, () => receiver.plainTaken > taken);
    const share = Math.round((left * weightOf(fault)) / weightLeft);
    [left, weightLeft] = [left - share, weightLeft - weightOf(fault)];
    const moment = load.acknowledged + share * (0.2 + 0.6 * random.fraction());
    const strike = async (): Promise<void> => {
      await until('events to be acknowledged', signal, () => load.acknowledged >= moment, 1);
      appendFileSync(
        logFile,
        `--- ${new Date().toISOString()} fault ${index + 1} of ${faults.length}: ${fault.name}\n`,
      );
      await fault.strike(stage);
    };
    await Promise.all([load.send(share), strike()]);
  }
}

async function settle({ cluster, load, signal }: Stage, record: RunRecord): Promise<void> {
  await load.finish();
  await allDecided(cluster, signal);
  await allDelivered(cluster, signal, record);
}

async function readBack({ cluster, signal }: Stage, record: RunRecord): Promise<void> {
  [record.events, record.activity] = await Promise.all([readEvents(cluster), readActivity(cluster)]);
  const kinds = new Map(record.events.map(({ id, payload }) => [id, payload.kind]));
  for (const { name, kind, received } of record.subscribers) {
    const last = record.activity.findLast(
      ({ type, eventId }) => kind === null || (type === 'EVENT_ALLOWED' && kinds.get(eventId ?? '') === kind),
    );
    // For as long as it is still catching up.
    const reached = (): number => received.at(-1)?.cursor ?? 0;
    while (reached() < (last?.cursor ?? 0)) {
      const before = reached();
      await until(`the ${name} subscriber`, signal, () => reached() > before);
    }
  }
}

export async function run(options: RunOptions): Promise<RunResult> {
  const { logFile } = options;
  const ending = new AbortController();
  const signal = AbortSignal.any([options.signal, ending.signal]);
  setMaxListeners(0, signal);
  const random = new Random(options.seed);
  const record: RunRecord = {
    sent: [],
    ruleChanges: [],
    arrivals: [],
    releases: [],
    subscribers: [],
    events: [],
    activity: [],
    freezes: [],
    mishaps: [],
  };
  const onMishap = (what: string): void => void record.mishaps.push(what);
  // A wait that runs out is a finding, and the checks then show what was left undone.
  const noteGivingUp = (error: unknown): void => {
    if (!(error instanceof GaveUp)) throw error;
    onMishap(error.message);
  };

  const folder = mkdtempSync(join(tmpdir(), 'sluice-faults-'));
  const cleanUps: (() => unknown)[] = [() => rmSync(folder, { recursive: true, force: true })];
  try {
    // PostgreSQL may run as another user.
    chmodSync(folder, 0o755);
    const disk = createDisk(join(folder, 'disk'), 300 + Math.ceil(options.events / 250), options.mount);
    cleanUps.push(() => disk.remove());
    let postgres: Postgres | undefined;
    if (options.database === 'postgresql') {
      postgres = await createPostgres(join(folder, 'disk/postgresql'), logFile, signal);
      cleanUps.push(() => postgres?.stop('immediate'));
      await postgres.start();
    }
    const noteArrival = datingInto(record.arrivals, signal);
    const receiver = await startReceiver(random.fork('receiver'), noteArrival);
    cleanUps.push(receiver.close);
    const dataDir = join(folder, postgres ? 'data' : 'disk/data');
    const size = postgres ? 3 : 1;
    const cluster = new Cluster({
      size,
      dataDir,
      databaseUrl: postgres?.url,
      logFile,
      random: random.fork('balancer'),
      signal,
      onMishap,
    });
    cleanUps.push(() => cluster.end('SIGKILL'));
    await cluster.replenish();

    const { userErrors } = await cluster.graphql(APPLY, { yaml: JSON.stringify(configuration(receiver.url)) });
    if (userErrors.length > 0) throw new Error(`The configuration was refused: ${JSON.stringify(userErrors)}`);
    record.subscribers = startSubscribers(cluster, random.fork('subscribers'), signal);
    for (const name of ['pulled', 'reviewer']) startConsumer(name, cluster, noteArrival, random.fork(name), signal);
    const load = new Load(cluster, record, random.fork('load'), signal, options.events);
    const takeovers: number[] = [];
    const awaitTakeover = async (since: number): Promise<void> => {
      await load.probe();
      await allDecided(cluster, signal);
      takeovers.push(Date.now() - since);
    };
    const stage = {
      cluster,
      postgres,
      disk,
      receiver,
      load,
      random: random.fork('stage'),
      signal,
      freezes: record.freezes,
      onMishap,
      awaitTakeover,
    };
    const faults = planFaults(random.fork('plan'), options.kills, postgres !== undefined);

    await strikeUnderLoad(stage, faults, options)
      .then(() => settle(stage, record))
      .catch(noteGivingUp);
    if (options.sabotage) {
      await cluster.end('SIGTERM');
      await sabotage(options.sabotage, dataDir, postgres);
      await cluster.replenish();
      await settle(stage, record).catch(noteGivingUp);
    }
    await readBack(stage, record).catch(noteGivingUp);
    const { storedUnanswered } = load;
    return { record, faults: faults.map(({ name }) => name), takeovers, storedUnanswered, diskMethod: disk.method };
  } finally {
    ending.abort();
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
