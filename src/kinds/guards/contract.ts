// What a guard can do. A guard is pure: pipeline/guard/ applies it to live deliveries, backtests and tests alike.
import type { Duration } from '../../model/duration.js';
import type { RuleInput } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import type { Kind } from '../kind.js';

export interface Hold {
  /** A sentence for the user. */
  reason: string;
  /** When the hold may end by itself. Null leaves it to a person. */
  until: number | null;
}

/** An allowance in a rolling window. A run draws on it from its start until `per` after its end. */
export interface Limit {
  /** Runs or, with an `estimate`, millionths of the user's unit. */
  most: number;
  per: Duration;
  /** What a run is taken to cost until it reports. Left out: the limit counts runs. */
  estimate?: number;
  /** A field of the event, each of whose values has an allowance of its own. */
  by?: string;
  /** Whether what it holds waits for a person, and not for room. */
  isReleasedByHand?: boolean;
  /** `value` is that of `by`, or empty. */
  reason(value: string): string;
}

export interface GuardCondition {
  when: Json;
  /** The setting that holds it. Left out: it is the guard's whole setting. */
  setting?: string;
}

/** Something that an event does to its issue's earlier deliveries. Every live event is asked, also one that is blocked. */
export interface Signal extends GuardCondition {
  /** `release` ends the holds of the guard that gives the signal. */
  does: 'cancel' | 'release';
}

export interface Guard {
  /** What a new delivery ends of its issue's earlier ones: those that wait, or the running one too. */
  replaces?: 'waiting' | 'running';
  signals?: Signal[];
  /** Merges an issue's events into one delivery, and says when that is due now that another has joined. */
  merge?: (openedAt: number, now: number) => number;
  /** Whether `check` concerns an event. It concerns a delivery when it does any of its events. Left out: all. */
  appliesTo?: (event: RuleInput) => boolean;
  /** The conditions that `appliesTo` goes by, for lint and for a source to know what it must look up. */
  conditions?: GuardCondition[];
  /** Asked before each run. A hold that is left to a person is made as soon as the delivery is queued. */
  check?: (now: number) => Hold | null;
  limits?: Limit[];
  /** What `retry.attempts` defaults to. */
  mostRuns?: number;
}

export interface GuardKind<Settings = never> extends Kind<Settings> {
  /** Whether its holds are questions to a person, which the console puts before them. */
  asksForApproval?: boolean;
  compile(settings: Settings): Guard;
}
