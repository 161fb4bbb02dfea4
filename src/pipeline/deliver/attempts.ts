import type { Message, Outcome, Sender } from '../../kinds/destinations/contract.js';
import type { Delivery } from '../../model/delivery.js';
import type { Tx } from '../../store/write/tx.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Integration } from '../catalog/resources.js';
import type { Permit } from '../cluster/leases.js';
import { Headroom } from '../guard/headroom.js';
import { lockLedgers } from '../guard/sharing.js';
import type { Result } from './afterAttempt.js';
import { Breaker } from './breaker.js';
import { callbackPath } from './callbacks.js';
import type { Consumers } from './consumers.js';
import { showRunning, stopShowing } from './longRuns.js';
import type { Messages } from './messages.js';
import { optionsOf } from './options.js';
import { pauseIntegration } from './pause.js';
import { redactedFor } from './redact.js';
import { recordResults } from './results.js';
import { openSender, targetOf, type SenderTools } from './senders.js';
import { needsStart, startRuns, type Start, type Taken } from './start.js';

export interface AttemptTools extends SenderTools {
  messages: Messages;
  publicUrl: string;
}

interface Started {
  delivery: Delivery;
  isStored: boolean;
  isSettled: boolean;
  /** Null when there is no body. */
  message: Message | null;
}

interface Sent extends Result {
  /** The breaker of the destination that it went to. */
  breaker: Breaker;
}

const NO_BODY: Outcome = { kind: 'rejected', status: null, message: 'Its event is no longer stored.' };
const NOT_SENT: Outcome = {
  kind: 'unavailable',
  status: null,
  message: 'Sluice stopped, or could not send it within half of its timeout.',
};

/** A success in time ends a delivery whatever has been done to it meanwhile. A batch that fails may have to be split. */
function needsReading({ delivery, isStored, isSettled }: Started, { kind, report }: Outcome, now: number): boolean {
  if (kind !== 'delivered') return isStored || delivery.form === 'batch';
  return isStored && !(isSettled && !report && now < delivery.dueAt && delivery.position > 0);
}

/** One write for the results of every worker. */
async function recordAll(tx: Tx, items: { result: Result; permit: Permit; catalog: Catalog }[]): Promise<Delivery[]> {
  for (const { permit } of items) permit.check(tx);
  const { catalog } = items[0] as { catalog: Catalog };
  const results = items.map(({ result }) => result);
  await lockLedgers(
    tx,
    catalog,
    results.flatMap(({ delivery, isStored }) => (isStored ? delivery.integrationId : [])),
  );
  return recordResults(tx, catalog, results);
}

/** The three parts of an attempt at one of an integration's deliveries: to start it, to send it and to record it. */
export class Attempts {
  integration: Integration;
  breaker: Breaker;
  readonly #tools: AttemptTools;
  readonly #permit: Permit;
  readonly #consumers: Consumers;
  readonly #headroom = new Headroom();
  #target: string;
  #sender: Promise<Sender> | null = null;

  constructor(tools: AttemptTools, integration: Integration, permit: Permit, consumers: Consumers) {
    this.#tools = tools;
    this.integration = integration;
    this.breaker = new Breaker(tools.timings.probe);
    this.#permit = permit;
    this.#consumers = consumers;
    this.#target = targetOf(tools, integration);
  }

  /** Returns whether the destination is another now. */
  reconfigure(integration: Integration): boolean {
    const former = this.#target;
    this.#target = targetOf(this.#tools, integration);
    this.integration = integration;
    this.#sender = null;
    if (this.#target !== former) this.resetBreaker();
    return this.#target !== former;
  }

  resetBreaker(): void {
    this.breaker = new Breaker(this.#tools.timings.probe);
  }

  mayWork(): boolean {
    const { definition, deleted } = this.integration;
    return this.#permit.isActive && definition.enabled && !deleted;
  }

  /** Takes the delivery past the guards, and loads its message. */
  async start(taken: Delivery): Promise<Started | Start> {
    const { store, catalog, log, messages } = this.#tools;
    const isStored = needsStart(catalog, this.integration, taken, store.writes.state);
    let tries = 0;
    const nextTry = (): Taken => ({
      delivery: taken,
      isRepeat: tries++ > 0,
      probesFirst: this.#probesFirst(taken.attempts + 1),
    });
    const start: Start = isStored
      ? await this.#permit.persist(log, () => store.writes.submit(this.#startAll, nextTry(), 0, 'shared'))
      : {
          delivery: { ...taken, state: 'running', attempts: taken.attempts + 1, startedAt: Date.now() },
          isStarted: true,
        };
    const { delivery } = start;
    if (!start.isStarted || !delivery) return start;
    return {
      delivery,
      isStored,
      isSettled: start.isSettled === true,
      message: await this.#permit.persist(log, () => messages.load(delivery)),
    };
  }

  async send(started: Started, isProbe: boolean): Promise<Sent> {
    const { delivery, message } = started;
    const { breaker, integration } = this;
    const options = optionsOf(integration.definition);
    const source = message ? this.#tools.catalog.sources.withId(message.event.sourceId)?.definition : undefined;
    const startedAt = Date.now();
    let showing: Promise<void> | undefined;
    const show = (): unknown => (showing = showRunning(this.#tools, this.#permit, delivery));
    const timer = started.isStored ? undefined : setTimeout(show, this.#tools.timings.longRun);
    let outcome = NO_BODY;
    try {
      if (message) outcome = await this.#handOver(started, redactedFor(source, integration.definition, message));
    } finally {
      clearTimeout(timer);
    }
    const duration = Date.now() - startedAt;
    const wasDown = breaker.isDown;
    if (!options.isPulled && outcome !== NOT_SENT)
      breaker.record(
        outcome,
        { deliveryId: delivery.id, isFirst: delivery.attempts === 1, isProbe, startedAt },
        options,
      );
    if (outcome.kind === 'gone' && breaker === this.breaker)
      await this.#permit.persist(this.#tools.log, () => pauseIntegration(this.#tools, integration, outcome.message));
    const reply =
      outcome.kind === 'abandoned' && outcome.reply !== undefined
        ? this.#tools.replies.seal(delivery, outcome.reply)
        : undefined;
    if (showing) await showing;
    return {
      delivery,
      outcome,
      isStored: showing !== undefined || needsReading(started, outcome, this.#tools.store.writes.now()),
      probeDelay: breaker.probeDelay(options, delivery.attempts),
      isProbe,
      showsOutage: !wasDown && breaker.isDown === true,
      duration,
      event: message?.event,
      reply,
      breaker,
    };
  }

  /** Returns the delivery as it is afterwards. `isOutdated`: something else has changed it meanwhile. */
  async record(sent: Sent, isOutdated: boolean): Promise<Delivery> {
    const { store, catalog, log } = this.#tools;
    const { delivery, outcome, breaker } = sent;
    // An offer is on record already.
    if (outcome.kind === 'started' && outcome.status === null) return delivery;
    const permit = this.#permit;
    let tries = 0;
    // On a second try the store is asked, since a commit whose answer was lost may have gone through after all.
    const after = await permit.persist(log, () => {
      const isRepeat = tries++ > 0;
      if (isRepeat || isOutdated) sent.isStored = true;
      // Exclusive, it waits for a first try that the server may still be committing.
      return store.writes.submit(recordAll, { result: sent, permit, catalog }, 0, isRepeat ? 'exclusive' : 'shared');
    });
    stopShowing(permit, delivery);
    // The answer of a destination that has been changed meanwhile says nothing about the new one.
    return breaker === this.breaker ? after : { ...after, dueAt: Date.now() };
  }

  #probesFirst(attempt: number): boolean {
    // After a restart, only the delivery tells of an outage.
    return optionsOf(this.integration.definition).mostRuns < Infinity && (this.breaker.isDown ?? attempt > 1);
  }

  async #handOver({ delivery, isStored }: Started, message: Message): Promise<Outcome> {
    const { isPulled, reportsLater, timeout } = optionsOf(this.integration.definition);
    // A run on record is left at least half of its time. Past its end, the guards would let another run beside it.
    const patience = (): number =>
      isStored ? delivery.dueAt - timeout / 2 - this.#tools.store.writes.now() : Infinity;
    if (isPulled) return patience() > 0 ? this.#consumers.offer({ delivery, message }, patience()) : NOT_SENT;
    const sender = await (this.#sender ??= openSender(this.#tools, this.integration, this.#permit));
    const stillDown = this.#probesFirst(delivery.attempts) ? await sender.probe?.() : null;
    if (stillDown) return stillDown;
    if (reportsLater) message.callbackUrl = this.#tools.publicUrl + callbackPath(this.#tools.store.vault, delivery);
    return this.#permit.isActive && patience() > 0 ? sender.send(message) : NOT_SENT;
  }

  readonly #startAll = async (tx: Tx, taken: Taken[]): Promise<Start[]> => {
    this.#permit.check(tx);
    await lockLedgers(tx, this.#tools.catalog, [this.integration.id]);
    return startRuns(tx, this.#tools.catalog, this.integration.id, taken, this.#headroom);
  };
}
