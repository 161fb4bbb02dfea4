// A webhook's request, the events in it, and the form in which it waits on disk.
import { randomUUID } from 'node:crypto';
import type { IngestRequest } from '../../../kinds/sources/contract.js';
import { serviceOf, sourceKind } from '../../../kinds/sources/index.js';
import { scopedDigest } from '../../../model/digest.js';
import type { IncomingEvent } from '../../../model/event.js';
import { SEALED } from '../../../store/tables/sealed.js';
import type { WaitingWebhook } from '../../../store/tables/waitingWebhooks.js';
import type { Vault } from '../../../store/vault.js';

export interface ReceivedWebhook {
  /** The name of its kind of source. */
  service: string;
  request: IngestRequest;
  events: IncomingEvent[];
}

export function readWebhook(service: string, request: IngestRequest): ReceivedWebhook {
  return { service, request, events: sourceKind(service).receive.read(request, {}).events };
}

/** Equal for the webhooks of one issue on one source. Null for a webhook that is about none. */
export function itemOf(
  sourceId: number,
  { service, events: [event] }: Omit<ReceivedWebhook, 'request'>,
): string | null {
  const item = event ? serviceOf(service).lookUp.itemOf(event) : null;
  return item && scopedDigest(sourceId, item);
}

/** Equal for a webhook and its redelivery. */
export function keyOf(sourceId: number, { events }: ReceivedWebhook): string {
  return scopedDigest(sourceId, JSON.stringify(events.map(({ keys }) => keys[0] ?? randomUUID())));
}

export function sealWebhook(vault: Vault, sourceId: number, { service, request }: ReceivedWebhook): string {
  const { keptHeaders } = serviceOf(service).lookUp;
  const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => keptHeaders.test(name)));
  // The readers have refused any body that is not UTF-8.
  return vault.seal(
    SEALED.webhook.label(sourceId),
    `${JSON.stringify({ service, headers })}\n${request.body.toString()}`,
  );
}

function decrypt(vault: Vault, { sourceId, request }: WaitingWebhook): string {
  try {
    return vault.open(SEALED.webhook.label(sourceId), request);
  } catch (cause) {
    // The database opens only with the right key, so that is not the reason.
    throw new Error('Its copy on disk is damaged, and cannot be decrypted.', { cause });
  }
}

export function openWebhook(vault: Vault, webhook: WaitingWebhook): ReceivedWebhook {
  const { receivedAt } = webhook;
  const text = decrypt(vault, webhook);
  const end = text.indexOf('\n');
  const { service, headers } = JSON.parse(text.slice(0, end)) as { service: string } & Pick<IngestRequest, 'headers'>;
  const received = readWebhook(service, { path: '', headers, body: Buffer.from(text.slice(end + 1)) });
  // An event with no time of its own is dated by its arrival, not by the end of its wait.
  for (const event of received.events) {
    if (event.occurredAt !== null) continue;
    event.occurredAt = receivedAt;
    if (event.occurrence) event.occurrence.at = receivedAt;
  }
  return received;
}
