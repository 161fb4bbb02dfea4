// Sends a delivery as a binary-mode CloudEvent, signed as Standard Webhooks specifies.
import type { IncomingHttpHeaders } from 'node:http';
import { cloudEventMode, writeBinary } from '../model/cloudEvents.js';
import type { WebhookDestination } from '../model/definitions.js';
import { LIMITS } from '../model/limits.js';
import type { OutboundResponse, Outcome, Sender, SenderContext } from './contract.js';
import { guardedSender, outcomeOf } from './outcome.js';
import { parseSigningKeys, signature } from './signing.js';
import { requireSecret, resolveTarget } from './target.js';

function isReply(status: number, headers: IncomingHttpHeaders): boolean {
  return status < 300 && cloudEventMode(headers) !== null;
}

function replyLimit(status: number, headers: IncomingHttpHeaders): number | undefined {
  return isReply(status, headers) ? LIMITS.requestBytes : undefined;
}

function replyOutcome({ status, headers, body, cut }: OutboundResponse): Outcome {
  if (cut === null) return { kind: 'delivered', status, reply: { headers, body } };
  if (cut === 'interrupted')
    return { kind: 'unanswered', status, message: "The receiver's reply broke off before its end." };
  const limit = `${LIMITS.requestBytes / 2 ** 20} MB`;
  return { kind: 'rejected', status, message: `The receiver's reply is larger than ${limit}, which is the limit.` };
}

export function createWebhookSender(destination: WebhookDestination, context: SenderContext): Sender {
  return guardedSender(() => {
    const { outbound, timeout } = context;
    const { origin, path, headers: fixedHeaders } = resolveTarget(destination, context);
    const { signingSecret } = destination;
    const keys =
      signingSecret === undefined
        ? parseSigningKeys(context.ownSigningKeys)
        : parseSigningKeys(requireSecret(context, signingSecret), `The secret "${signingSecret}"`);
    const bodyLimit = destination.reply === undefined ? undefined : replyLimit;

    return async ({ id, event, sourceName, body: data }) => {
      const { headers, body } = writeBinary(event, data, { id, source: `/sluice/sources/${sourceName}` });
      const timestamp = String(Math.floor(Date.now() / 1000));
      Object.assign(headers, fixedHeaders);
      headers['webhook-id'] = id;
      headers['webhook-timestamp'] = timestamp;
      headers['webhook-signature'] = signature(keys, id, timestamp, body);
      const result = await outbound.post({ origin, path, headers, body, timeout, bodyLimit });
      const replied = bodyLimit && 'status' in result && isReply(result.status, result.headers);
      return replied ? replyOutcome(result) : outcomeOf(result);
    };
  });
}
