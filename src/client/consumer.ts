import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import {
  CancellationsDocument,
  OffersDocument,
  ReportRunDocument,
  type OfferFragment,
} from '../generated/cli/graphql.js';
import { MINUTE, SECOND } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import { CANCELLED, keepExtending } from './deadline.js';
import { accepted } from './errors.js';
import { validResult, type Result } from './report.js';
import { follow, withRetries, type Following } from './retry.js';
import type { Transport } from './transport.js';

export type Offer = OfferFragment;

export interface Ending extends Result {
  /** By default true, unless the run was told to stop. */
  succeeded?: boolean;
  /** Why it failed. */
  reason?: string;
  /** Whether a failure is offered again, as it is by default. */
  retry?: boolean;
}

/** `signal` aborts when the run is cancelled or its time is running out. Throwing fails the run. */
export type Handler = (offer: Offer, signal: AbortSignal) => Ending | void | Promise<Ending | void>;

export interface ConsumeOptions extends Following {
  /** Takes no more deliveries. Those under way are finished and reported. */
  signal?: AbortSignal;
  /** Tells those under way to stop too. */
  force?: AbortSignal;
  concurrency?: number;
  /** Milliseconds that the handler needs to stop. It is told this long before its time runs out. */
  timeToEnd?: number;
  /** Takes a sentence about each delivery's end, for a log. */
  onNotice?: (message: string) => void;
  /** Called when no more deliveries are taken, if some are still under way. */
  onFinishing?: (count: number) => void;
}

const ANSWER_TIMEOUT = 20 * SECOND;

/** For an offer that no command ran for. Left without a cost, it would be charged the estimate. */
export const givenBack = (reason: string): Ending => ({ succeeded: false, reason, retry: true, cost: 0 });

export class Consumer {
  readonly #api: Transport;
  readonly #handler: Handler;
  readonly #options: ConsumeOptions;
  readonly #limit: LimitFunction;
  /** Aborts with the first error that no later delivery would be spared. */
  readonly #broken = new AbortController();
  readonly #stop: AbortSignal;
  readonly #force: AbortSignal;
  /** After an outage the server may offer again what is under way here, or was finished a moment ago. */
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #done = new LRUCache<string, true>({ max: 10_000 });
  /** What stops each run that is under way, by the id of its delivery. */
  readonly #stoppers = new Map<string, AbortController>();
  /** Offers and cancellations come by two connections, so a cancellation may overtake its offer. */
  readonly #cancelled = new LRUCache<string, true>({ max: 10_000, ttl: MINUTE });

  constructor(api: Transport, handler: Handler, options: ConsumeOptions) {
    this.#api = api;
    this.#handler = handler;
    this.#options = options;
    this.#limit = pLimit(options.concurrency ?? 1);
    this.#force = AbortSignal.any(options.force ? [options.force] : []);
    this.#stop = AbortSignal.any([this.#broken.signal, this.#force, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, this.#force, this.#stop);
    this.#force.addEventListener('abort', () => {
      for (const stopper of this.#stoppers.values()) stopper.abort('The consumer was stopped during the run.');
    });
  }

  async run(integration: string): Promise<void> {
    const variables = { integration, window: this.#limit.concurrency };
    const following = { ...this.#options, signal: this.#stop };
    const offers = follow((call) => this.#api.subscribe(OffersDocument, variables, call), following);
    // What is being finished after a signal can still be cancelled.
    const finished = new AbortController();
    this.#followCancellations(integration, finished.signal).catch((error: unknown) => this.#broken.abort(error));
    try {
      for await (const offer of offers) this.#take(offer);
    } catch (error) {
      this.#broken.abort(error);
    }
    if (this.#underWay.size > 0) this.#options.onFinishing?.(this.#underWay.size);
    await Promise.all(this.#underWay.values());
    finished.abort();
    this.#broken.signal.throwIfAborted();
  }

  /** Each connection begins with those that have yet to stop, so an outage loses none. */
  async #followCancellations(integration: string, signal: AbortSignal): Promise<void> {
    const cancellations = follow((call) => this.#api.subscribe(CancellationsDocument, { integration }, call), {
      signal,
    });
    for await (const { deliveryId } of cancellations) {
      this.#cancelled.set(deliveryId, true);
      this.#stoppers.get(deliveryId)?.abort(CANCELLED);
    }
  }

  #take(offer: Offer): void {
    const { messageId } = offer;
    const receivedAt = performance.now();
    // A repeated offer waits for the outcome of the one before, and its time passes meanwhile.
    const work: Promise<void> = Promise.resolve(this.#underWay.get(messageId))
      .then(() =>
        this.#handle({ ...offer, secondsLeft: offer.secondsLeft - (performance.now() - receivedAt) / SECOND }),
      )
      .catch((error: unknown) => this.#broken.abort(error))
      .finally(() => this.#underWay.get(messageId) === work && this.#underWay.delete(messageId));
    this.#underWay.set(messageId, work);
  }

  async #handle(offer: Offer): Promise<void> {
    if (this.#done.has(offer.messageId)) return this.#report(offer, { succeeded: true, cost: 0 });
    const [stopper, finished] = [new AbortController(), new AbortController()];
    if (this.#cancelled.has(offer.id)) stopper.abort(CANCELLED);
    this.#stoppers.set(offer.id, stopper);
    void keepExtending(this.#api, offer, this.#options.timeToEnd ?? 0, finished.signal, (reason) =>
      stopper.abort(reason),
    );
    const ending = await this.#limit(() => this.#work(offer, stopper.signal));
    finished.abort();
    this.#stoppers.delete(offer.id);
    if (ending.succeeded) this.#done.set(offer.messageId, true);
    await this.#report(offer, ending);
    const about = [offer.eventType, offer.issueRef].filter(Boolean).join(' ');
    this.#note(`Delivery ${offer.id} (${about}) ${ending.succeeded ? 'is done.' : `failed. ${ending.reason}`}`);
  }

  async #work(offer: Offer, signal: AbortSignal): Promise<Ending> {
    if (this.#stop.aborted) return givenBack('The consumer was stopped before it began.');
    if (signal.aborted) return givenBack(String(signal.reason));
    let ending: Ending;
    try {
      ending = (await this.#handler(offer, signal)) ?? {};
    } catch (error) {
      ending = { succeeded: false, reason: signal.aborted ? undefined : messageOf(error) };
    }
    const result = validResult(ending, (reason) => this.#note(`Delivery ${offer.id}: A field is ignored. ${reason}`));
    if (ending.succeeded ?? !signal.aborted) return { ...result, succeeded: true };
    const reason =
      ending.reason ?? (signal.aborted ? String(signal.reason) : (result.summary ?? 'The consumer failed it.'));
    return { ...result, succeeded: false, reason, retry: ending.retry };
  }

  #note(message: string): void {
    this.#options.onNotice?.(message);
  }

  async #report({ id, attempt }: Offer, ending: Ending): Promise<void> {
    const input = { deliveryId: id, attempt, ...ending };
    const report = () => this.#api.run(ReportRunDocument, { input }, { timeout: ANSWER_TIMEOUT });
    const retrying = {
      // The deadline has the effect of a failure that cost nothing, so that is not worth delaying an exit for.
      signal: ending.succeeded || ending.cost ? this.#force : this.#stop,
      onOutage: () => this.#note(`Delivery ${id} will be reported when the server is back.`),
    };
    try {
      accepted(await withRetries(report, retrying));
    } catch (error) {
      if (!ending.succeeded) return this.#note(`The failure of delivery ${id} was not reported. ${messageOf(error)}`);
      this.#note(
        `Delivery ${id} is done but not acknowledged. To keep it from running again: sluice deliveries discard ${id}`,
      );
      throw error;
    }
  }
}
