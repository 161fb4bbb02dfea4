import { chatSchema, type ChatSettings } from '../chat.js';
import type { DestinationKind } from '../contract.js';

export const slack: DestinationKind<ChatSettings> = {
  name: 'slack',
  title: 'Slack',
  about: 'Posts a message through an incoming webhook.',
  schema: chatSchema('incoming webhook'),
  example: { urlSecret: 'slack-url' },
  // Slack takes about one message a second.
  defaults: { concurrency: 1, rate: { limit: 1, per: '1s' } },
  readsPayload: (settings) => settings.text !== undefined,
  open: async (settings, context) => (await import('./send.js')).openSlack(settings, context),
};
