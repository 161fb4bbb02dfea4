import type { RuleHit } from '../../filters/explain/ruleHits.js';
import type { Warning } from '../../filters/lint/lint.js';
import { InputError } from '../../model/errors.js';
import type { Services } from '../../pipeline/services.js';
import type { Period } from '../../store/select.js';
import type { CallEstimate } from './callCounter.js';
import type { Draft } from './draft.js';
import { lintDraft } from './lint.js';
import type { Bounds } from './sample.js';
import { integrationTrial, recordedTrial, sourceTrial, type Block, type PastEvent, type Trial } from './trials.js';

export interface BacktestOptions extends Period {
  /** Whether "before" is what was decided at the time, and not what the saved rules make of the events. */
  recorded: boolean;
  /** How many events of each list to keep: the newest of those below its id. */
  keep: number;
  below: Record<FlipList, number | null>;
}

export type FlipList = 'newlyBlocked' | 'newlyAllowed';

export interface Flip {
  eventId: number;
  /** What blocks the event on the side that does. */
  reason: string;
}

export interface Totals {
  allowed: number;
  blocked: number;
  calls: CallEstimate | null;
}

export interface Report extends Record<FlipList, { count: number; newest: Flip[] }> {
  options: BacktestOptions;
  done: boolean;
  /** From 0 to 1. */
  progress: number;
  events: number;
  before: Totals;
  after: Totals;
  rules: RuleHit[];
  warnings: () => Promise<Warning[]>;
}

const noWarnings: Report['warnings'] = async () => [];

/** Outside the class, so that a report does not keep a finished backtest in memory. */
function lintLater(services: Services, draft: Draft, bounds: Bounds, allowed: number): Report['warnings'] {
  return async () => {
    const { warnings } = await lintDraft(services, draft, bounds);
    // Lint sees only a sample, and the backtest has seen every event.
    return warnings.filter(({ kind }) => kind !== 'blocks-everything' || allowed === 0);
  };
}

/** Counts what rules make of the stored events that `runBacktests` gives it, and writes nothing. It runs once. */
export class Backtest {
  readonly trial: Trial;
  readonly #services: Services;
  readonly #draft: Draft;
  readonly #options: BacktestOptions;
  readonly #sourceIds: Set<number>;
  readonly #flips = { newlyBlocked: { count: 0, kept: [] as Flip[] }, newlyAllowed: { count: 0, kept: [] as Flip[] } };
  #events = 0;
  #allowedBefore = 0;
  #allowedAfter = 0;

  constructor(services: Services, draft: Draft, options: BacktestOptions) {
    this.#services = services;
    this.#draft = draft;
    this.#options = options;
    if ('source' in draft) this.trial = options.recorded ? recordedTrial(services, draft) : sourceTrial(draft);
    else if (options.recorded) throw new InputError('RECORDED is for source filters only.', ['baseline']);
    else this.trial = integrationTrial(services, draft);
    this.#sourceIds = new Set(this.trial.sources.map(({ id }) => id));
  }

  /** Takes an event of any source. It gives a promise only when it has to wait, which most rules never do. */
  try(event: PastEvent): Promise<void> | void {
    if (!this.#sourceIds.has(event.source.id)) return;
    const observing = this.trial.observe?.(event);
    return observing ? observing.then(() => this.#compare(event)) : this.#compare(event);
  }

  report(progress: number, done = false): Report {
    const { keep, until } = this.#options;
    const { before, after, rules } = this.trial;
    const end = Math.min(until ?? Infinity, Date.now());
    const totals = (side: Trial['before'], allowed: number): Totals => ({
      allowed,
      blocked: this.#events - allowed,
      calls: (done ? side.calls?.(end) : null) ?? null,
    });
    const flips = (list: FlipList): Report[FlipList] => {
      const { count, kept } = this.#flips[list];
      return { count, newest: kept.slice(-keep).reverse() };
    };
    return {
      options: this.#options,
      done,
      progress,
      events: this.#events,
      before: totals(before, this.#allowedBefore),
      after: totals(after, this.#allowedAfter),
      rules: rules.map((rule) => ({ ...rule })),
      newlyBlocked: flips('newlyBlocked'),
      newlyAllowed: flips('newlyAllowed'),
      warnings: noWarnings,
    };
  }

  /** For after the last event. */
  finish(bounds: Bounds): Report {
    return { ...this.report(1, true), warnings: lintLater(this.#services, this.#draft, bounds, this.#allowedAfter) };
  }

  #compare(event: PastEvent): Promise<void> | void {
    const { trial } = this;
    if (trial.admits?.(event) === false) return;
    const { id } = event.row;
    const before = trial.before.decide(event);
    const after = trial.after.decide(event);
    if (!(before instanceof Promise || after instanceof Promise)) return this.#count(id, before, after);
    return Promise.all([before, after]).then((blocks) => this.#count(id, ...blocks));
  }

  #count(eventId: number, before: Block, after: Block): void {
    this.#events++;
    if (before === null) this.#allowedBefore++;
    if (after === null) this.#allowedAfter++;
    if (before === null && after !== null) this.#flip('newlyBlocked', eventId, after);
    else if (before !== null && after === null) this.#flip('newlyAllowed', eventId, before);
  }

  #flip(list: FlipList, eventId: number, reason: string): void {
    const { keep, below } = this.#options;
    const flips = this.#flips[list];
    flips.count++;
    if (eventId >= (below[list] ?? Infinity)) return;
    if (flips.kept.push({ eventId, reason }) >= 2 * keep) flips.kept = flips.kept.slice(-keep);
  }
}
