import { chatSchema, type ChatSettings } from '../chat.js';
import type { DestinationKind } from '../contract.js';

export const discord: DestinationKind<ChatSettings> = {
  name: 'discord',
  title: 'Discord',
  about: "Posts a message through a channel's webhook.",
  schema: chatSchema('channel webhook'),
  example: { urlSecret: 'discord-url' },
  // A channel takes about 30 webhook messages a minute.
  defaults: { concurrency: 1, rate: { limit: 1, per: '2s' } },
  readsPayload: (settings) => settings.text !== undefined,
  open: async (settings, context) => (await import('./send.js')).openDiscord(settings, context),
};
