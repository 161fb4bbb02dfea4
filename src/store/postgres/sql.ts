import type pg from 'pg';
import {
  columnsOf,
  insertStatement,
  memoize,
  quoted,
  REPLANNED,
  updateStatement,
  type Bulk,
  type Column,
  type Parameter,
  type Reader,
  type Writer,
} from '../database.js';
import { PROVISIONAL_BELOW, RANGE_BITS } from '../write/numbers.js';
import { checkRange, ELEMENTS, roomFor, type ArrayParameter } from './arrays.js';
import { runBatch, type Statement } from './batch.js';
import type { Connections } from './connections.js';

/** The room for bulk writes that wait for the next round trip. */
const WAITING_SIZE = 8 * 1024 * 1024;

let statements = 0;
export const prepared = memoize((statement: string) => {
  let count = 0;
  const text = statement
    .replaceAll('NOT IN (?*)', '<> ALL (?)')
    .replaceAll('IN (?*)', '= ANY (?)')
    .replaceAll('?', () => `$${++count}`);
  return { name: `sluice_${++statements}`, text };
});

function encoded(parameter: Parameter): Statement['values'][number] {
  if (parameter === null) return null;
  if (typeof parameter !== 'object') return String(parameter);
  // A list of numbers goes as text, because the server decides how wide they are.
  return typeof parameter[0] === 'string' ? { type: 'text', values: parameter } : `{${parameter.join()}}`;
}

function statementOf(statement: string, values: Statement['values']): Statement {
  const { name, text } = prepared(statement);
  return { name, text, values };
}

const planning = (mode: string): Statement => statementOf(`SELECT set_config('plan_cache_mode', '${mode}', true)`, []);
const [PLAN_ANEW, KEEP_PLANS] = [planning('force_custom_plan'), planning('force_generic_plan')];

/** A bulk write sends one array per column, so that one prepared statement serves any number of rows. */
function rowsOf(columns: Column<never>[]): string {
  // In the select list, `unnest` hands over a row at a time. After FROM it would first copy them all.
  return `SELECT ${columns.map(({ type }) => `unnest(?::${ELEMENTS[type].name}[])`).join(', ')}`;
}

const NUMBERS = `(SELECT current_setting('sluice.numbers')::bigint[])`;

/** The same rows, with each provisional number made real (store/write/numbers.ts). */
function numberedRowsOf(columns: Column<never>[]): string {
  const values = columns.map(({ name, type }) =>
    type === 'int'
      ? `CASE WHEN "${name}" >= ${PROVISIONAL_BELOW} THEN "${name}"
         ELSE ${NUMBERS}[-("${name}" >> ${RANGE_BITS})] + ("${name}" & ${2 ** RANGE_BITS - 1}) END`
      : `"${name}"`,
  );
  return `SELECT ${values.join(', ')} FROM (${rowsOf(columns)}) AS given (${namesOf(columns)})`;
}

function namesOf(columns: Column<never>[]): string {
  return quoted(columns.map(({ name }) => name));
}

interface BulkStatement {
  columns: Column<never>[];
  plain: string;
  numbered: string;
}

function bulkStatements(
  textOf: (bulk: Bulk<never>, rows: string, names: string) => string,
): (bulk: Bulk<never>) => BulkStatement {
  return memoize((bulk) => {
    const columns = columnsOf(bulk);
    const names = namesOf(columns);
    return {
      columns,
      plain: textOf(bulk, rowsOf(columns), names),
      numbered: textOf(bulk, numberedRowsOf(columns), names),
    };
  });
}

const inserts = bulkStatements(insertStatement);
const updates = bulkStatements((bulk, rows, names) =>
  updateStatement(bulk, (name) => `new."${name}"`, `FROM (${rows}) AS new (${names})`),
);

function hasProvisional({ type, values }: ArrayParameter): boolean {
  return type === 'int' && values.some((value) => Number(value) < PROVISIONAL_BELOW);
}

export function poolReader({ pool, isPooled, localSettings }: Connections): Reader {
  return {
    async all<Row>(statement: string, ...values: Parameter[]): Promise<Row[]> {
      const settings = isPooled ? [statementOf(localSettings, [])] : [];
      if (statement.includes(REPLANNED)) settings.push(PLAN_ANEW);
      if (settings.length === 0) return (await pool.query({ ...prepared(statement), values })).rows as Row[];
      // One batch is one transaction, for which the settings hold.
      const batch = [...settings, statementOf(statement, values.map(encoded))];
      const client = await pool.connect();
      const results = await runBatch(client, batch, { isPooled }).catch((error: unknown) => {
        client.release(true);
        throw error;
      });
      client.release();
      return results.at(-1)?.rows as Row[];
    },
  };
}

/**
 * Writes in a transaction. A bulk write waits, and travels with the next statement whose answer is needed, so that is
 * also where it fails. After one failure, every later statement fails too.
 */
export class PostgresWriter implements Writer {
  wrote = false;
  /** Whether bulk writes go to `deferred`. */
  defers = false;
  /** Writes that only the commit sends: first these, and then those with provisional numbers. */
  readonly deferred: Statement[] = [];
  readonly numbered: Statement[] = [];
  readonly #client: pg.ClientBase;
  readonly #isPooled: boolean;
  readonly #isParallel: boolean;
  #waiting: Statement[] = [];
  #waitingSize = 0;
  #isWhole = false;
  #last: Promise<unknown> = Promise.resolve();
  #next: Promise<pg.QueryResult[]> | null = null;

  constructor(client: pg.ClientBase, { isPooled = false, isParallel = false } = {}) {
    this.#client = client;
    this.#isPooled = isPooled;
    this.#isParallel = isParallel;
  }

  async all<Row>(statement: string, ...parameters: Parameter[]): Promise<Row[]> {
    return (await this.#ask(statement, parameters)).rows as Row[];
  }

  async run(statement: string, ...parameters: Parameter[]): Promise<number> {
    const changes = (await this.#ask(statement, parameters)).rowCount ?? 0;
    this.wrote ||= changes > 0;
    return changes;
  }

  insert<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void> {
    return this.#bulk(inserts(bulk), rows);
  }

  update<Row>(bulk: Bulk<Row>, rows: readonly Row[]): Promise<void> {
    return this.#bulk(updates(bulk), rows);
  }

  /** Adds a statement to those that wait. */
  queue(statement: string, ...parameters: Parameter[]): void {
    this.#waiting.push(statementOf(statement, parameters.map(encoded)));
  }

  defer(statement: string, parameters: Parameter[]): void {
    this.wrote = true;
    this.deferred.push(statementOf(statement, parameters.map(encoded)));
  }

  append(statements: readonly Statement[]): void {
    this.#waiting.push(...statements);
  }

  /** Sends all that waits, with whatever else is asked before the next `await`. */
  send(): Promise<pg.QueryResult[]> {
    return (this.#last = this.#next ??=
      this.#last.then(() => {
        this.#next = null;
        this.#waitingSize = 0;
        return runBatch(this.#client, this.#waiting.splice(0), { isPooled: this.#isPooled, isWhole: this.#isWhole });
      }));
  }

  /** For the last statements of a transaction, of which none is to run before all have arrived. */
  sendWhole(): Promise<pg.QueryResult[]> {
    this.#isWhole = true;
    return this.send();
  }

  /** Drops what waits, which would otherwise run after the transaction has been rolled back. */
  discard(): void {
    this.#waiting = [];
  }

  async #bulk({ plain, numbered, columns }: BulkStatement, rows: readonly unknown[]): Promise<void> {
    if (rows.length === 0) return;
    const arrays = columns.map(({ type, read }) => ({ type, values: (rows as never[]).map(read) }));
    arrays.forEach(checkRange);
    this.wrote = true;
    if (this.#isParallel && arrays.some(hasProvisional)) this.numbered.push(statementOf(numbered, arrays));
    else (this.defers ? this.deferred : this.#waiting).push(statementOf(plain, arrays));
    // Rows that were sent early would be locked while this process works.
    if (this.#isParallel) return;
    for (const array of arrays) this.#waitingSize += roomFor(array);
    if (this.#waitingSize >= WAITING_SIZE) await this.send();
  }

  async #ask(statement: string, parameters: Parameter[]): Promise<pg.QueryResult> {
    const isReplanned = statement.includes(REPLANNED);
    if (isReplanned) this.#waiting.push(PLAN_ANEW);
    const index = this.#waiting.push(statementOf(statement, parameters.map(encoded))) - 1;
    if (isReplanned) this.#waiting.push(KEEP_PLANS);
    const result = (await this.send())[index];
    if (!result) throw new Error('The transaction has ended.');
    return result;
  }
}
