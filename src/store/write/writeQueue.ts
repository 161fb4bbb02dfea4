import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../model/duration.js';
import type { UnavailableError } from '../../model/errors.js';
import type { Database } from '../database.js';
import { readState, type State } from '../tables/state.js';
import { afterReading } from './clock.js';
import { faultIn, isContention, OtherSecretKey } from './faults.js';
import { JobQueue } from './jobQueue.js';
import { transact, type BatchWrite, type Failure, type Job } from './transact.js';
import { NeedsExclusive, type Access, type Commit, type Tx } from './tx.js';

/** How long a job is tried again while other replicas get in its way. */
const PATIENCE = 15 * SECOND;

type Work<Result = unknown> = (tx: Tx) => Promise<Result>;

function newRunner(): BatchWrite<Work, unknown> {
  return async (tx, works) => {
    const results: unknown[] = [];
    for (const work of works) {
      await tx.writeLog();
      results.push(await work(tx));
    }
    return results;
  };
}

const RUNNERS = { exclusive: newRunner(), shared: newRunner(), blind: newRunner(), free: newRunner() };
const runUndeclared = newRunner();

function isExclusive({ access }: Job): boolean {
  return access === 'exclusive';
}

/**
 * The only way to write. Jobs that arrive while a commit is under way share the next one, so that one sync carries
 * many requests, decisions and delivery results. Emits `commit` when the state moves on, whoever moved it, and
 * `written` for each commit of this process, even one that a read has already caught up with.
 */
export class WriteQueue extends EventEmitter<{
  commit: [Commit];
  written: [Commit];
  fault: [UnavailableError | null];
}> {
  /** This process's name among the replicas. While it is the only one, a commit has nobody to tell. */
  readonly replica = randomUUID();
  readonly #database: Database;
  #state: State;
  #fault: UnavailableError | null = null;
  /** When the state's reading of the clock was taken or first seen, by `performance.now()`. */
  #readAt = performance.now();
  /** How far the database's clock is ahead of this machine's. */
  #skew = 0;
  readonly #main = new JobQueue(() => this.#commitMain());
  /** Beside other replicas, free jobs have a connection of their own, so that they never queue behind a wait for a lock. */
  readonly #free = new JobQueue(() => this.#commit(this.#free.take(), false));

  constructor(database: Database, state: State) {
    super();
    this.#database = database;
    this.#state = state;
  }

  /** As of the last commit that this process knows of. */
  get state(): State {
    return this.#state;
  }

  /** Why writes last failed, until `clearFault` is called. Each change is emitted as `fault`. */
  get fault(): UnavailableError | null {
    return this.#fault;
  }

  clearFault(): void {
    if (this.#fault) this.emit('fault', (this.#fault = null));
  }

  /** The database's clock, for a time that is stored outside a job. */
  now(): number {
    return Date.now() + this.#skew;
  }

  /** Resolves once the item is on disk. `size` is the length of the text that it stores. */
  submit<Item, Result>(
    write: BatchWrite<Item, Result>,
    item: Item,
    size = 0,
    access: Access = 'exclusive',
  ): Promise<Result> {
    return new Promise((resolve, reject) => this.#add({ write, item, size, access, resolve, reject }));
  }

  /**
   * A job with no others of its kind. With no `access` it is exclusive, and can also read all that earlier jobs have
   * logged. Waiting for the queue from inside `work` would never end.
   */
  run<Result>(work: Work<Result>, size = 0, access?: Access): Promise<Result> {
    return this.submit(access ? RUNNERS[access] : runUndeclared, work, size, access) as Promise<Result>;
  }

  /** A job in a commit of its own, for a change of configuration: other jobs wait for the catalog to show its version. */
  runAlone(work: Work): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const job: Job = { write: runUndeclared, item: work, size: 0, access: 'exclusive', resolve, reject };
      this.#main.inTurn(() => this.#commit([job], this.#isAlone));
    });
  }

  /** Catches up with commits made elsewhere. */
  async refresh(): Promise<State> {
    const state = await readState(this.#database.sql).catch((error: unknown) => {
      throw this.#noting(error);
    });
    if (state && state.keyCheck !== this.#state.keyCheck) throw this.#noting(new OtherSecretKey());
    if (state) this.#announce({ state, events: [], activity: [], positioned: [] });
    return this.#state;
  }

  /** Resolves when no job is waiting or being written. */
  async settled(): Promise<void> {
    do await this.#free.settled().then(() => this.#main.settled());
    while (this.#free.isBusy);
  }

  get #hasPeers(): boolean {
    return this.#database.shared && Object.keys(this.#state.leases.replicas).some((name) => name !== this.replica);
  }

  /** The only replica has nobody to hold up, so it locks everything, and spares the database the work of numbering. */
  get #isAlone(): boolean {
    return !this.#hasPeers && !this.#free.isBusy;
  }

  #add(job: Job): void {
    (job.access === 'free' && this.#hasPeers ? this.#free : this.#main).add(job);
  }

  async #commitMain(): Promise<void> {
    const queue = this.#main;
    if (this.#isAlone) return this.#commit(queue.take(), true);
    // Apart, so that the lock is exclusive for no more work than needs it.
    const sharing = queue.take((job) => !isExclusive(job));
    await this.#commit(sharing, false);
    // Nothing logged can be read before the commit, so a job that may expect to has to come first in its own.
    const first = queue.first(isExclusive);
    const excluding = queue.take((job) => job === first || (isExclusive(job) && job.write !== runUndeclared));
    await this.#commit(excluding, false);
  }

  async #commit(jobs: Job[], isAlone: boolean): Promise<void> {
    if (jobs.length === 0) return;
    const askedAt = Date.now();
    const writing = { database: this.#database, replica: this.replica, onBegin: (tx: Tx) => this.#begin(tx, askedAt) };
    const outcome = await transact(writing, jobs, isAlone);
    if ('error' in outcome) return this.#recover(jobs, isAlone, outcome);
    for (const [job, result] of outcome.results) job.resolve(result as never);
    this.emit('written', outcome.commit);
    this.#announce(outcome.commit);
  }

  async #recover(jobs: Job[], isAlone: boolean, { error, isOfJobs }: Failure): Promise<void> {
    if (error instanceof NeedsExclusive) {
      for (const job of jobs.filter(isExclusive)) this.#add(job);
      return this.#commit(
        jobs.filter((job) => !isExclusive(job)),
        isAlone,
      );
    }
    const now = performance.now();
    const mayPass = isContention(error, isAlone) && jobs.every((job) => now - (job.blockedAt ??= now) < PATIENCE);
    // By chance, so that two replicas do not meet again.
    if (mayPass) await sleep(Math.random() * 5);
    if (jobs.length > 1 && (isOfJobs || mayPass) && !faultIn(error)) {
      // Halving finds the job that throws, and lets the others through in their order.
      const half = jobs.length >> 1;
      await this.#commit(jobs.slice(0, half), isAlone);
      return this.#commit(jobs.slice(half), isAlone);
    }
    // A free job goes to the back, so that no acknowledgement waits for what it is waiting for.
    if (mayPass) return jobs[0]?.access === 'free' ? this.#add(jobs[0]) : this.#commit(jobs, isAlone);
    const reason = this.#noting(error);
    for (const job of jobs) job.reject(reason);
  }

  #begin({ state, now }: Tx, askedAt: number): void {
    if (state.keyCheck !== this.#state.keyCheck) throw new OtherSecretKey();
    // A reading that this process has not seen yet is another replica's, and so has only just been taken.
    const ran = state.clock.reading === this.#state.clock.reading ? performance.now() - this.#readAt : 0;
    state.clock = afterReading(state.clock, now, ran, state);
    // The database read its clock at some time since it was asked, so a stall in between says nothing new.
    if (this.#database.shared) this.#skew = Math.min(Math.max(this.#skew, now - Date.now()), now - askedAt);
  }

  /** Keeps an error that stands for all writes, and returns what to throw. */
  #noting(error: unknown): unknown {
    const fault = faultIn(error);
    if (fault && fault.message !== this.#fault?.message) this.emit('fault', (this.#fault = fault));
    return fault ?? error;
  }

  #announce(commit: Commit): void {
    if (commit.state.commits <= this.#state.commits) return;
    if (commit.state.clock.reading !== this.#state.clock.reading) this.#readAt = performance.now();
    this.#state = commit.state;
    this.emit('commit', commit);
  }
}
