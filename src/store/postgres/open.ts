import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { TIMINGS, type Timings } from '../../model/timings.js';
import type { Database } from '../database.js';
import { workingAddress } from './address.js';
import { ignore, newClient, openPool, serverAt, watchForStalls } from './connections.js';
import { migrate } from './migrate.js';
import { poolReader } from './sql.js';
import { begin } from './transaction.js';

const CHANNEL = 'sluice';

// Every statement is written for an index. Left to itself, the planner would keep the table scan that suited a
// new, empty table, until statistics caught up, and would gather and sort all of an issue's rows for one page.
// It would also plan each small bulk write anew, which takes longer than the write.
const PLANNING = {
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
  jit: 'off',
  plan_cache_mode: 'force_generic_plan',
};
const READING = { default_transaction_read_only: 'on' };

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** Listens until `signal` aborts. Each new connection also calls back, for whatever was missed without one. */
async function listen(url: string, self: string, onCommit: () => void, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const client = newClient(url);
    const end = (): void => void client.end().catch(ignore);
    const ended = new Promise((resolve) => client.on('error', resolve).on('end', () => resolve(null)));
    signal.addEventListener('abort', end);
    client.on('notification', ({ payload }) => payload !== self && onCommit());
    await client
      .connect()
      .then(() => client.query(`LISTEN ${CHANNEL}`))
      .then(onCommit)
      .then(() => ended, ignore);
    signal.removeEventListener('abort', end);
    end();
    await sleep(500, null, { signal }).catch(ignore);
  }
}

/** `direct` leads past a pooler, through which no notification comes. Without any, each heartbeat brings the news. */
export async function openPostgres(given: string, timings: Timings = TIMINGS, direct?: string): Promise<Database> {
  const server = await serverAt(await workingAddress(given));
  const listenAt = direct ? await workingAddress(direct, 'DATABASE_DIRECT_URL') : !server.isPooled && server.url;
  // Its own connection, because the others may all be waiting for the lock that it is to free.
  const watching = openPool(server, timings, READING, { max: 1, allowExitOnIdle: true });
  const stalls = watchForStalls(watching.pool, timings);
  await stalls.past(migrate(server.url));
  const self = randomUUID();
  const notify = `NOTIFY ${CHANNEL}, '${self}'`;
  // A replica that freezes in a transaction is cut off, so that its locks are freed.
  const forWriting = { synchronous_commit: 'on', idle_in_transaction_session_timeout: timings.databaseStall };
  const writing = openPool(server, timings, { ...PLANNING, ...forWriting }, { max: 2, types, idleTimeoutMillis: 0 });
  const reading = openPool(server, timings, { ...PLANNING, ...READING }, { max: 6, types });
  const closing = new AbortController();

  return {
    shared: true,
    sql: poolReader(reading),
    begin: (hold) => begin(writing, stalls, notify, hold),
    listen: (onCommit) => void (listenAt && listen(listenAt, self, onCommit, closing.signal)),
    async close() {
      closing.abort();
      await Promise.all([writing, reading, watching].map(({ pool }) => pool.end()));
    },
  };
}
