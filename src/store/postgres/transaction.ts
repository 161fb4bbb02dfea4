import pg from 'pg';
import type { Hold, Transaction } from '../database.js';
import { IS_STATE, STATE_COLUMNS, type StateRow } from '../tables/state.js';
import type { Connections, StallWatch } from './connections.js';
import { NOW, parallelOn } from './parallel.js';
import { PostgresWriter } from './sql.js';

const WORK_LOCK = `'"State"'::regclass::oid::int, 0`;
const READ_STATE = `SELECT ${STATE_COLUMNS}, ${NOW} FROM "State" WHERE ${IS_STATE}`;
/** The lock comes before the row's, which is the order in which other transactions take them. */
const LOCK_STATE = `SELECT ${STATE_COLUMNS}, pg_advisory_xact_lock(${WORK_LOCK}), ${NOW} FROM "State" WHERE ${IS_STATE} FOR UPDATE`;
/** Other locks are taken in no one order, and others may wait behind this transaction, so it soon gives up on those. */
const IMPATIENT = `set_config('lock_timeout', '100', true) FROM "State" WHERE ${IS_STATE}`;
/** Naming the table makes each wait for a migration, before it grows impatient. */
const TAKE: Record<Exclude<Hold, 'everything'>, string> = {
  nothing: `SELECT ${IMPATIENT}`,
  shared: `SELECT pg_advisory_xact_lock_shared(${WORK_LOCK}), ${IMPATIENT}`,
  exclusive: `SELECT pg_advisory_xact_lock(${WORK_LOCK}), ${IMPATIENT}`,
};
/** The classes of SQLSTATE that are about the connection or the server, and can come while a commit is under way. */
const NOT_THE_STATEMENT = /^(08|53|57|58|XX)/;

function isRefusal(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !NOT_THE_STATEMENT.test(error.code ?? 'XX');
}

export async function begin(
  writing: Connections,
  stalls: StallWatch,
  notify: string,
  hold: Hold,
): Promise<Transaction> {
  const client = await writing.pool.connect();
  const isAlone = hold === 'everything';
  const sql = new PostgresWriter(client, { isPooled: writing.isPooled, isParallel: !isAlone });
  const commit = async (tellOthers: boolean): Promise<void> => {
    if (tellOthers && sql.wrote) sql.queue(notify);
    sql.queue('COMMIT');
    await (isAlone ? sql.send() : stalls.past(sql.sendWhole()));
    client.release();
  };
  const rollback = (): Promise<void> => {
    if (!isAlone) stalls.look();
    sql.discard();
    return client.query('ROLLBACK').then(
      () => client.release(),
      () => client.release(true),
    );
  };
  try {
    sql.queue('BEGIN');
    if (writing.isPooled) sql.queue(writing.localSettings);
    if (!isAlone) sql.queue(TAKE[hold]);
    const [row] = await stalls.past(sql.all<StateRow & { now: number }>(isAlone ? LOCK_STATE : READ_STATE));
    const parallel = isAlone || !row ? null : parallelOn(sql, row, commit);
    const now = row?.now ?? Date.now();
    return { sql, stateRow: row, now, parallel, wrote: () => sql.wrote, commit, isRefusal, rollback };
  } catch (error) {
    await rollback();
    throw error;
  }
}
