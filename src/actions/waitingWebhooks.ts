// What people can see of, and do to, webhooks that are not yet events.
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../model/errors.js';
import type { Core } from '../pipeline/core.js';
import { prepareEvent, type PreparedEvent } from '../pipeline/ingest/prepare.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import { openDelivered } from '../pipeline/poll/delivered.js';
import type { Source } from '../pipeline/resources.js';
import { isSetAside, readWaiting, removeSetAside, type WaitingWebhook } from '../store/waitingWebhooks.js';
import { requireSource } from './lookup.js';

/** Each webhook is decrypted and parsed to describe it, so a page ends once it has read this much. */
const PAGE_TEXT = 32 * 1024 * 1024;

type Described = Partial<Pick<PreparedEvent, 'eventType' | 'issueRef' | 'summary'>>;

export type Waiting = Omit<WaitingWebhook, 'request'> & Described & { status: 'retrying' | 'queued' | 'failed' };

/** After enrichment, so that it shows nothing that `remove` or `hash` will take out. */
function describe({ store }: Core, source: Source, webhook: WaitingWebhook): Described {
  try {
    const [event] = openDelivered(store.vault, webhook).events;
    if (!event) return {};
    const { eventType, issueRef, summary } = prepareEvent(event, source.enrichment, new Map(), webhook.receivedAt);
    return { eventType, issueRef, summary };
  } catch {
    // Storing it fails in the same way, which records the cause.
    return {};
  }
}

/** Up to `limit`, oldest first. `isCut` when there are more, though it gives fewer. */
export async function listWaiting(
  core: Core,
  sourceId: string,
  after: number,
  limit: number,
): Promise<{ webhooks: Waiting[]; isCut: boolean }> {
  const source = requireSource(core, sourceId, true);
  const webhooks: Waiting[] = [];
  for (let read = 0; webhooks.length < limit; await setImmediate()) {
    const webhook = await readWaiting(core.store.sql, source.id, webhooks.at(-1)?.position ?? after);
    if (!webhook) break;
    if (read >= PAGE_TEXT) return { webhooks, isCut: true };
    const { request, isBehind, ...rest } = webhook;
    const status = isSetAside(webhook) ? 'failed' : isBehind || webhook.fault === null ? 'queued' : 'retrying';
    webhooks.push({ ...rest, ...describe(core, source, webhook), status });
    read += request.length;
  }
  return { webhooks, isCut: false };
}

export async function releaseWaiting(pipeline: Pipeline, author: string, sourceId: string): Promise<number> {
  await pipeline.catalog.sync();
  const source = requireSource(pipeline, sourceId, true);
  if (!source.definition.enabled && !source.deleted) {
    throw new InputError('The source is disabled. Enable it first.', ['sourceId']);
  }
  const count = await pipeline.webhooks.endWait(source);
  if (count > 0) pipeline.log.info({ source: source.name, author, count }, 'Waiting webhooks were released');
  return count;
}

export async function discardFailedWaiting(pipeline: Pipeline, author: string, sourceId: string): Promise<number> {
  await pipeline.catalog.sync();
  const source = requireSource(pipeline, sourceId, true);
  const count = await pipeline.store.journal.run((tx) => removeSetAside(tx.sql, source.id));
  if (count > 0) pipeline.log.warn({ source: source.name, author, count }, 'Failed webhooks were discarded');
  return count;
}
