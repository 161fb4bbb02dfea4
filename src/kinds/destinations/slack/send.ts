// Posts a delivery to a Slack incoming webhook.
import { chatText, type ChatSettings, type Markup } from '../chat.js';
import type { Sender, SenderContext } from '../contract.js';
import { outcomeOf } from '../outcome.js';
import { resolveTarget } from '../target.js';
import { escapeAddress, escapeText, escapeValues } from './markup.js';

/** Slack names the fault in its response. Only these known names are shown, since the address is a secret. */
const SLACK_ERRORS = new Set([
  'action_prohibited',
  'channel_is_archived',
  'channel_not_found',
  'invalid_blocks',
  'invalid_payload',
  'invalid_token',
  'no_service',
  'no_team',
  'no_text',
  'posting_to_general_channel_denied',
  'team_disabled',
]);

/** Cuts neither an entity nor a `<…>` in half. */
function fit(text: string, length: number): string {
  if (text.length <= length) return text;
  const kept = text.slice(0, length - 1).replace(/(?:<[^<>]*|&[a-z]{0,3}|[\uD800-\uDBFF])$/, '');
  return `${kept}…`;
}

const MARKUP: Markup = {
  // Slack's limit for the text of a section.
  length: 3000,
  cut: fit,
  escapeText,
  escapeValues,
  link: (address) => `<${escapeAddress(address)}>`,
};

/**
 * Slack turns bare addresses and names in a message's `text` into links, and only a block can opt out, with
 * `verbatim`. Beside a block, `text` serves for notifications.
 */
function slackMessage(text: string): Buffer {
  const blocks = [{ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } }];
  return Buffer.from(JSON.stringify({ text, blocks, parse: 'none', unfurl_links: false, unfurl_media: false }));
}

export function openSlack(destination: ChatSettings, context: SenderContext): Sender {
  const { outbound, timeout } = context;
  const target = resolveTarget(destination, context);
  const headers = { ...target.headers, 'content-type': 'application/json' };
  const textOf = chatText(destination, MARKUP);

  const send: Sender['send'] = async (message) => {
    const result = await outbound.request({ ...target, headers, body: slackMessage(textOf(message)), timeout });
    const fault = 'body' in result ? result.body.toString() : '';
    return outcomeOf(result, SLACK_ERRORS.has(fault) ? `Slack says ${fault}.` : undefined);
  };
  return { send };
}
