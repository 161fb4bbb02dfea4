// Posts a delivery to a Discord channel's webhook.
import { truncate } from '../../../model/text.js';
import { chatText, type ChatSettings, type Markup } from '../chat.js';
import type { Sender, SenderContext } from '../contract.js';
import { outcomeOf } from '../outcome.js';
import { resolveTarget } from '../target.js';

const SUPPRESS_EMBEDS = 4;
const SPECIAL = /[\\*_~|`#<>[\]()]/g;
/** A backslash would become part of it. */
const PLAIN_ADDRESS = /^https?:\/\/[\w.~:/?#&=%+-]+$/;

/** Text cannot format the message, or hide a link behind a label. */
function escapeText(text: string): string {
  return PLAIN_ADDRESS.test(text) ? text : text.replace(SPECIAL, '\\$&');
}

const MARKUP: Markup = {
  length: 2000,
  cut: truncate,
  escapeText,
  escapeValues: (values) => values.map(escapeText),
  link: escapeText,
};

/** Without a version, Retry-After can be in milliseconds. Without `wait`, a message that is not saved gives no error. */
function versionedAndWaiting(origin: string, path: string): string {
  const url = new URL(origin + path.replace(/^\/api\/webhooks\//, '/api/v10/webhooks/'));
  url.searchParams.set('wait', 'true');
  return url.pathname + url.search;
}

export function openDiscord(destination: ChatSettings, context: SenderContext): Sender {
  const { outbound, timeout } = context;
  const target = resolveTarget(destination, context);
  const path = versionedAndWaiting(target.origin, target.path);
  // Discord may block an agent that is not in this form.
  const headers = { ...target.headers, 'content-type': 'application/json', 'user-agent': 'DiscordBot (Sluice, 1)' };
  const textOf = chatText(destination, MARKUP);

  const send: Sender['send'] = async (message) => {
    const content = textOf(message);
    const body = Buffer.from(JSON.stringify({ content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS }));
    return outcomeOf(await outbound.request({ ...target, path, headers, body, timeout }));
  };
  return { send };
}
