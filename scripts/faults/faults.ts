// The faults, and the seeded order in which they strike.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from './cluster.js';
import type { Disk } from './disk.js';
import { freeze } from './freeze.js';
import type { Load } from './load.js';
import type { Postgres } from './postgres.js';
import type { Random } from './random.js';
import type { Receiver } from './receiver.js';
import type { RunRecord } from './record.js';
import { until } from './waiting.js';

export interface Stage {
  cluster: Cluster;
  postgres: Postgres | undefined;
  disk: Disk;
  receiver: Receiver;
  load: Load;
  random: Random;
  signal: AbortSignal;
  freezes: RunRecord['freezes'];
  onMishap: (what: string) => void;
  /** Waits until every source is decided again, and notes how long that took from `since`. */
  awaitTakeover(since: number): Promise<void>;
}

export interface Fault {
  name: string;
  /** It waits for leases to expire, so more events are sent during it. */
  isLong?: boolean;
  strike(stage: Stage): Promise<void>;
}

/** Kills come in runs of up to this many, so that a replica also dies while it is taking over from another. */
const LONGEST_RUN = 7;
/** Each of the other faults strikes once for this many kills. */
const KILLS_PER_ROUND = 33;

function kill(endsRun: boolean): Fault {
  return {
    name: 'kill -9',
    isLong: endsRun,
    async strike(stage) {
      const killedAt = Date.now();
      await stage.random.pick(stage.cluster.serving).child.end('SIGKILL');
      await Promise.all([stage.cluster.replenish(), endsRun && stage.awaitTakeover(killedAt)]);
    },
  };
}

const terminate: Fault = {
  name: 'SIGTERM',
  async strike({ cluster, random, onMishap }) {
    const { child } = random.pick(cluster.serving);
    const code = await child.end('SIGTERM');
    if (code !== 0) onMishap(`SIGTERM did not end a server cleanly (${code}): ${child.output}`);
    await cluster.replenish();
  },
};

const fullDisk: Fault = {
  name: 'full disk',
  async strike({ disk, postgres, cluster, load, signal }) {
    const writers = postgres ?? { pids: () => cluster.serving.map(({ child }) => child.pid) };
    const refusedBefore = load.refused;
    const hasBitten = (): boolean => load.refused > refusedBefore;
    await disk.fill(writers);
    // A database has room left inside its files, which has to be used up first.
    const pushing = until(
      'the full disk to refuse a write',
      signal,
      () => hasBitten() || load.probe().then(hasBitten),
      0,
    );
    await Promise.race([pushing, until('the full disk to refuse a write', signal, hasBitten)]);
    await sleep(2000);
    await disk.free(writers);
    await postgres?.start();
    await pushing;
  },
};

function outage(answer: 'hang' | 'fail'): Fault {
  return {
    name: `receivers ${answer}`,
    async strike({ receiver }) {
      receiver.outage = answer;
      await sleep(2500);
      receiver.outage = null;
    },
  };
}

function restartPostgres(mode: 'fast' | 'immediate'): Fault {
  return {
    name: `PostgreSQL restart (${mode})`,
    async strike({ postgres, random }) {
      await postgres?.stop(mode);
      await sleep(random.between(0, 2000));
      await postgres?.start();
    },
  };
}

export function planFaults(random: Random, kills: number, hasPostgres: boolean): Fault[] {
  const others = [freeze, terminate, fullDisk, outage('hang'), outage('fail')];
  if (hasPostgres) others.push(restartPostgres('fast'), restartPostgres('immediate'));
  const groups: Fault[][] = [];
  for (let round = 0; round < Math.ceil((kills - 1) / KILLS_PER_ROUND); round++)
    groups.push(...others.map((fault) => [fault]));
  for (let left = kills; left > 0;) {
    const length = Math.min(left, random.between(2, LONGEST_RUN));
    groups.push(Array.from({ length }, (_, index) => kill(index === length - 1)));
    left -= length;
  }
  return random.shuffled(groups).flat();
}
