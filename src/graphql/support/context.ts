import DataLoader from 'dataloader';
import { GraphQLError } from 'graphql';
import type { Principal } from '../../model/access.js';
import type { Activity } from '../../model/activity.js';
import type { Delivery, Run } from '../../model/delivery.js';
import type { EventRecord } from '../../model/event.js';
import { LIMITS, megabytes } from '../../model/limits.js';
import type { Payload } from '../../model/payload.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { activityOfEvents } from '../../store/tables/activity.js';
import { deliveriesOfEvents, findDeliveries } from '../../store/tables/deliveries.js';
import { findEvents, findPayloads } from '../../store/tables/events.js';
import { runsOfDeliveries } from '../../store/tables/runs.js';
import type { ResponseMemory } from './responseMemory.js';
import type { Streams } from './streams.js';

/** What resolvers can reach. */
export interface App extends Pipeline {
  /** Where users reach this server, with no slash at the end. */
  publicUrl: string;
  streams: Streams;
}

/** What a response has used of its limits. Page sizes alone do not bound it: lists nest, and a payload can be 25 MB. */
function nothingSpent(): Record<'rows' | 'read' | 'values' | 'written', number> {
  return { rows: 0, read: 0, values: 0, written: 0 };
}

/** One for each response: for a query, or for one batch of a subscription's results. */
export class Context {
  readonly app: App;
  readonly principal: Principal;
  /** Set once the response has passed a limit. */
  refusal: GraphQLError | undefined;
  #spent = nothingSpent();
  #loaders: Loaders | undefined;
  #room: ResponseMemory | undefined;
  #isReleased = false;

  constructor(app: App, principal: Principal) {
    this.app = app;
    this.principal = principal;
  }

  /** Reads that are gathered into one statement for the whole response. */
  get load(): Loaders {
    return (this.#loaders ??= createLoaders(this.app));
  }

  /** The name that changes are recorded under. */
  get author(): string {
    return this.principal.name;
  }

  /** Counts a list that has no page size. */
  counted<Row>(rows: Row[]): Row[] {
    this.spend(rows.length);
    return rows;
  }

  /** Counts rows, and characters of payload, before they are read. */
  spend(rows: number, size = 0): void {
    this.#check((this.#spent.rows += rows), LIMITS.responseRows, ROWS);
    this.#check((this.#spent.read += size), LIMITS.responseCharacters, SIZE);
    this.#takeRoom();
  }

  /** Counts what a field has put into the response. */
  write(values: number, size: number): void {
    this.#check((this.#spent.values += values), LIMITS.responseValues, VALUES);
    this.#check((this.#spent.written += size), LIMITS.responseCharacters, SIZE);
    this.#takeRoom();
  }

  /** Counts this response against the room that it shares with others, until `release`. */
  share(room: ResponseMemory): void {
    this.#room = room;
  }

  /** Frees its share. A query that is still running has lost its client, and stops at its next field. */
  release(): void {
    this.#room?.free(this);
    this.#isReleased = true;
  }

  /** Begins the next response, where one context serves a whole subscription. */
  renew(): void {
    this.#spent = nothingSpent();
    this.refusal = undefined;
  }

  #check(spent: number, limit: number, name: string): void {
    if (spent > limit) this.#refuse('LIMIT_EXCEEDED', `A response holds at most ${name}. Ask for less at a time.`);
  }

  #takeRoom(): void {
    if (!this.#room) return;
    const { rows, read, values, written } = this.#spent;
    const size = Math.max(read, written) + rows * ROW_BYTES + values * VALUE_BYTES;
    if (this.#isReleased || !this.#room.grow(this, size))
      this.#refuse('OVERLOADED', 'Too many large answers are under way. Try again shortly, or ask for less at a time.');
  }

  #refuse(code: string, message: string): never {
    // With a path it is passed on as it is. Otherwise each of the fields still to run would build an error of its own.
    throw (this.refusal ??= new GraphQLError(message, { path: [], extensions: { code } }));
  }
}

/** Estimates of what each takes in memory, beside its text. */
const ROW_BYTES = 512;
const VALUE_BYTES = 64;

const ROWS = `${LIMITS.responseRows} rows`;
const VALUES = `${LIMITS.responseValues} values`;
const SIZE = megabytes(LIMITS.responseCharacters);

interface Loaders {
  event: DataLoader<number, EventRecord | null>;
  payload: DataLoader<number, Payload | null>;
  delivery: DataLoader<number, Delivery | null>;
  activityOfEvent: DataLoader<number, Activity[]>;
  deliveriesOfEvent: DataLoader<number, Delivery[]>;
  runsOfDelivery: DataLoader<number, Run[]>;
}

function createLoaders({ store: { sql } }: App): Loaders {
  // No cache: a mutation's result must show what it changed, and a subscription's context lives long.
  const options = { cache: false };
  const each = <Row>(find: (reader: typeof sql, ids: readonly number[]) => Promise<Map<number, Row>>) =>
    new DataLoader<number, Row | null>(
      (ids) => find(sql, ids).then((found) => ids.map((id) => found.get(id) ?? null)),
      options,
    );
  const allOf = <Row>(
    list: (reader: typeof sql, ids: readonly number[]) => Promise<Row[]>,
    keyOf: (row: Row) => number | null,
  ) =>
    new DataLoader<number, Row[]>(async (ids) => {
      const groups = new Map<number | null, Row[]>(ids.map((id) => [id, []]));
      for (const row of await list(sql, ids)) groups.get(keyOf(row))?.push(row);
      return ids.map((id) => groups.get(id) ?? []);
    }, options);
  return {
    event: each(findEvents),
    payload: each(findPayloads),
    delivery: each(findDeliveries),
    activityOfEvent: allOf(activityOfEvents, (row) => row.eventId),
    runsOfDelivery: allOf(runsOfDeliveries, (row) => row.deliveryId),
    deliveriesOfEvent: allOf(deliveriesOfEvents, (row) => row.carries),
  };
}
