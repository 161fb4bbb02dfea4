// What the two databases have in common. The rest of store/ writes each statement once, against these.
import type { StateChange, StateRow } from './tables/state.js';

export type Value = string | number | null;
export type Parameter = Value | readonly string[] | readonly number[];

/** Statements mark a parameter with `?`, and a list parameter with `IN (?*)`. They are prepared once and kept. */
export interface Reader {
  all<Row>(statement: string, ...parameters: Parameter[]): Promise<Row[]>;
}

/**
 * Marks a statement that PostgreSQL is to plan anew for its values. A plan for all values suits the busiest source or
 * integration, and reads past its rows to find a quiet one's. Made for a small table, it also ignores an index's later
 * columns where they are given as lists.
 */
export const REPLANNED = '/* replanned */';

export type ColumnType = 'int' | 'float' | 'text';

/** A bulk write. Define each as a constant: the prepared statement is kept with the object. */
export interface Bulk<Row> {
  table: string;
  /** Each column's type, and how to get its value where that is not the row's property of the same name. */
  columns: Record<string, ColumnType | readonly [ColumnType, (row: Row) => Value]>;
  /** `insert`: the columns on which a conflict replaces the stored row. `update`: those that find the row. */
  key?: readonly string[];
  /** The columns that such a conflict leaves as they are. */
  kept?: readonly string[];
}

export interface Writer extends Reader {
  /** Returns the number of rows changed. */
  run(statement: string, ...parameters: Parameter[]): Promise<number>;
  /** Later statements see a bulk write, but its failure may surface only at one of them, or at the commit. */
  insert<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void>;
  update<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void>;
}

/**
 * What a transaction locks from its start. `everything` is for the only writer. Beside other replicas it is one lock,
 * held `shared` or `exclusive`, or `nothing`.
 */
export type Hold = 'nothing' | 'shared' | 'exclusive' | 'everything';

/** What a transaction needs when others run beside it. `Tx` describes the first three. */
export interface Parallel {
  /** Returns the time at which it had them all. */
  lock(names: readonly string[]): Promise<number>;
  watch(table: string, column: string, keys: readonly string[]): Promise<void>;
  runLast(statement: string, parameters: Parameter[]): void;
  /** Whether bulk writes are from now on to wait for the commit, and so lock no row before it. */
  deferWrites(defers: boolean): void;
  /** Numbers the rows and commits. Returns the state as this commit left it. */
  commit(change: StateChange): Promise<StateRow>;
}

export interface Transaction {
  sql: Writer;
  /** A new database has none yet. */
  stateRow: StateRow | undefined;
  /** Null when it holds everything. */
  parallel: Parallel | null;
  /** The database's clock, so that replicas agree. */
  now: number;
  /** Whether any statement has changed a row. */
  wrote(): boolean;
  /** Returns once the changes are on disk. */
  commit(tellOthers: boolean): Promise<void>;
  /** Whether an error from `commit` is that of a write that had waited for it. Nothing was stored then. */
  isRefusal(error: unknown): boolean;
  /** After any error. Never rejects. */
  rollback(): Promise<void>;
}

export interface Database {
  /** Whether other processes may be using it too. */
  shared: boolean;
  /** Read-only, and sees committed rows only. */
  sql: Reader;
  /** The caller runs one write at a time or, if it is shared, two. */
  begin(hold: Hold): Promise<Transaction>;
  /** Calls back when another process may have committed. */
  listen(onCommit: () => void): void;
  close(): Promise<void>;
}

/** A transaction that holds everything, for the work that comes before there is a write queue. */
export async function writeAlone(database: Database, work: (sql: Writer) => Promise<unknown>): Promise<void> {
  const transaction = await database.begin('everything');
  try {
    await work(transaction.sql);
    await transaction.commit(true);
  } catch (error) {
    await transaction.rollback();
    throw error;
  }
}

export interface Column<Row> {
  name: string;
  type: ColumnType;
  read: (row: Row) => Value;
}

export function columnsOf<Row>(bulk: Bulk<Row>): Column<Row>[] {
  return Object.entries(bulk.columns).map(([name, column]) =>
    typeof column === 'string'
      ? { name, type: column, read: (row) => (row as Record<string, Value>)[name] ?? null }
      : { name, type: column[0], read: column[1] },
  );
}

export function quoted(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(', ');
}

export function insertStatement<Row>({ table, columns, key, kept = [] }: Bulk<Row>, values: string): string {
  const names = Object.keys(columns);
  const insert = `INSERT INTO "${table}" (${quoted(names)}) ${values}`;
  if (!key) return insert;
  const changes = names
    .filter((name) => ![...key, ...kept].includes(name))
    .map((name) => `"${name}" = excluded."${name}"`);
  return `${insert} ON CONFLICT (${quoted(key)}) DO UPDATE SET ${changes.join(', ')}`;
}

/** `valueOf` names the new value of a column, which is asked for in the order of the statement's text. */
export function updateStatement<Row>(bulk: Bulk<Row>, valueOf: (name: string) => string, from = ''): string {
  const { table, columns, key = [] } = bulk;
  const changed = Object.keys(columns).filter((name) => !key.includes(name));
  const changes = changed.map((name) => `"${name}" = ${valueOf(name)}`);
  const matches = key.map((name) => `"${table}"."${name}" = ${valueOf(name)}`);
  return `UPDATE "${table}" SET ${changes.join(', ')} ${from} WHERE ${matches.join(' AND ')}`;
}

/** Keeps what `make` returns for each key. Keys are constants in the source, so the map stays small. */
export function memoize<Key, Made>(make: (key: Key) => Made): (key: Key) => Made {
  const made = new Map<Key, Made>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined) made.set(key, (value = make(key)));
    return value;
  };
}
