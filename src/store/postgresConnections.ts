// Connections to PostgreSQL, and what keeps a dead one or a frozen replica from holding up the rest.
import type { Socket } from 'node:net';
import pg from 'pg';

/** A connection in use that has been silent this long is taken for dead. The server gives up on a statement sooner. */
const SILENCE = 20_000;
const STATEMENT_TIMEOUT = "SET statement_timeout = '15s'";

/** How long a replica may hold a lock that others need while the server waits for it. */
const STALL = "'4s'";
export const END_IDLE_TRANSACTIONS = `SET idle_in_transaction_session_timeout = ${STALL}`;
// No server timeout covers a client that stops halfway through sending a statement, or through reading its result.
const END_STALLED = `
  SELECT pg_terminate_backend(holder.pid) FROM pg_stat_activity AS holder
  WHERE holder.datname = current_database() AND holder.application_name = current_setting('application_name')
    AND holder.wait_event_type = 'Client' AND holder.state_change < now() - interval ${STALL}
    AND EXISTS (
      SELECT FROM pg_stat_activity AS waiter
      WHERE waiter.wait_event_type = 'Lock' AND holder.pid = ANY (pg_blocking_pids(waiter.pid)))`;
const LOOK_FOR_STALLED_EVERY = 1500;

/** A lost connection also fails the statement that uses it next, which is where it is handled. */
export function ignore(): void {}

function connection(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: 'sluice',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

export function newClient(url: string): pg.Client {
  return new pg.Client(connection(url)).on('error', ignore);
}

function socketOf(client: pg.ClientBase): Socket {
  return (client as pg.Client).connection.stream as Socket;
}

export function openPool(url: string, settings: string, options: pg.PoolConfig): pg.Pool {
  const onConnect = async (client: pg.ClientBase): Promise<void> => {
    // pg's own query_timeout leaves the connection open, and Prisma would go on handing that one out.
    const socket = socketOf(client);
    socket.setTimeout(SILENCE).on('timeout', () => socket.destroy(new Error('The database stopped answering.')));
    await client.on('error', ignore).query(`${STATEMENT_TIMEOUT}; ${settings}`);
  };
  // oxlint-disable-next-line typescript/no-misused-promises -- pg awaits this hook, although its type says void.
  return new pg.Pool({ ...connection(url), ...options, onConnect })
    .on('error', ignore)
    .on('acquire', (client) => socketOf(client).setTimeout(SILENCE))
    .on('release', (_error, client) => socketOf(client).setTimeout(0));
}

/** Awaits work that needs a lock, and meanwhile disconnects any replica that has stalled while holding one. */
export async function pastStalledReplicas<Result>(pool: pg.Pool, work: Promise<Result>): Promise<Result> {
  const looking = setInterval(() => void pool.query(END_STALLED).catch(ignore), LOOK_FOR_STALLED_EVERY);
  try {
    return await work;
  } finally {
    clearInterval(looking);
  }
}
