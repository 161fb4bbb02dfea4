import { randomBytes } from 'node:crypto';
import { SECOND } from '../../model/duration.js';
import type { Bulk, Reader, Writer } from '../database.js';
import { FORMAT } from '../migrations.js';
import { hasNews, type Clock } from '../write/clock.js';
import { NewerFormat } from '../write/faults.js';
import type { Counts } from '../write/numbers.js';

/** Sources and integrations are dealt into this many shards, and each shard is worked by one replica at a time. */
export const SHARDS = 16;

export function shardOf(resourceId: number): number {
  return resourceId % SHARDS;
}

export interface Shard {
  holder: string | null;
  /** Raised each time the shard changes hands. A write made under an older term is refused. */
  term: number;
  /** Every event of the shard's sources up to this id has a decision, and none after it, except as `behind` says. */
  decidedThrough: number;
  /** By source: the id of its first event with no decision, where that is not past `decidedThrough`. */
  behind?: Record<number, number>;
  /** By event: it has its deliveries already for the integrations up to this id. */
  unfinished?: Record<number, number>;
  /** The same as 0.1.0 stored it, for the shard's next event. */
  stoppedAfter?: number;
}

export interface Leases {
  /** When each replica was last heard from. */
  replicas: Record<string, number>;
  shards: Shard[];
}

/** The one row that every commit moves on. prisma/schema.prisma describes its columns. */
export interface State {
  format: number;
  installation: string;
  keyCheck: string;
  commits: number;
  lastEvent: number;
  lastActivity: number;
  lastPosition: number;
  lastResource: number;
  configVersion: number;
  accessVersion: number;
  talliedThrough: number;
  prunedThrough: number;
  leases: Leases;
  clock: Clock;
}

export type StateRow = Omit<State, 'leases' | 'clock'> & { leases: string; clock: string };

/** By name: a prepared `SELECT *` fails once a newer release has added a column, and would not get to see `format`. */
export const STATE_COLUMNS = `format, installation, "keyCheck", commits, "lastEvent", "lastActivity", "lastPosition",
  "lastResource", "configVersion", "accessVersion", "talliedThrough", "prunedThrough", leases, clock`;

/**
 * Finds the one row by its key. PostgreSQL leaves a dead copy at each commit, and while a backup holds on to those the
 * table grows for good, so a scan of it would slow every later commit.
 */
export const IS_STATE = 'format > 0';

/** Makes the row that the write queue needs, unless another replica has just done so. */
export async function createState(sql: Writer, keyCheck: string): Promise<void> {
  const shards = Array.from({ length: SHARDS }, (): Shard => ({ holder: null, term: 0, decidedThrough: 0 }));
  const leases = JSON.stringify({ replicas: {}, shards } satisfies Leases);
  const statement = `INSERT INTO "State" (format, installation, "keyCheck", leases) VALUES (?, ?, ?, ?)
    ON CONFLICT (format) DO NOTHING`;
  await sql.run(statement, FORMAT, randomBytes(8).toString('hex'), keyCheck, leases);
}

export function stateFrom(row: StateRow): State {
  if (row.format > FORMAT) throw new NewerFormat();
  return { ...row, leases: JSON.parse(row.leases) as Leases, clock: JSON.parse(row.clock) as Clock };
}

export function shardIn(state: State, shard: number): Shard {
  const found = state.leases.shards[shard];
  if (!found) throw new RangeError(`There is no shard ${shard}.`);
  return found;
}

export async function readState(sql: Reader): Promise<State | null> {
  const [row] = await sql.all<StateRow>(`SELECT ${STATE_COLUMNS} FROM "State" WHERE ${IS_STATE}`);
  return row ? stateFrom(row) : null;
}

export const COUNTERS = [
  'lastEvent',
  'lastActivity',
  'lastPosition',
  'lastResource',
  'configVersion',
  'accessVersion',
  'talliedThrough',
  'prunedThrough',
] as const;
const SAVE: Bulk<StateRow> = {
  table: 'State',
  key: ['format'],
  columns: {
    format: 'int',
    commits: 'int',
    leases: 'text',
    clock: 'text',
    ...Object.fromEntries(COUNTERS.map((name) => [name, 'int'] as const)),
  },
};

function hasChanged(state: State, before: StateRow): boolean {
  return (
    COUNTERS.some((name) => state[name] !== before[name]) || hasNews(state.clock, JSON.parse(before.clock) as Clock)
  );
}

/** Stores the state, unless the transaction changed nothing at all: such a one then costs no sync. */
export async function saveState(sql: Writer, state: State, before: StateRow, wroteRows: boolean): Promise<void> {
  const leases = JSON.stringify(state.leases);
  if (!wroteRows && leases === before.leases && !hasChanged(state, before)) return;
  state.commits++;
  await sql.update(SAVE, [{ ...state, leases, clock: JSON.stringify(state.clock) }]);
}

interface LeafChange {
  path: string[];
  from: unknown;
  to: unknown;
}

/** What one transaction did to the state. It is merged with what others did meanwhile, and fails where they differ. */
export interface StateChange {
  counts: Counts;
  after: State;
  leaseChanges: LeafChange[];
  /** Unless it is news, another replica's reading will do as well. */
  clock: string;
  isClockNews: boolean;
}

function leafChanges(from: unknown, to: unknown, path: string[]): LeafChange[] {
  if (typeof from !== 'object' || typeof to !== 'object' || !from || !to)
    return from === to ? [] : [{ path, from, to }];
  return Object.keys({ ...from, ...to }).flatMap((key) =>
    leafChanges(Reflect.get(from, key), Reflect.get(to, key), [...path, key]),
  );
}

/** Null when the transaction changed nothing at all. */
export function stateChange(after: State, before: StateRow, numbers: Counts, wroteRows: boolean): StateChange | null {
  if (after.lastEvent !== before.lastEvent || after.lastActivity !== before.lastActivity)
    throw new Error('Beside other replicas, ids must come from the transaction.');
  const leaseChanges = leafChanges(JSON.parse(before.leases), after.leases, []);
  if (!wroteRows && leaseChanges.length === 0 && !hasChanged(after, before)) return null;
  const stored = JSON.parse(before.clock) as Clock;
  const isClockNews = hasNews(after.clock, stored);
  // A reading that changed with every commit would keep news from ever finding it as it was.
  const isFresh = !isClockNews && Math.abs((after.clock.reading ?? 0) - (stored.reading ?? 0)) < SECOND;
  const counts = { ...numbers, lastPosition: numbers.lastPosition + after.lastPosition - before.lastPosition };
  return { counts, after, leaseChanges, clock: isFresh ? before.clock : JSON.stringify(after.clock), isClockNews };
}
