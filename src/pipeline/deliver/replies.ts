// Takes what a delivery leads to back into a source: its own body, or the receiver's reply.
import type { Message, Outcome, Reply } from '../../kinds/destinations/contract.js';
import { destinationOf } from '../../kinds/destinations/index.js';
import { chainedEvent, plainReader } from '../../kinds/sources/index.js';
import type { Delivery } from '../../model/delivery.js';
import { InputError, messageOf } from '../../model/errors.js';
import type { IncomingEvent } from '../../model/event.js';
import { LIMITS } from '../../model/limits.js';
import { withMarkOf } from '../../model/notice.js';
import { findReply, type KeptReply } from '../../store/tables/replies.js';
import { SEALED } from '../../store/tables/sealed.js';
import type { Source } from '../catalog/resources.js';
import type { Ingest } from '../intake/ingest.js';
import type { Services } from '../services.js';
import type { Messages } from './messages.js';

const TOO_MANY_HOPS = `It has passed between sources ${LIMITS.hops} times, which is the limit. Is there a loop?`;

function notStored(cause: string): string {
  return `The receiver took it, so it is not sent again, but its reply was not stored. ${cause}`;
}

export class Replies {
  readonly #services: Services;
  readonly #ingest: Ingest;
  readonly #messages: Messages;

  constructor(services: Services, ingest: Ingest, messages: Messages) {
    this.#services = services;
    this.#ingest = ingest;
    this.#messages = messages;
  }

  async passOn(sourceName: string, message: Message, event: IncomingEvent): Promise<Outcome> {
    const target = this.#services.catalog.sources.named(sourceName);
    if (message.event.hops >= LIMITS.hops) return { kind: 'rejected', status: null, message: TOO_MANY_HOPS };
    if (!target?.definition.enabled)
      return { kind: 'unavailable', status: null, message: `The source "${sourceName}" is disabled.` };
    try {
      await this.#accept(target, message, [chainedEvent(target.definition, event)]);
      return { kind: 'delivered', status: null };
    } catch (error) {
      const kind = error instanceof InputError ? 'rejected' : 'unavailable';
      return { kind, status: null, message: `The event could not be stored: ${messageOf(error)}` };
    }
  }

  /** What becomes of the delivery that brought the reply. It throws only when the database fails. */
  async store(
    sourceName: string,
    message: Message,
    reply: Reply | string,
  ): Promise<{ kind: 'delivered' } | { kind: 'abandoned'; message: string; reply: Reply | null }> {
    const cause = typeof reply === 'string' ? reply : await this.#refusalOf(sourceName, message, reply);
    if (cause === null) return { kind: 'delivered' };
    return { kind: 'abandoned', message: notStored(cause), reply: typeof reply === 'string' ? null : reply };
  }

  seal({ id }: Delivery, reply: Reply | null): KeptReply {
    const headers = Object.entries(reply?.headers ?? {}).filter(([name]) => /^(ce-|content-type$)/.test(name));
    const text = reply && JSON.stringify([Object.fromEntries(headers), reply.body.toString('base64')]);
    return { deliveryId: id, sealed: text && this.#services.store.vault.seal(SEALED.reply.label(id), text) };
  }

  /** Tries a kept reply again. Returns why it is still not stored, or null. */
  async storeKept(delivery: Delivery): Promise<string | null> {
    const { store, catalog } = this.#services;
    const [kept, message] = await Promise.all([findReply(store.sql, delivery.id), this.#messages.load(delivery)]);
    if (!kept?.sealed || !message) return notStored('It did not arrive whole. Discard the delivery.');
    const { kind, settings } = destinationOf(catalog.integrations.withId(delivery.integrationId)?.definition ?? {});
    const sourceName = kind.repliesTo?.(settings);
    if (sourceName === undefined) return notStored('The integration no longer has a source for replies.');
    const opened = store.vault.open(SEALED.reply.label(delivery.id), kept.sealed);
    const [headers, body] = JSON.parse(opened) as [Reply['headers'], string];
    const cause = await this.#refusalOf(sourceName, message, { headers, body: Buffer.from(body, 'base64') });
    return cause && notStored(cause);
  }

  /**
   * The delivery is the events' identity, so an attempt that is repeated stores nothing twice. Of their own ids, only
   * one that the source's settings name counts, and not on a return to the source whose event may have lent it.
   */
  #accept(target: Source, { id, event, sourceName }: Message, incoming: IncomingEvent[]): Promise<unknown> {
    const { open, configuration } = plainReader(target.definition);
    const events = incoming.map((each) => ({
      ...each,
      keys: target.name === sourceName ? [] : open.picked(each.payload, configuration).keys,
      bareId: undefined,
      attributes: withMarkOf(event.attributes, each.attributes),
    }));
    return this.#ingest.accept({ sourceId: target.id, events, requestKey: `delivery ${id}`, hops: event.hops + 1 });
  }

  async #refusalOf(sourceName: string, message: Message, reply: Reply): Promise<string | null> {
    const target = this.#services.catalog.sources.named(sourceName);
    if (!target?.definition.enabled) return `The source "${sourceName}" is disabled. Enable it, and retry.`;
    if (message.event.hops >= LIMITS.hops) return TOO_MANY_HOPS;
    try {
      const { receive, configuration } = plainReader(target.definition);
      const { events } = receive.read({ path: '', ...reply }, configuration);
      await this.#accept(target, message, events);
      return null;
    } catch (error) {
      if (error instanceof InputError) return error.message;
      throw error;
    }
  }
}
