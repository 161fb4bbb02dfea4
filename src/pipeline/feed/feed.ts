import { ConditionIndex } from '../../filters/conditionIndex.js';
import type { Activity } from '../../model/activity.js';
import { InputError } from '../../model/errors.js';
import type { Commit } from '../../store/tx.js';
import type { Core } from '../core.js';
import { Worker } from '../worker.js';
import { Follower, refusePruned, type FeedFilter } from './follower.js';
import { scanActivity, subjectOfEntry } from './scan.js';

const PAGE = 1000;

/** Publishes the activity log to followers, in order: from memory for this process's commits, else from the store. */
export class Feed {
  readonly #core: Core;
  readonly #plain = new Set<Follower>();
  readonly #conditional = new ConditionIndex<Follower>();
  readonly #reader: Worker;
  /** Everything up to here has been offered. */
  #published: number;

  constructor(core: Core) {
    this.#core = core;
    this.#published = core.store.journal.state.lastActivity;
    this.#reader = new Worker('feed', core.log, () => this.#readMissed());
    core.store.journal.on('commit', (commit) => this.#onCommit(commit));
  }

  get followers(): number {
    return this.#plain.size + this.#conditional.size;
  }

  /** Follows from a cursor, or with null from now. The caller closes the follower. */
  async follow(filter: FeedFilter, after: number | null): Promise<Follower> {
    const { journal } = this.#core.store;
    if (after !== null) {
      const { lastActivity, prunedThrough } =
        after > journal.state.lastActivity ? await journal.refresh() : journal.state;
      if (after > lastActivity)
        throw new InputError(`Cursor ${after} is not from this database, whose last is ${lastActivity}.`);
      refusePruned(after, prunedThrough);
    }
    const follower = new Follower(this.#core, filter, after ?? journal.state.lastActivity, this.#published, () => {
      if (!this.#plain.delete(follower)) this.#conditional.delete(follower);
    });
    if (filter.condition) this.#conditional.set(follower, filter.condition);
    else this.#plain.add(follower);
    return follower;
  }

  stop(): Promise<void> {
    return this.#reader.stop();
  }

  #onCommit({ state, activity }: Commit): void {
    if (this.followers === 0) this.#published = state.lastActivity;
    else if (activity[0]?.id === this.#published + 1 && this.#isComplete(activity)) this.#publish(activity);
    else if (state.lastActivity > this.#published) this.#reader.wake();
  }

  /** Whether the entries carry all that followers may look at. */
  #isComplete(entries: readonly Activity[]): boolean {
    const needsPayloads = this.#conditional.size > 0;
    return entries.every(({ eventId, event }) => eventId === null || (event && (event.payload || !needsPayloads)));
  }

  async #readMissed(): Promise<number | null> {
    const { state } = this.#core.store.journal;
    await this.#core.catalog.reach(state.configVersion);
    const payloads = this.#conditional.size > 0;
    const range = { above: this.#published, below: state.lastActivity + 1, order: 'ASC', limit: PAGE } as const;
    for await (const { entries } of scanActivity(this.#core, { payloads }, range)) {
      // A follower with a condition joined during the read, which must then be made again with payloads.
      if (payloads || this.#conditional.size === 0) this.#publish(entries);
      return 0;
    }
    this.#published = Math.max(this.#published, state.lastActivity);
    return null;
  }

  #publish(entries: readonly Activity[]): void {
    for (const entry of entries) {
      if (entry.id <= this.#published) continue;
      this.#published = entry.id;
      for (const follower of this.#plain) follower.offer(entry);
      const subject = this.#conditional.size > 0 ? subjectOfEntry(this.#core, entry) : null;
      if (subject) for (const follower of this.#conditional.match(subject)) follower.offer(entry);
    }
  }
}
