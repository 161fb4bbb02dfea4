// Yoga's `createPubSub` behind graphql-ws, with the part of Sluice's schema that the subscribers select. It stores
// nothing, and graphql-ws runs Yoga's executor directly, with no plugin in between.
import { setMaxListeners } from 'node:events';
import { normalizedExecutor } from '@graphql-tools/executor';
import { useServer } from 'graphql-ws/use/ws';
import { createPubSub, createSchema } from 'graphql-yoga';
import { WebSocketServer } from 'ws';
import { serveIntake } from './intake.js';

interface Call {
  sequence: number;
  event: string;
  userId: string;
}

setMaxListeners(0);
const pubSub = createPubSub<{ activity: [object] }>();
const schema = createSchema({
  typeDefs: `
    enum ActivityType { EVENT_ALLOWED }
    type Event { eventType: String!, issueRef: String }
    type ActivityEntry { cursor: String!, type: ActivityType!, event: Event }
    type Query { unused: Boolean }
    type Subscription { activity: ActivityEntry! }
  `,
  resolvers: {
    Subscription: { activity: { subscribe: () => pubSub.subscribe('activity'), resolve: (entry: object) => entry } },
  },
});

const server = serveIntake<Call[]>((calls) => {
  for (const { sequence, event: eventType, userId: issueRef } of calls) {
    pubSub.publish('activity', { cursor: String(sequence), type: 'EVENT_ALLOWED', event: { eventType, issueRef } });
  }
});
useServer({ schema, subscribe: normalizedExecutor }, new WebSocketServer({ server, path: '/graphql' }));
