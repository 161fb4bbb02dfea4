import pg from 'pg';
import {
  columnsOf,
  insertStatement,
  memoize,
  quoted,
  updateStatement,
  type Bulk,
  type Column,
  type Parameter,
  type Value,
  type Writer,
} from './database.js';

const ARRAY_TYPES = { int: 'bigint[]', float: 'float8[]', text: 'text[]' };

let statements = 0;
const prepared = memoize((statement: string) => {
  let count = 0;
  const text = statement
    .replaceAll('NOT IN (?*)', '<> ALL (?)')
    .replaceAll('IN (?*)', '= ANY (?)')
    .replaceAll('?', () => `$${++count}`);
  return { name: `sluice_${++statements}`, text };
});

/** A bulk write sends one array per column, so that one prepared statement serves any number of rows. */
function unnest(columns: Column<never>[]): string {
  const arrays = columns.map(({ type }) => `?::${ARRAY_TYPES[type]}`);
  return `unnest(${arrays.join(', ')}) AS new (${quoted(columns.map(({ name }) => name))})`;
}

const inserts = memoize((bulk: Bulk<never>) => {
  const columns = columnsOf(bulk);
  return { columns, text: insertStatement(bulk, `SELECT * FROM ${unnest(columns)}`) };
});

const updates = memoize((bulk: Bulk<never>) => {
  const columns = columnsOf(bulk);
  return { columns, text: updateStatement(bulk, (name) => `new."${name}"`, `FROM ${unnest(columns)}`) };
});

/** PostgreSQL's binary form of `text[]`. The text form would escape every quote in every payload, and undo it again. */
function textArray(values: Value[]): Buffer {
  let size = 20;
  for (const value of values) size += 4 + (value === null ? 0 : Buffer.byteLength(String(value)));
  const buffer = Buffer.allocUnsafe(size);
  let offset = 0;
  // Dimensions, whether there are nulls, the element type, the length and the first index.
  for (const field of [1, 1, pg.types.builtins.TEXT, values.length, 1]) offset = buffer.writeInt32BE(field, offset);
  for (const value of values) {
    const length = value === null ? -1 : buffer.write(String(value), offset + 4);
    offset = buffer.writeInt32BE(length, offset) + Math.max(length, 0);
  }
  return buffer;
}

export class PostgresSql implements Writer {
  wrote = false;
  readonly #connection: pg.Pool | pg.PoolClient;

  constructor(connection: pg.Pool | pg.PoolClient) {
    this.#connection = connection;
  }

  async all<Row>(statement: string, ...parameters: Parameter[]): Promise<Row[]> {
    return (await this.#query(statement, parameters)).rows as Row[];
  }

  async run(statement: string, ...parameters: Parameter[]): Promise<number> {
    const changes = (await this.#query(statement, parameters)).rowCount ?? 0;
    this.wrote ||= changes > 0;
    return changes;
  }

  insert<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void> {
    return this.#bulk(inserts(bulk), rows);
  }

  update<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void> {
    return this.#bulk(updates(bulk), rows);
  }

  async #bulk({ text, columns }: { text: string; columns: Column<never>[] }, rows: readonly unknown[]): Promise<void> {
    if (rows.length === 0) return;
    const arrays = columns.map(({ type, read }) => {
      const values = rows.map((row) => read(row as never));
      return type === 'text' ? textArray(values) : JSON.stringify(values).replace('[', '{').replace(']', '}');
    });
    await this.#query(text, arrays);
    this.wrote = true;
  }

  #query(statement: string, values: unknown[]): Promise<pg.QueryResult> {
    const { name, text } = prepared(statement);
    return this.#connection.query({ name, text, values });
  }
}
