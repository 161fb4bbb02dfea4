import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { InputError } from '../../model/errors.js';
import type { Database, Transaction } from '../database.js';
import { CREATE_HISTORY, pendingMigrations, READ_HISTORY, type AppliedMigration } from '../migrations.js';
import type { StateRow } from '../tables/state.js';
import { SqliteSql } from './sql.js';

export const SQLITE_FILE = 'sluice.db';

// In WAL mode SQLite's default is not to sync on commit. `fullfsync` makes the sync reach the disk on macOS.
const DURABLE = 'PRAGMA synchronous = FULL; PRAGMA fullfsync = ON';

/** The operating system drops this lock when its process dies, so a crash leaves nothing to clean up. */
function lockFolder(folder: string): Sqlite.Database {
  const lock = new Sqlite(join(folder, 'sluice.lock'), { timeout: 0 });
  try {
    return lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if (!(error instanceof Sqlite.SqliteError && error.code === 'SQLITE_BUSY')) throw error;
    throw new InputError(
      `Another Sluice process is using ${folder}. Stop it, or set SLUICE_DATA_DIR to another folder. ` +
        'To run several processes, use PostgreSQL.',
    );
  }
}

function migrate(connection: Sqlite.Database): void {
  // Before BEGIN: inside a transaction this pragma is ignored, and rebuilding a table would cascade deletes.
  connection.pragma('foreign_keys = OFF');
  connection
    .transaction(() => {
      connection.exec(CREATE_HISTORY);
      const applied = connection.prepare<[], AppliedMigration>(READ_HISTORY).all();
      for (const script of pendingMigrations('sqlite', applied)) connection.exec(script);
    })
    .immediate();
  connection.pragma('foreign_keys = ON');
}

function openWriter(path: string): Sqlite.Database {
  // Made here so that only its owner can read it. SQLite gives its side files the same mode.
  closeSync(openSync(path, 'a', 0o600));
  const connection = new Sqlite(path);
  try {
    // Small pages, because each event changes one in each index that is not in the order of arrival.
    connection.exec(`PRAGMA page_size = 4096; PRAGMA journal_mode = WAL; ${DURABLE}`);
    // A long log is cheaper, because a page that was written many times is moved into the database once.
    connection.exec('PRAGMA wal_autocheckpoint = 7500');
    connection.exec('PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY');
    // The default holds 10 MB more, and saves at most a twentieth of the CPU until the duplicate keys outgrow it.
    connection.exec('PRAGMA cache_size = -6000');
    migrate(connection);
    return connection;
  } catch (error) {
    connection.close();
    if (!(error instanceof Sqlite.SqliteError && /^SQLITE_(FULL|IOERR)/.test(error.code))) throw error;
    throw new InputError(`Cannot write to ${path}. Is its disk full? (${error.code}: ${error.message})`);
  }
}

/**
 * Reads and writes use separate connections. On a shared one, a read would see rows that are not yet committed, and
 * a write would join whatever transaction was open, and vanish with it.
 */
export function openSqlite(folder: string): Database {
  const path = join(folder, SQLITE_FILE);
  const lock = lockFolder(folder);
  let writing: Sqlite.Database;
  try {
    writing = openWriter(path);
  } catch (error) {
    lock.close();
    throw error;
  }
  // Each commit empties a reader's cache, so a large one would only hold memory.
  const reading = new Sqlite(path, { readonly: true }).exec('PRAGMA cache_size = -2000');
  const writer = new SqliteSql(writing);
  const begin = writing.prepare('BEGIN IMMEDIATE');
  const commit = writing.prepare('COMMIT');
  const readState = writing.prepare('SELECT * FROM "State"');
  // After some errors, a full disk among them, SQLite has already rolled back.
  const rollback = async (): Promise<void> => {
    if (writing.inTransaction) writing.exec('ROLLBACK');
  };

  return {
    shared: false,
    sql: new SqliteSql(reading),
    async begin(): Promise<Transaction> {
      begin.run();
      writer.wrote = false;
      try {
        return {
          sql: writer,
          stateRow: readState.get() as StateRow,
          parallel: null,
          now: Date.now(),
          wrote: () => writer.wrote,
          commit: async () => void commit.run(),
          isRefusal: () => false,
          rollback,
        };
      } catch (error) {
        await rollback();
        throw error;
      }
    },
    listen() {},
    async close() {
      for (const connection of [reading, writing, lock]) connection.close();
    },
  };
}
