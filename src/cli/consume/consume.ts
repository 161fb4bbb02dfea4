import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import {
  AcknowledgeDocument,
  ExtendDocument,
  OffersDocument,
  RejectDocument,
  type OfferFragment,
} from '../../generated/cli/graphql.js';
import { SECOND } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import { accepted, Api } from '../client/api.js';
import { follow } from '../client/follow.js';
import { persist } from '../client/refusals.js';
import { endingSignals } from '../signals.js';
import { counted, note } from '../terminal/output.js';
import { runCommand, type Command, type Setback } from './runCommand.js';

const ANSWER_TIMEOUT = 20 * SECOND;
/** Bounds on the time between extensions, which hold however far this machine's clock is from the server's. */
const EXTENSION_GAP = { least: 100, most: 30 * SECOND };

class Consumer {
  readonly #api = new Api();
  readonly #command: Command;
  readonly #limit: LimitFunction;
  readonly #signals = endingSignals();
  /** Aborts with the first error that no later delivery would be spared. */
  readonly #broken = new AbortController();
  readonly #stop = AbortSignal.any([this.#signals.stop, this.#broken.signal]);
  /** After an outage the server may offer again what is under way here, or was finished a moment ago. */
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #done = new LRUCache<string, true>({ max: 10_000 });

  constructor(command: Command, concurrency: number) {
    this.#command = command;
    this.#limit = pLimit(concurrency);
    setMaxListeners(0, this.#signals.force);
  }

  async run(integration: string): Promise<void> {
    const variables = { integration, window: this.#limit.concurrency };
    const offers = follow(
      (call) => this.#api.subscribe(OffersDocument, variables, call),
      this.#stop,
      () => note(`Taking the deliveries of ${integration} from ${this.#api.url}.`),
    );
    try {
      for await (const offer of offers) this.#take(offer);
    } catch (error) {
      this.#broken.abort(error);
    }
    if (this.#underWay.size > 0 && this.#signals.stop.aborted)
      note(`Finishing ${counted(this.#underWay.size, 'delivery', 'deliveries')}. A second signal stops at once.`);
    await Promise.all(this.#underWay.values());
    this.#broken.signal.throwIfAborted();
  }

  #take(offer: OfferFragment): void {
    const { messageId } = offer;
    // A repeated offer waits for the outcome of the one before.
    const work: Promise<void> = Promise.resolve(this.#underWay.get(messageId))
      .then(() => this.#handle(offer))
      .catch((error: unknown) => this.#broken.abort(error))
      .finally(() => this.#underWay.get(messageId) === work && this.#underWay.delete(messageId));
    this.#underWay.set(messageId, work);
  }

  async #handle(offer: OfferFragment): Promise<void> {
    if (this.#done.has(offer.messageId)) return this.#answer(offer, null);
    const finished = new AbortController();
    void this.#keepExtending(offer, finished.signal);
    const setback = await this.#limit(() => this.#work(offer));
    finished.abort();
    if (!setback) this.#done.set(offer.messageId, true);
    await this.#answer(offer, setback);
    const about = [offer.eventType, offer.issueRef].filter(Boolean).join(' ');
    note(`Delivery ${offer.id} (${about}) ${setback ? `failed. ${setback.reason}` : 'is done.'}`);
  }

  async #work(offer: OfferFragment): Promise<Setback> {
    if (this.#stop.aborted) return { reason: 'The consumer was stopped before it began.', retry: true };
    return runCommand(this.#command, offer, this.#signals.force).catch((error: unknown) => {
      this.#broken.abort(error);
      return { reason: messageOf(error), retry: true };
    });
  }

  async #keepExtending({ id, acknowledgeBy }: OfferFragment, signal: AbortSignal): Promise<void> {
    const gapBefore = (deadline: string): number =>
      Math.min(Math.max((Date.parse(deadline) - Date.now()) / 3, EXTENSION_GAP.least), EXTENSION_GAP.most);
    let gap = gapBefore(acknowledgeBy);
    while (await sleep(gap, true, { signal }).catch(() => false)) {
      // A failure here needs no handling: an acknowledgement counts however late it is.
      const extended = await this.#api
        .run(ExtendDocument, { id }, { signal, timeout: ANSWER_TIMEOUT })
        .catch(() => null);
      if (extended?.acknowledgeBy) gap = gapBefore(extended.acknowledgeBy);
    }
  }

  async #answer({ id }: OfferFragment, setback: Setback): Promise<void> {
    const call = { timeout: ANSWER_TIMEOUT };
    if (setback) {
      // If this does not arrive, the deadline has the same effect.
      await this.#api.run(RejectDocument, { input: { deliveryId: id, ...setback } }, call).catch(() => {});
      return;
    }
    const onOutage = (): void => note(`Delivery ${id} will be acknowledged when the server is back.`);
    const patience = { signal: this.#signals.force, onOutage };
    try {
      accepted(await persist(() => this.#api.run(AcknowledgeDocument, { id }, call), patience));
    } catch (error) {
      note(
        `Delivery ${id} is done but not acknowledged. To keep it from running again: sluice deliveries discard ${id}`,
      );
      throw error;
    }
  }
}

export function consume(
  integration: string,
  [program = '', ...args]: string[],
  { concurrency, timeout }: { concurrency: number; timeout?: number },
): Promise<void> {
  return new Consumer({ program, args, timeout }, concurrency).run(integration);
}
