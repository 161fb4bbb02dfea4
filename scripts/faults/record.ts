// All that the checker sees. Times are epoch milliseconds.
import type { Happening } from './workload.js';

const texts = new Map<string, string>();

/** One copy of a text that comes again and again. */
export function shared(text: string): string {
  if (!texts.has(text)) texts.set(text, text);
  return texts.get(text)!;
}

export interface Sent {
  happening: Happening;
  /** The newest configuration version that had been acknowledged when it was first sent. */
  knownVersion: number;
  acknowledged: boolean;
}

export interface StoredEvent {
  id: string;
  payload: Happening;
}

export interface Entry {
  cursor: number;
  type: string;
  eventId: string | null;
  integration: string | null;
  matchedRule: string | null;
  configVersion: number | null;
}

/** A request that reached the receiver, or an offer that reached the pull consumer. */
export interface Arrival {
  integration: string;
  messageId: string;
  body: string;
  at: number;
  /** Set when it was read after a stall of the clients: it came between this and `at`. */
  earliest?: number;
  accepted: boolean;
  /** What the answer said that it cost. */
  cost?: number;
}

/** A delivery that `perIssue` held, and that was released by hand no earlier than `at`. */
export interface Release {
  messageId: string;
  at: number;
}

export interface Subscriber {
  name: string;
  /** When set, it asked only for the allowed events of this kind. */
  kind: string | null;
  received: Pick<Entry, 'cursor' | 'type' | 'eventId'>[];
}

export interface RuleChange {
  version: number;
  source: string;
  tone: number;
}

export interface RunRecord {
  /** Each source's in the order of sending. A request is answered before its source's next is made. */
  sent: Sent[];
  ruleChanges: RuleChange[];
  /** In the order of arrival. */
  arrivals: Arrival[];
  releases: Release[];
  subscribers: Subscriber[];
  /** Read from the API after the last fault, oldest first. */
  events: StoredEvent[];
  activity: Entry[];
  /** For each replica that was frozen in a transaction: whether every source took an event before that had ended. */
  freezes: boolean[];
  /** What went wrong outside the checks: a process that ended unasked, or a wait that ran out. */
  mishaps: string[];
}
