// What the chat destinations share: their settings, and the text of a message.
import { z } from 'zod';
import { valueAt } from '../../model/json/json.js';
import { webUrl } from '../../model/webUrl.js';
import { checkedBy, onlyKeys } from '../../schema/validate.js';
import { secretName, text } from '../../schema/values.js';
import { compileTemplate } from '../../templates/go/executor.js';
import { compileTextTemplate, type Escape } from '../../templates/textTemplate.js';
import type { Message } from './contract.js';
import { templateInputOf } from './message.js';
import { STORE_THE_ADDRESS } from './target.js';

const LINK_LENGTH = 1000;
/** The most specific first. */
const LINKED_ITEMS = ['comment', 'review', 'pull_request', 'issue'];

export interface ChatSettings {
  urlSecret: string;
  text?: string;
}

/** `webhook` is what the service calls the thing that is posted to. */
export function chatSchema(webhook: string): z.ZodType<ChatSettings> {
  return onlyKeys({
    url: z.never(STORE_THE_ADDRESS).optional(),
    urlSecret: secretName.meta({
      title: 'Secret that holds the address',
      description: `The stored secret that holds the ${webhook}'s address.`,
    }),
    text: checkedBy(text, compileTemplate).optional().meta({
      title: 'Message',
      description: 'A Go template for the message. Left out: the summary and a link.',
      control: 'template',
    }),
  });
}

/** How a service wants its text. */
export interface Markup {
  /** The most characters in a message. */
  length: number;
  cut(text: string, length: number): string;
  escapeText(text: string): string;
  escapeValues: Escape;
  /** It has no label, so that a reader sees where it leads. */
  link(address: string): string;
}

function linkLine({ body, burst }: Message, markup: Markup): string {
  for (const item of LINKED_ITEMS) {
    const url = webUrl(valueAt((burst?.first ?? body).value, item, 'html_url'));
    const link = url && markup.link(url.href);
    if (link && link.length <= LINK_LENGTH) return `\n${link}`;
  }
  return '';
}

function defaultText(message: Message, markup: Markup): string {
  const { event, burst } = message;
  const tail = (burst && burst.count > 1 ? ` (${burst.count} events)` : '') + linkLine(message, markup);
  return markup.cut(markup.escapeText(event.summary || event.eventType), markup.length - tail.length) + tail;
}

/** The template is compiled for the first message, so that a fault in it fails deliveries as any template's does. */
export function chatText({ text: template }: ChatSettings, markup: Markup): (message: Message) => string {
  if (template === undefined) return (message) => defaultText(message, markup).toWellFormed();
  let render: ReturnType<typeof compileTextTemplate> | undefined;
  return (message) => {
    render ??= compileTextTemplate(template, ['destination', 'text'], markup.escapeValues);
    const written = render(templateInputOf(message)).trim();
    if (written === '') throw new Error('The text template gave no text for this event.');
    return markup.cut(written, markup.length).toWellFormed();
  };
}
