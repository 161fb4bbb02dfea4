import type { Comments } from '../../kinds/sources/comments.js';
import {
  PollError,
  type Connector,
  type PollPage,
  type PollRequest,
  type Wanted,
} from '../../kinds/sources/contract.js';
import { serviceOf, sourceKind } from '../../kinds/sources/index.js';
import { SECOND } from '../../model/duration.js';
import type { IncomingEvent } from '../../model/event.js';
import type { ServiceCredentials } from './credentials.js';
import type { RateLimitGroup } from './rateLimitGroup.js';

const REQUEST_TIMEOUT = 30 * SECOND;
/** After a failed look-up, no sender is kept waiting for another for this long. */
const LOOKUP_PAUSE = 15 * SECOND;

/** A connector that is made on first use, and keeps to its group's rate limit and turns. */
export class ServiceClient implements Connector {
  readonly credentials: ServiceCredentials;
  readonly group: RateLimitGroup;
  readonly #lookUpTime: number;
  readonly #wanted: Wanted | undefined;
  #made: Promise<Connector> | undefined;
  #pause: { until: number; failure: PollError } | null = null;

  constructor(credentials: ServiceCredentials, group: RateLimitGroup, lookUpTime: number, wanted?: Wanted) {
    this.credentials = credentials;
    this.group = group;
    this.#lookUpTime = lookUpTime;
    this.#wanted = wanted;
  }

  async streams(signal: AbortSignal): Promise<string[]> {
    const connector = await this.#connector;
    return this.#inTurn(() => connector.streams(signal));
  }

  async *poll(stream: string, request: PollRequest): AsyncGenerator<PollPage> {
    const pages = (await this.#connector).poll(stream, request)[Symbol.asyncIterator]();
    for (;;) {
      const next = await this.#inTurn(() => pages.next());
      if (next.done) return;
      yield next.value;
    }
  }

  /** It takes no turn, so that a long pass keeps no webhook waiting. */
  async complete(events: IncomingEvent[], signal: AbortSignal): Promise<IncomingEvent[]> {
    try {
      const completed = await (await this.#connector).complete(events, signal);
      if (!signal.aborted) this.#pause = null;
      return completed;
    } catch (error) {
      const { title } = sourceKind(this.credentials.connection.type);
      // A signal ended it, which may be that of another webhook that shared the request.
      const failure =
        error instanceof DOMException ? new PollError('unreachable', `${title} did not answer in time.`) : error;
      this.group.note(failure);
      if (failure instanceof PollError && failure !== this.#pause?.failure) {
        this.#pause = { until: performance.now() + LOOKUP_PAUSE, failure };
      }
      throw failure;
    }
  }

  /** For a webhook whose sender is waiting. Takes a few seconds at most. */
  completeQuickly(events: IncomingEvent[]): Promise<IncomingEvent[]> {
    const pause = this.#pause;
    const isPaused = pause !== null && performance.now() < pause.until;
    return this.complete(events, isPaused ? AbortSignal.abort(pause.failure) : AbortSignal.timeout(this.#lookUpTime));
  }

  /** For a kind that writes comments. */
  async withComments<Result>(work: (comments: Comments) => Promise<Result>): Promise<Result> {
    const { comments } = await this.#connector;
    return this.#inTurn(() => work(comments as Comments));
  }

  get #connector(): Promise<Connector> {
    const { connection, credential } = this.credentials;
    return (this.#made ??= serviceOf(connection.type).connect(connection.configuration, credential, {
      requestTimeout: REQUEST_TIMEOUT,
      beforeRequest: () => this.group.throwIfLimited(),
      wanted: this.#wanted,
    }));
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.group.inTurn(() =>
      work().catch((error: unknown) => {
        this.group.note(error);
        throw error;
      }),
    );
  }
}
