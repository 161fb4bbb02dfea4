// The commit of a transaction that has run beside those of other replicas. All of it reaches the server before any of
// it is run, so what it locks is never held while a replica works, or is frozen. It takes its place in a line, which
// tells it what numbers it will have if those before it succeed. It writes its rows while they write theirs. Only then
// does it wait for its turn, and move State on. The functions are in the migration `parallel_writes`.
import type { Parallel, Parameter } from '../database.js';
import { COUNTERS, IS_STATE, STATE_COLUMNS, type StateRow } from '../tables/state.js';
import { NUMBERED } from '../write/numbers.js';
import type { PostgresWriter } from './sql.js';

export const NOW = 'floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now';
const LOCK = `SELECT pg_advisory_xact_lock('"Resource"'::regclass::oid::int, hashtext(name)), ${NOW}
  FROM unnest(?::text[]) AS name`;
const DIGEST = 'SELECT sluice_digest(?, ?, ?, false) AS digest';
const EXPECT_DIGEST = 'SELECT sluice_expect(sluice_digest(?, ?, ?, true) = ?)';
const TAKE_NUMBERS = 'SELECT sluice_take_numbers(?, ?, ?)';
const AWAIT_TURN = 'SELECT sluice_await_turn()';
/** For a commit with no numbers. Only the server can hold up those that it waits for. */
const AWAIT_STATE = `SELECT set_config('lock_timeout', '0', true)`;

const OTHERS = COUNTERS.filter((name) => !(NUMBERED as readonly string[]).includes(name));
const MOVE_STATE = `UPDATE "State" SET commits = commits + 1,
    ${[...NUMBERED, ...OTHERS].map((name) => `"${name}" = "${name}" + ?`).join(', ')},
    leases = sluice_patch(leases, ?), clock = CASE WHEN clock = ? THEN ? ELSE clock END
  WHERE ${IS_STATE} AND sluice_expect("configVersion" = ? AND clock = coalesce(?, clock)
    AND ${OTHERS.map((name) => `"${name}" = coalesce(?, "${name}")`).join(' AND ')})
  RETURNING ${STATE_COLUMNS}`;

/** `end` sends what has been queued with the `COMMIT`. */
export function parallelOn(
  sql: PostgresWriter,
  before: StateRow,
  end: (tellOthers: boolean) => Promise<void>,
): Parallel {
  const watched: Parameter[][] = [];
  return {
    lock: async (names) => Math.max(...(await sql.all<{ now: number }>(LOCK, names)).map(({ now }) => now)),
    async watch(table, column, keys) {
      sql.defers = true;
      const [row] = await sql.all<{ digest: string }>(DIGEST, table, column, keys);
      watched.push([table, column, keys, row?.digest ?? null]);
    },
    runLast: (statement, parameters) => sql.defer(statement, parameters),
    deferWrites: (defers) => void (sql.defers = defers),
    async commit({ counts, after, leaseChanges, clock, isClockNews }) {
      for (const parameters of watched) sql.queue(EXPECT_DIGEST, ...parameters);
      sql.append(sql.deferred);
      const numbers = NUMBERED.map((name) => counts[name]);
      if (numbers.some(Boolean)) {
        sql.queue(TAKE_NUMBERS, ...numbers);
        sql.append(sql.numbered);
        sql.queue(AWAIT_TURN);
      } else sql.queue(AWAIT_STATE);
      sql.wrote = true;
      const moving = sql.all<StateRow>(
        MOVE_STATE,
        ...numbers,
        ...OTHERS.map((name) => after[name] - before[name]),
        JSON.stringify(leaseChanges.map((change) => ({ ...change, path: textArray(change.path) }))),
        before.clock,
        clock,
        before.configVersion,
        isClockNews ? before.clock : null,
        ...OTHERS.map((name) => (after[name] === before[name] ? null : before[name])),
      );
      const [[row]] = await Promise.all([moving, end(true)]);
      return row as StateRow;
    },
  };
}

function textArray(items: readonly string[]): string {
  return `{${items.map((item) => JSON.stringify(item)).join()}}`;
}
