import { setTimeout as sleep } from 'node:timers/promises';
import { readState } from '../store/state.js';
import type { Store } from '../store/store.js';

/** Milliseconds. */
const ANSWER_TIME = 2000;

export class Readiness {
  readonly #store: Store;
  /** Shared, so that probes neither add load nor pile up behind a database that hangs. */
  #asking: Promise<boolean> | null = null;

  constructor(store: Store) {
    this.#store = store;
  }

  databaseAnswers(): Promise<boolean> {
    return (this.#asking ??= Promise.race([
      readState(this.#store.sql).then(Boolean, () => false),
      sleep(ANSWER_TIME, false, { ref: false }),
    ]).finally(() => (this.#asking = null)));
  }
}
