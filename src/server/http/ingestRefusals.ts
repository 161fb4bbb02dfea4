// Why a request to an ingest address is refused.
import type { IncomingHttpHeaders } from 'node:http';
import type { Signing } from '../../kinds/sources/contract.js';
import { senderOf } from '../../kinds/sources/index.js';
import type { SourceDefinition } from '../../model/definitions.js';
import { InputError, LimitError, messageOf, OverloadError } from '../../model/errors.js';
import type { RefusalReason } from '../../model/intake.js';
import { withoutValues } from '../process/log.js';
import { HttpError } from './http.js';

/** Amazon SNS sends its credentials only after a challenge that names Basic and a realm. */
const CHALLENGE = { 'www-authenticate': ['Basic realm="Sluice"', 'Bearer'] };

export class IngestRefusal extends HttpError {
  readonly reason: RefusalReason;

  constructor(status: number, reason: RefusalReason, message: string) {
    super(status, message, status === 401 ? CHALLENGE : {});
    this.reason = reason;
  }
}

function mismatch(source: SourceDefinition | undefined): string {
  const sender = source && senderOf(source);
  if (sender?.givesSecret && source?.signingSecret === undefined)
    return `The source lacks ${sender.title}'s signing secret. Store it, and name it as the source's signingSecret.`;
  return "The signature does not match. Check that the webhook has this source's secret.";
}

export function unauthorized(
  headers: IncomingHttpHeaders,
  hasKey: boolean,
  signing: Signing,
  source: SourceDefinition | undefined,
): IngestRefusal {
  if (signing === 'stale-signature') {
    const message = "The signature matches, but its time is too far from now. Check this server's clock.";
    return new IngestRefusal(401, signing, message);
  }
  if (signing === 'wrong-signature' || (headers['x-hub-signature-256'] ?? headers['x-hub-signature']) !== undefined)
    return new IngestRefusal(401, 'wrong-signature', mismatch(source));
  if (hasKey) return new IngestRefusal(401, 'wrong-key', 'The key is unknown, or has been revoked.');
  const message =
    'Sign the request with the source\'s webhook secret, or send an ingest key as "Authorization: Bearer <key>".';
  return new IngestRefusal(401, 'no-credentials', message);
}

/** What may be kept of a refusal. No enrichment has seen the body, so nothing that is quoted from it is. */
export function recordOf(error: unknown): [reason: RefusalReason, message: string] {
  if (error instanceof IngestRefusal) return [error.reason, error.message];
  if (error instanceof HttpError) return ['invalid', error.message];
  if (error instanceof InputError) return [error instanceof LimitError ? 'too-large' : 'invalid', withoutValues(error)];
  return ['unavailable', error instanceof OverloadError ? messageOf(error) : 'The request could not be stored.'];
}
