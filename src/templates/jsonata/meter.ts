// JSONata's work is counted, because a thread with a time and memory limit cannot stand in for the counts. One large
// allocation, such as `$split` of a long text, overruns a thread's heap limit and aborts the whole process. A timeout
// fails on a busy machine what passes on a quiet one, so a backtest would not agree with live traffic. And the trip to
// a thread and back makes a small event about half as dear again.
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isObject } from '../../model/json/json.js';
import { processorLimit } from '../processorLimit.js';
import { WorkLimit, overLimit, STEP_LIMITS } from '../workLimit.js';

const PROCESSOR_MILLISECONDS = 3000;

/** Evaluating one node takes about as long as this many operations of a template. */
const OPERATIONS_A_NODE = 4;

/** The work limit of one JSONata evaluation. */
export class Meter extends WorkLimit {
  readonly checkTime = processorLimit(PROCESSOR_MILLISECONDS);
  #open = 0;

  open(): void {
    this.spend(OPERATIONS_A_NODE);
    if (++this.#open <= STEP_LIMITS.openExpressions) return;
    this.exhaust(overLimit('The step has', STEP_LIMITS.openExpressions, 'expressions open at once'));
    this.spend(1);
  }

  close(): void {
    this.#open--;
    this.checkTime();
  }

  /** A function refers to its whole environment, which is not data. */
  override spendOn(value: unknown): void {
    if (!isFunction(value)) super.spendOn(value);
  }

  /** What any operation may read of a value: a string's characters, and arrays however deep, as JSONata flattens them. */
  spendOnSurface(value: unknown): void {
    if (typeof value === 'string') this.spendText(value.length);
    if (!Array.isArray(value)) return;
    this.spendText(16 + 4 * value.length);
    for (const item of value) if (Array.isArray(item)) this.spendOnSurface(item);
  }
}

/** Goes by what no payload can imitate, as the library's own flags are ordinary keys. */
export function isFunction(value: unknown): boolean {
  if (!isObject(value)) return typeof value === 'function';
  const { implementation, environment } = value as { implementation?: unknown; environment?: { lookup?: unknown } };
  return typeof implementation === 'function' || typeof environment?.lookup === 'function';
}

let running = new Meter();
const oneAtATime = pLimit(1);

/** For the library's hooks, which are not told what evaluation they serve. */
export const meter = (): Meter => running;

/** Runs evaluations one at a time, each on a new meter. They never wait for I/O, so taking turns costs nothing. */
export function metered<Result>(evaluate: () => Promise<Result>): Promise<Result> {
  return oneAtATime(() => {
    running = new Meter();
    return evaluate().catch(async (error: unknown) => {
      // When one branch fails, its siblings run on. They are stopped, and left to end, before the next meter starts.
      running.exhaust(new Error('The step has failed.'));
      await setImmediate();
      throw error;
    });
  });
}
