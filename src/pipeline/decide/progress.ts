import type { EventRecord } from '../../model/event.js';
import { shardIn, shardOf, type Shard, type State } from '../../store/tables/state.js';
import type { Tx } from '../../store/write/tx.js';
import type { Lease } from '../cluster/leases.js';
import type { Decision } from './judge.js';

function marksOf({ decidedThrough, stoppedAfter, behind, unfinished }: Shard): string {
  return `${decidedThrough} ${stoppedAfter} ${(behind ?? unfinished) && JSON.stringify([behind, unfinished])}`;
}

/** How far the shards that are worked here have been decided, as of one state. */
export class Progress {
  /** Each source that lags, with the id of its first undecided event. */
  readonly behind = new Map<number, number>();
  /** Every other source's events have been decided up to this id. */
  readonly from: number;
  /** `done` is the last id that is known to need no decision. */
  readonly #shards = new Map<number, { lease: Lease; stored: Shard; marks: string; done: number }>();

  constructor(state: State, leases: readonly Lease[], scanned: WeakMap<Lease, number>) {
    this.from = state.lastEvent;
    for (const lease of leases) {
      const stored = shardIn(state, lease.shard);
      const done = Math.max(stored.decidedThrough, scanned.get(lease) ?? 0);
      this.#shards.set(lease.shard, { lease, stored, marks: marksOf(stored), done });
      this.from = Math.min(this.from, done);
      for (const [sourceId, id] of Object.entries(stored.behind ?? {})) this.behind.set(Number(sourceId), id);
    }
  }

  get shards(): number[] {
    return [...this.#shards.keys()];
  }

  /** The id up to which a source's events have been decided, unless it lags. */
  doneFor(sourceId: number): number {
    return this.#shards.get(shardOf(sourceId))?.done ?? Infinity;
  }

  isNew({ id, sourceId }: EventRecord): boolean {
    return id > this.doneFor(sourceId) && !this.behind.has(sourceId);
  }

  /** The last integration that an event has its deliveries for. `fresh` are the new events, oldest first. */
  stoppedAfter(event: EventRecord, fresh: readonly EventRecord[]): number | undefined {
    const shard = shardOf(event.sourceId);
    const { stoppedAfter, unfinished } = this.#shards.get(shard)?.stored ?? {};
    const isNext = stoppedAfter && fresh.find(({ sourceId }) => shardOf(sourceId) === shard)?.id === event.id;
    return isNext ? stoppedAfter : unfinished?.[event.id];
  }

  /** Stores what a batch came to. A source lags from the first of its events that was left. */
  save(tx: Tx, { fresh, lagging, through }: Candidates, decisions: readonly Decision[]): void {
    for (const { lease, marks, done } of this.#shards.values()) {
      lease.check(tx);
      const shard = shardIn(tx.state, lease.shard);
      // A commit whose answer was lost with its connection may have gone through after all.
      if (marksOf(shard) !== marks) throw new Error('These events have been decided already.');
      shard.decidedThrough = Math.max(done, through);
    }
    const shardFor = (sourceId: number): Shard => shardIn(tx.state, shardOf(sourceId));
    for (const sourceId of lagging.keys()) delete shardFor(sourceId).behind?.[sourceId];
    const decided = new Map(decisions.map((decision) => [decision.event.id, decision]));
    for (const event of fresh.concat(...lagging.values())) {
      const shard = shardFor(event.sourceId);
      const decision = decided.get(event.id);
      const stoppedAfter = decision ? decision.stoppedAfter : this.stoppedAfter(event, fresh);
      if (stoppedAfter) (shard.unfinished ??= {})[event.id] = stoppedAfter;
      else delete shard.unfinished?.[event.id];
      if (!decision || stoppedAfter) (shard.behind ??= {})[event.sourceId] ??= event.id;
    }
    for (const { sourceId } of fresh) if (shardFor(sourceId).stoppedAfter) delete shardFor(sourceId).stoppedAfter;
  }
}

/** What a batch is chosen from. Each list is oldest first. */
export interface Candidates {
  /** Every new event up to `through`. */
  fresh: EventRecord[];
  through: number;
  /** For the lagging sources whose turn it is, their next events. The last is not to be decided if more follow it. */
  lagging: Map<number, EventRecord[]>;
}
