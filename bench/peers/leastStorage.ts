// The floor under Sluice's promises, written by hand for these workloads: a row for each event, a key by which a repeat
// is known, and a log of verdicts and deliveries, all in shared commits. It has no index for history, keeps no order
// and never retries. Only PostgreSQL compresses for it. With no RECEIVER_URL it stops at the verdict.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { serveIntake } from './intake.js';
import { EVENTS_EACH, isWanted, post, type Body } from './job.js';

type Call = Body & { sequence: number };
type Row = [id: number, text: string];

interface Commit {
  events: Row[];
  keys: Row[];
  log: Row[];
}

const { DATABASE_URL, FOLDER = '', RECEIVER_URL } = process.env;
const TABLES = ['events', 'keys', 'log'] as const;

function onSqlite(): (commit: Commit) => unknown {
  const database = new Sqlite(join(FOLDER, 'least.db'));
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 10000;
    CREATE TABLE events (id INTEGER PRIMARY KEY, text TEXT); CREATE TABLE log (id INTEGER PRIMARY KEY, text TEXT);
    CREATE TABLE keys (id INTEGER, text TEXT PRIMARY KEY) WITHOUT ROWID`);
  const inserts = TABLES.map((table) => database.prepare(`INSERT INTO ${table} VALUES (?, ?)`));
  return database.transaction((commit: Commit) => {
    for (const [index, table] of TABLES.entries())
      for (const [id, text] of commit[table]) inserts[index]!.run(id, text);
  });
}

async function onPostgres(): Promise<(commit: Commit) => unknown> {
  const client = new pg.Client(DATABASE_URL);
  await client.connect();
  await client.query(`CREATE TABLE events (id bigint PRIMARY KEY, text text); CREATE TABLE log (LIKE events INCLUDING ALL);
    CREATE TABLE keys (id bigint, text text PRIMARY KEY)`);
  // No JSON holds a line break of its own, so the texts go as one value and need no escapes.
  const inserts = TABLES.map(
    (table, index) =>
      `${table}_added AS (INSERT INTO ${table} SELECT unnest($${2 * index + 1}::bigint[]), string_to_table($${2 * index + 2}, E'\\n'))`,
  );
  const text = `WITH ${inserts.join()} SELECT`;
  const valuesOf = (rows: Row[]): string[] => [
    `{${rows.map(([id]) => id).join()}}`,
    rows.map((row) => row[1]).join('\n'),
  ];
  return (commit) => client.query({ name: 'commit', text, values: TABLES.flatMap((table) => valuesOf(commit[table])) });
}

const write = DATABASE_URL ? await onPostgres() : onSqlite();
let next: Commit | null = null;
let committed: Promise<unknown> = Promise.resolve();
let [lastEvent, lastEntry] = [0, 0];

/** What the next commit will write. As Sluice does under load, it waits a moment for more. */
function openCommit(): Commit {
  if (next) return next;
  const commit = (next = { events: [], keys: [], log: [] });
  committed = committed.then(async () => {
    await sleep(2);
    next = null;
    await write(commit);
  });
  return commit;
}

async function deliver(rows: Row[]): Promise<void> {
  const [id, text] = rows[0]!;
  await post(String(id), EVENTS_EACH === 1 ? text : `{"events":[${rows.map((row) => row[1]).join()}]}`);
  openCommit().log.push([++lastEntry, `delivered ${id}`]);
}

const owed: Row[] = [];
const flush = setTimeout(() => owed.length > 0 && void deliver(owed.splice(0)), 100);

serveIntake<Call | Call[]>(async (body, text) => {
  const { events, keys, log } = openCommit();
  const wanted: Row[] = [];
  for (const call of [body].flat()) {
    const row: Row = [++lastEvent, call === body ? text : JSON.stringify(call)];
    const isAllowed = isWanted(call);
    events.push(row);
    keys.push([lastEvent, hash('sha256', String(call.sequence), 'base64').slice(0, 16)]);
    log.push([++lastEntry, `${isAllowed ? 'allowed' : 'blocked'} ${lastEvent}`]);
    if (isAllowed) wanted.push(row);
  }
  await committed;
  if (!RECEIVER_URL) return;
  owed.push(...wanted);
  while (owed.length >= EVENTS_EACH) void deliver(owed.splice(0, EVENTS_EACH));
  flush.refresh();
});
