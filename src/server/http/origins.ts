// Who may send to an ingest address from where: web pages by CORS, and services by the CloudEvents handshake.
import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { sourceKind } from '../../kinds/sources/index.js';
import { truncate } from '../../model/text.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { IngestRefusal } from './ingestRefusals.js';

/** A browser's `Origin` has a scheme, or is `null`. A service such as Event Grid sends its bare host name there. */
export function pageOrigin({ origin }: IncomingHttpHeaders): string | null {
  return origin !== undefined && (origin === 'null' || origin.includes('://')) ? origin : null;
}

/** Lets a page read the answer if one of the sources lists its origin, and refuses it otherwise. */
export function checkOrigin(
  headers: IncomingHttpHeaders,
  response: ServerResponse,
  sources: () => readonly Source[],
): void {
  const origin = pageOrigin(headers);
  if (origin === null) return;
  if (
    !sources().some(({ definition }) =>
      sourceKind(definition.type).open?.origins(definition.configuration).includes(origin),
    )
  ) {
    response.removeHeader('access-control-allow-origin');
    const message = `Pages on ${truncate(origin, 200)} may not send events. List it in the source's "origins".`;
    throw new IngestRefusal(403, 'wrong-origin', message);
  }
  response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin');
}

/** The handshake only says that events are expected here. Each delivery still needs a key. */
export function answerOptions(headers: IncomingHttpHeaders, response: ServerResponse, source: Source | null): void {
  const answer: OutgoingHttpHeaders = { allow: 'POST, OPTIONS' };
  if (pageOrigin(headers) !== null) {
    answer['access-control-allow-methods'] = 'POST';
    answer['access-control-allow-headers'] = headers['access-control-request-headers'] ?? '';
    answer['access-control-max-age'] = '600';
  }
  const sender = headers['webhook-request-origin'];
  if (sender === undefined || !source || !sourceKind(source.definition.type).open)
    return void response.writeHead(204, answer).end();
  const consent = { 'webhook-allowed-origin': sender, 'webhook-allowed-rate': '*' };
  response.writeHead(200, { ...answer, ...consent, 'content-length': 0 }).end();
}
