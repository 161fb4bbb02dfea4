// The newest part of the activity log, kept up to date. It lives outside React, which sees it a few times a second.
import { print } from 'graphql';
import {
  ActivityDocument,
  FollowActivityDocument,
  NewestCursorDocument,
  type ActivityType,
  type FeedEntryFragment as Entry,
  type FollowActivitySubscription,
} from '../../generated/console/graphql.js';
import { messageOf } from '../../model/errors.js';
import { ask, describeFailure, socket } from '../api/client.js';

export const MOST_ENTRIES = 5000;
const SHOW_EVERY = 150;
const LONGEST_WAIT = 5000;

interface FeedFilter {
  sourceId: string | null;
  types: ActivityType[];
  search: string;
}

export interface FeedState {
  /** Newest first. Undefined until the first page has come. */
  entries: Entry[] | undefined;
  /** How many have arrived live, with those that have since dropped off the end. */
  arrived: number;
  /** How many of those are kept back by `hold`. */
  unseen: number;
  status: 'connecting' | 'live' | 'reconnecting' | 'paused';
  error: string | undefined;
  hasOlder: boolean;
}

export class Feed {
  state: FeedState = {
    entries: undefined,
    arrived: 0,
    unseen: 0,
    status: 'connecting',
    error: undefined,
    hasOlder: false,
  };
  readonly #filter: FeedFilter;
  #onChange = (): void => {};
  /** The last entry received. Every subscription starts after it, so there is no gap and no repeat. */
  #cursor: string | undefined;
  #olderCursor: string | null | undefined;
  #waiting: Entry[] = [];
  #arrived = 0;
  #isHeld = false;

  constructor(filter: FeedFilter) {
    this.#filter = filter;
  }

  readonly watch = (onChange: () => void): (() => void) => {
    this.#onChange = onChange;
    return () => (this.#onChange = () => {});
  };

  /** Follows the log until the returned function is called. A later call goes on from the same place. */
  follow(): () => void {
    const stop = new AbortController();
    const timer = setInterval(() => this.#show(), SHOW_EVERY);
    void this.#keepFollowing(stop.signal);
    return () => {
      stop.abort();
      clearInterval(timer);
      this.#show();
      this.#update({ status: 'paused' });
    };
  }

  /** Keeps new entries back while someone reads older ones, which would otherwise move and then drop off the end. */
  readonly hold = (isHeld: boolean): void => {
    this.#isHeld = isHeld;
    if (!isHeld) this.#show();
  };

  async loadOlder(): Promise<void> {
    const after = this.#olderCursor;
    try {
      const { nodes, pageInfo } = await this.#page(after);
      if (after !== this.#olderCursor || !this.state.hasOlder) return;
      this.#olderCursor = pageInfo.endCursor;
      this.#setEntries([...(this.state.entries ?? []), ...nodes], {
        hasOlder: pageInfo.hasNextPage,
        error: undefined,
      });
    } catch (error) {
      this.#update({ error: messageOf(error) });
    }
  }

  async #keepFollowing(signal: AbortSignal): Promise<void> {
    for (let wait = 250; !signal.aborted; wait = Math.min(2 * wait, LONGEST_WAIT)) {
      try {
        await this.#start(signal);
        if (signal.aborted) return;
        wait = 250;
        this.#update({ status: 'live', error: undefined });
        await this.#subscribe(signal);
      } catch (error) {
        if (!signal.aborted) this.#update({ error: messageOf(error) });
      }
      if (signal.aborted) return;
      this.#update({ status: 'reconnecting' });
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }

  /** Also tells, on a reconnection, whether the server is back and still takes the key. */
  async #start(signal: AbortSignal): Promise<void> {
    // Asked before the first page, so that whatever the page lacks comes after this.
    const newest = (await ask(NewestCursorDocument, {})).activity.nodes[0]?.cursor ?? '0';
    if (this.#cursor !== undefined) return;
    const { nodes, pageInfo } = await this.#page(String(Number(newest) + 1));
    if (signal.aborted) return;
    this.#cursor = newest;
    this.#olderCursor = pageInfo.endCursor;
    this.#setEntries(nodes, { hasOlder: pageInfo.hasNextPage });
  }

  async #page(after: string | null | undefined) {
    return (await ask(ActivityDocument, { ...this.#filter, after })).activity;
  }

  /** Resolves when the connection ends, and rejects when the server refuses the subscription. */
  #subscribe(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const end = socket.subscribe<FollowActivitySubscription>(
        { query: print(FollowActivityDocument), variables: { ...this.#filter, after: this.#cursor } },
        {
          next: ({ data }) => data && !signal.aborted && this.#receive(data.activity),
          error: (error) => (Array.isArray(error) ? reject(new Error(describeFailure(error))) : resolve()),
          complete: resolve,
        },
      );
      signal.addEventListener('abort', end);
    });
  }

  #receive(entry: Entry): void {
    this.#cursor = entry.cursor;
    this.#arrived++;
    // What is dropped here would not fit in the list either.
    if (this.#waiting.push(entry) >= 2 * MOST_ENTRIES) this.#waiting.splice(0, MOST_ENTRIES);
  }

  #show(): void {
    const arrived = this.#arrived;
    if (!this.#isHeld && this.#waiting.length > 0) {
      this.#setEntries(
        this.#waiting
          .splice(0)
          .reverse()
          .concat(this.state.entries ?? []),
        { arrived, unseen: 0 },
      );
    } else if (arrived > this.state.arrived) {
      this.#update({ arrived, unseen: this.state.unseen + arrived - this.state.arrived });
    }
  }

  #setEntries(entries: Entry[], changes: Partial<FeedState>): void {
    const isFull = entries.length >= MOST_ENTRIES;
    this.#update({ ...changes, entries: entries.slice(0, MOST_ENTRIES), ...(isFull && { hasOlder: false }) });
  }

  #update(changes: Partial<FeedState>): void {
    this.state = { ...this.state, ...changes };
    this.#onChange();
  }
}
