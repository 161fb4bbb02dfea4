import type { JsonObject } from '../../../model/json/json.js';
import type { Account } from './nodes.js';
import type { State } from './shapes.js';

/** One happening in an item's history. */
export interface Moment {
  /** The webhook event's name, when it is not the item's own. */
  name?: 'issue_comment' | 'pull_request_review' | 'pull_request_review_comment';
  action: string;
  at: string;
  actor: Account;
  /** The same on every pass. Left out when the payload has an id of its own. */
  key?: string;
  /** Top-level fields of the payload. */
  fields?: JsonObject;
  /** What the moment made true of the item. */
  after?: Partial<State>;
  /** What was true of the item before it. */
  before?: (state: State) => Partial<State>;
  /** The actor is a guess from a commit, in which anyone can write any name. */
  isInferred?: boolean;
  /** Another moment reports this one's change. */
  isFolded?: boolean;
}
