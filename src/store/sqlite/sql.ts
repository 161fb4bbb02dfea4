import type Sqlite from 'better-sqlite3';
import {
  columnsOf,
  insertStatement,
  memoize,
  updateStatement,
  type Bulk,
  type Parameter,
  type Value,
  type Writer,
} from '../database.js';
import { compressed, expanded, isCompressed, type StoredValue } from './compression.js';

/** Rows in one insert. A statement opens the table and each index once, which costs about as much as a row. */
const INSERT_SIZES = [32, 8, 1];

type Read = (row: never) => StoredValue;

function readersOf(bulk: Bulk<never>): Map<string, Read> {
  return new Map(
    columnsOf(bulk).map(({ name, read }) => [
      name,
      isCompressed(bulk.table, name) ? (row: never): StoredValue => compressed(read(row)) : read,
    ]),
  );
}

function bindable(parameter: Parameter): Value {
  return typeof parameter === 'object' && parameter !== null ? JSON.stringify(parameter) : parameter;
}

export class SqliteSql implements Writer {
  wrote = false;
  readonly #connection: Sqlite.Database;
  readonly #statement: (text: string) => Sqlite.Statement<StoredValue[]>;

  constructor(connection: Sqlite.Database) {
    this.#connection = connection;
    // SQLite prepares a statement anew whenever a parameter that is its whole limit is bound.
    this.#statement = memoize((text) =>
      connection.prepare(
        text.replaceAll('(?*)', '(SELECT value FROM json_each(?))').replaceAll('LIMIT ?', 'LIMIT ? + 0'),
      ),
    );
  }

  // The driver builds an object a third more slowly than a loop here does from its array.
  readonly #queries = memoize((text: string) => {
    const statement = this.#statement(text).raw();
    return { statement, names: statement.columns().map(({ name }) => name) };
  });

  readonly #inserts = memoize((bulk: Bulk<never>) => {
    const readers = [...readersOf(bulk).values()];
    const row = `(${readers.map(() => '?').join(', ')})`;
    const statements = INSERT_SIZES.map((size) => {
      const text = insertStatement(bulk, `VALUES ${Array.from({ length: size }, () => row).join(', ')}`);
      // Any failure ends the transaction, so SQLite need not copy pages to be able to undo this statement alone.
      return { size, text: text.replace('INSERT', 'INSERT OR FAIL') };
    });
    return { readers, statements };
  });

  readonly #updates = memoize((bulk: Bulk<never>) => {
    const byName = readersOf(bulk);
    const readers: Read[] = [];
    const text = updateStatement(bulk, (name) => {
      readers.push(byName.get(name)!);
      return '?';
    });
    return { readers, statements: [{ size: 1, text }] };
  });

  async all<Row>(text: string, ...parameters: Parameter[]): Promise<Row[]> {
    const { statement, names } = this.#queries(text);
    return (statement.all(...parameters.map(bindable)) as StoredValue[][]).map((values) => {
      const row: Record<string, unknown> = {};
      for (let index = 0; index < names.length; index++) row[names[index]!] = expanded(values[index]!);
      return row as Row;
    });
  }

  async run(statement: string, ...parameters: Parameter[]): Promise<number> {
    const { changes } = this.#change(statement, parameters.map(bindable));
    this.wrote ||= changes > 0;
    return changes;
  }

  async insert<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void> {
    this.#write(this.#inserts(bulk), rows);
  }

  async update<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void> {
    this.#write(this.#updates(bulk), rows);
  }

  /** Some failures roll the transaction back, and a statement that was asked for with the failed one would commit by itself. */
  #change(statement: string, values: StoredValue[]): Sqlite.RunResult {
    if (!this.#connection.inTransaction) throw new Error('The transaction has ended.');
    return this.#statement(statement).run(...values);
  }

  #write(plan: { readers: Read[]; statements: { size: number; text: string }[] }, rows: readonly unknown[]): void {
    let next = 0;
    for (const { size, text } of plan.statements) {
      while (next + size <= rows.length) {
        const values: StoredValue[] = [];
        for (const end = next + size; next < end; next++) {
          for (const read of plan.readers) values.push(read(rows[next] as never));
        }
        this.#change(text, values);
      }
    }
    this.wrote ||= rows.length > 0;
  }
}
