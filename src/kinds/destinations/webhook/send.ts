// Sends a delivery as a binary-mode CloudEvent, signed as Standard Webhooks specifies.
import type { IncomingHttpHeaders } from 'node:http';
import { cloudEventMode, type HttpMessage } from '../../../model/cloudEvents.js';
import { LIMITS, megabytes } from '../../../model/limits.js';
import { isCost, readReport } from '../../../model/report.js';
import type { OutboundRequest, OutboundResponse } from '../../../network/contract.js';
import { isUrlTemplate } from '../../../templates/urlTemplate.js';
import type { BuiltRequest, Message, Outcome, Sender, SenderContext } from '../contract.js';
import { cloudEventOf, templateInputOf } from '../message.js';
import { outcomeOf, probe } from '../outcome.js';
import { parseSigningKeys, signature } from '../signing.js';
import { requireSecret, resolveTarget } from '../target.js';
import { failureIn } from './answer.js';
import { withOAuth } from './oauth.js';
import { compileRequest } from './request.js';
import type { WebhookSettings } from './settings.js';

const UNREADABLE_COST = 'Its sluice-cost header was not a plain number such as 1.25, so no cost is recorded.';

/** As in Knative's data plane contract, only a 200 carries a reply. */
function isReply(status: number, headers: IncomingHttpHeaders): boolean {
  return status === 200 && cloudEventMode(headers) !== null;
}

function replyOutcome({ status, headers, body, cut }: OutboundResponse): Outcome {
  const cause =
    cut === 'too-large'
      ? `It is larger than ${megabytes(LIMITS.requestBytes)}, which is the limit.`
      : 'It broke off before its end.';
  return { kind: 'delivered', status, reply: cut === null ? { headers, body } : cause };
}

function writeMessage(message: Message, built: BuiltRequest | undefined): HttpMessage {
  if (!built) return cloudEventOf(message);
  const { event, body } = message;
  // The reference may be a person's id, which must not travel beside a body that leaves it out.
  const issueRef = built.data === body ? event.issueRef : null;
  const { headers } = cloudEventOf({ ...message, event: { ...event, issueRef }, body: built.data ?? body });
  if (built.contentType === null) delete headers['content-type'];
  else headers['content-type'] = built.contentType;
  return { headers, body: Buffer.from(built.body ?? '') };
}

export function openWebhook(destination: WebhookSettings, context: SenderContext): Sender {
  const { outbound, timeout } = context;
  const { url, method, oauth, signingSecret, errorPointer } = destination;
  const build = compileRequest(destination);
  const isTemplated = isUrlTemplate(url);
  // A probe has no payload, so it goes to the part of the address that is fixed.
  const target = resolveTarget(isTemplated ? { ...destination, url: url.split('{{', 1)[0] } : destination, context);
  const { origin, headers: fixedHeaders } = target;
  const request = oauth ? withOAuth(oauth, context) : (each: OutboundRequest) => outbound.request(each);
  const keys =
    signingSecret === undefined
      ? parseSigningKeys(context.ownSigningKeys)
      : parseSigningKeys(requireSecret(context, signingSecret), `The secret "${signingSecret}"`);
  const takesReply = destination.reply !== undefined;
  const bodyLimit: OutboundRequest['bodyLimit'] = (status, headers) =>
    errorPointer || (takesReply && isReply(status, headers)) ? LIMITS.requestBytes : undefined;
  if (takesReply) fixedHeaders.prefer = ['reply', fixedHeaders.prefer ?? []].flat().join(', ');

  const send: Sender['send'] = async (message) => {
    const { id, callbackUrl } = message;
    const built = build?.(templateInputOf(message));
    const path = isTemplated && built?.url ? built.url.slice(origin.length) : target.path;
    const { headers, body } = writeMessage(message, built);
    const timestamp = String(Math.floor(Date.now() / 1000));
    Object.assign(headers, fixedHeaders);
    headers['webhook-id'] = id;
    headers['webhook-timestamp'] = timestamp;
    headers['webhook-signature'] = signature(keys, id, timestamp, body);
    if (callbackUrl) headers['sluice-callback'] = callbackUrl;
    const result = await request({ origin, path, method, headers, body, timeout, bodyLimit });
    const replied = takesReply && 'status' in result && isReply(result.status, result.headers);
    const outcome = replied ? replyOutcome(result) : (failureIn(result, errorPointer) ?? outcomeOf(result));
    if (callbackUrl && outcome.kind === 'delivered') return { kind: 'started', status: outcome.status };
    const cost = 'headers' in result ? result.headers['sluice-cost'] : undefined;
    if (!cost) return outcome;
    // The work is done, so a cost that cannot be read fails nothing.
    const report = isCost(Number(cost)) ? { cost: Number(cost) } : { summary: UNREADABLE_COST };
    return { ...outcome, report: readReport(report) };
  };
  return { send, probe: () => probe(context, target) };
}
