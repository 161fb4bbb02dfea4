import { InputError } from '../model/errors.js';
import type { Timings } from '../model/timings.js';
import { writeAlone, type Database, type Reader } from './database.js';
import { resealAll, SEALED } from './tables/sealed.js';
import { createState, readState, type State } from './tables/state.js';
import { Vault } from './vault.js';
import { WriteQueue } from './write/writeQueue.js';

export interface StoreOptions {
  /** An existing folder, for SQLite. */
  dataDir: string;
  /** PostgreSQL. Undefined means SQLite. */
  databaseUrl: string | undefined;
  /** The same database, for notifications, when `databaseUrl` leads to a pooler. */
  directUrl?: string | undefined;
  secretKey: string;
  /** What this one encrypted is moved to `secretKey`. */
  previousSecretKey?: string | undefined;
  timings?: Timings;
}

export interface Store {
  /** Whether other processes may be using the database too. */
  shared: boolean;
  /** Every read. */
  sql: Reader;
  /** Every write. */
  writes: WriteQueue;
  vault: Vault;
  close(): Promise<void>;
}

export class WrongSecretKey extends InputError {}

const KEY_CHECK = SEALED.keyCheck.label();

/** Opens and migrates the database. Only the driver that is needed gets loaded. */
export async function openDatabase({
  dataDir,
  databaseUrl,
  directUrl,
  timings,
}: Omit<StoreOptions, 'secretKey'>): Promise<Database> {
  return databaseUrl
    ? (await import('./postgres/open.js')).openPostgres(databaseUrl, timings, directUrl)
    : (await import('./sqlite/open.js')).openSqlite(dataDir);
}

async function loadState(database: Database, vault: Vault): Promise<State> {
  const state = await readState(database.sql);
  if (!state) {
    await writeAlone(database, (sql) => createState(sql, vault.seal(KEY_CHECK, '')));
    return loadState(database, vault);
  }
  if (vault.isOwn(KEY_CHECK, state.keyCheck)) return state;
  if (!vault.reseal(KEY_CHECK, state.keyCheck)) {
    throw new WrongSecretKey(
      'This database was set up with another secret key. Set SLUICE_SECRET_KEY to that key: ' +
        'unless you chose it, it is in the file secret-key in the data folder of the first start.',
    );
  }
  await writeAlone(database, (sql) => resealAll(sql, vault));
  return loadState(database, vault);
}

export async function openStore(options: StoreOptions): Promise<Store> {
  const database = await openDatabase(options);
  const vault = new Vault(options.secretKey, options.previousSecretKey);
  let writes: WriteQueue;
  try {
    writes = new WriteQueue(database, await loadState(database, vault));
  } catch (error) {
    await database.close();
    throw error;
  }

  // Notifications come in floods under load. One read at a time answers all that came before it.
  let unread = 0;
  const catchUp = async (): Promise<void> => {
    // A failure is left to the lease heartbeat, which brings the state too.
    for (let answered = 0; unread > 0; unread -= answered) {
      answered = unread;
      await writes.refresh().catch(() => {});
    }
  };
  database.listen(() => void (++unread === 1 && catchUp()));

  const { shared, sql } = database;
  const close = (): Promise<void> => writes.settled().then(() => database.close());
  return { shared, sql, writes, vault, close };
}
