import { Fifo } from '../../lib/fifo.js';
import { obtain } from '../../lib/maps.js';
import { SECOND } from '../../model/duration.js';
import { OverloadError } from '../../model/errors.js';

/** What may wait for a commit, of all sources together. */
const QUEUE_SIZE = 64 * 1024 * 1024;
/** What one source may have in the write queue: a commit's worth that takes about ten milliseconds. */
const TURN_SIZE = 1024 * 1024;
/** Milliseconds. A turn that takes longer has been waiting for something. */
const LONGEST_REST = 100;

/** A write that is ready for the write queue. */
interface Turn<Result> {
  size: number;
  write: () => Promise<Result>;
}

interface Waiting {
  size: number;
  prepare: () => Turn<unknown>;
  resolve: (result: never) => void;
  reject: (error: unknown) => void;
}

interface SourceQueue {
  sourceId: number;
  /** The size of all its work, and of the part that has been started. */
  size: number;
  started: number;
  waiting: Fifo<Waiting>;
}

/** Lets each source's writes into the write queue a few at a time and in order, so that none waits behind another's flood. */
export class SourceTurns {
  readonly #queues = new Map<number, SourceQueue>();
  /** Those that may be able to start more. */
  readonly #due = new Set<SourceQueue>();
  #size = 0;
  /** The last write of a source that was not flooding, and when it came, by `performance.now()`. */
  #lastQuiet = { sourceId: 0, at: 0 };

  /** A source may hold as much as is still free. One that floods so gets half, and room is always left for the others. */
  checkRoom(sourceId: number): void {
    const held = this.#queues.get(sourceId)?.size ?? 0;
    // Large requests can overshoot, which must not shut out a source that holds nothing.
    if (held + this.#size >= (held > 0 ? QUEUE_SIZE : 2 * QUEUE_SIZE))
      throw new OverloadError('Too many events are waiting to be stored.');
  }

  /** `prepare` is called when the turn has come. Until then the write counts as `size`. */
  run<Result>(sourceId: number, size: number, prepare: () => Turn<Result>): Promise<Result> {
    const queue = obtain(this.#queues, sourceId, () => ({
      sourceId,
      size: 0,
      started: 0,
      waiting: new Fifo<Waiting>(),
    }));
    if (queue.size < TURN_SIZE) this.#lastQuiet = { sourceId, at: performance.now() };
    this.#grow(queue, size);
    this.#startSoon(queue);
    return new Promise((resolve, reject) => queue.waiting.push({ size, prepare, resolve, reject }));
  }

  #grow(queue: SourceQueue, size: number): void {
    queue.size += size;
    this.#size += size;
    if (queue.size === 0) this.#queues.delete(queue.sourceId);
  }

  /** After the sockets have been read: requests that are parsed together find the code for it in the processor's cache. */
  #startSoon(queue: SourceQueue): void {
    if (this.#due.size === 0) setImmediate(this.#startDue);
    this.#due.add(queue);
  }

  readonly #startDue = (): void => {
    const due = [...this.#due];
    this.#due.clear();
    for (const queue of due) {
      for (let next; queue.started < TURN_SIZE && (next = queue.waiting.first); queue.waiting.dropFirst())
        this.#start(queue, next);
    }
  };

  #start(queue: SourceQueue, { size: expected, prepare, resolve, reject }: Waiting): void {
    let turn: Turn<unknown>;
    try {
      turn = prepare();
    } catch (error) {
      turn = { size: expected, write: () => Promise.reject(error) };
    }
    const { size } = turn;
    this.#grow(queue, size - expected);
    queue.started += size;
    const end = (): void => {
      queue.started -= size;
      this.#grow(queue, -size);
      if (queue.waiting.size > 0) this.#startSoon(queue);
    };
    const began = this.#mustRest(queue, size) ? performance.now() : null;
    const rest = (): unknown => (began ? setTimeout(end, Math.min(performance.now() - began, LONGEST_REST)) : end());
    const written = turn.write();
    written.then(rest, rest);
    (written as Promise<never>).then(resolve, reject);
  }

  /**
   * An event needs several turns of the event loop to be stored and sent, and would meet a flood in each. So while
   * others are sending, a flood rests for as long as it has worked.
   */
  #mustRest(queue: SourceQueue, size: number): boolean {
    const { sourceId, at } = this.#lastQuiet;
    return queue.size - size >= TURN_SIZE && sourceId !== queue.sourceId && performance.now() - at < SECOND;
  }
}
