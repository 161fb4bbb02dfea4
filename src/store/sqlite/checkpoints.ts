// Moves SQLite's log into the database file on another thread. A long log is cheaper, because a page that was written
// many times is moved once, but SQLite would move it inside one commit, and every request would wait for that.
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type Sqlite from 'better-sqlite3';

/** Pages in the log at which the thread starts. */
const IN_BACKGROUND = 7500;
/** For when the thread fails or falls behind. */
export const CHECKPOINT_IN_COMMIT = 'PRAGMA wal_autocheckpoint = 16000';

// A failure needs no report. It leaves the work to a commit.
const THREAD = `
  const { parentPort, workerData: { driver, path, settings } } = require('node:worker_threads');
  const Sqlite = require(driver);
  parentPort.on('message', () => {
    const connection = new Sqlite(path, { fileMustExist: true });
    try {
      connection.exec(settings).pragma('wal_checkpoint(PASSIVE)');
    } finally {
      connection.close();
    }
    parentPort.postMessage(null);
  });`;

export class Checkpoints {
  readonly #progress: Sqlite.Statement<[], { log: number; checkpointed: number }>;
  readonly #move: Sqlite.Statement;
  readonly #workerData: object;
  /** Started when first needed, which a quiet server may never do. */
  #thread: Worker | null = null;
  #running: Promise<void> | null = null;
  #finish: () => void = () => {};
  #hasRun = false;

  /** `settings` are the pragmas that make a checkpoint durable. */
  constructor(connection: Sqlite.Database, settings: string) {
    this.#progress = connection.prepare('PRAGMA wal_checkpoint(NOOP)');
    this.#move = connection.prepare('PRAGMA wal_checkpoint(PASSIVE)');
    const driver = createRequire(import.meta.url).resolve('better-sqlite3');
    this.#workerData = { driver, path: connection.name, settings };
  }

  /** Call between transactions. */
  startIfDue(): void {
    if (this.#hasRun) this.#moveRest();
    const progress = this.#running ? undefined : this.#progress.get();
    if (!progress || progress.log - progress.checkpointed < IN_BACKGROUND) return;
    (this.#thread ??= this.#startThread()).postMessage(null);
    this.#running = new Promise((resolve) => (this.#finish = resolve));
  }

  async close(): Promise<void> {
    await this.#running;
    await this.#thread?.terminate();
  }

  /** The log starts over only once all of it has been moved, and some of it came while the thread worked. */
  #moveRest(): void {
    this.#hasRun = false;
    try {
      this.#move.get();
    } catch {
      // As with SQLite's own checkpoints, a failure only leaves the log longer.
    }
  }

  #startThread(): Worker {
    const finish = (): void => {
      this.#running = null;
      this.#hasRun = true;
      this.#finish();
    };
    return new Worker(THREAD, { eval: true, execArgv: [], workerData: this.#workerData })
      .on('message', finish)
      .on('error', () => {})
      .on('exit', () => {
        this.#thread = null;
        finish();
      });
  }
}
