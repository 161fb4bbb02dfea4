import { cancellations } from '../../actions/deliveries/answers.js';
import { findResource, requireIntegration } from '../../actions/lookup.js';
import { mayActOn, type Principal } from '../../model/access.js';
import { BATCH_TYPE } from '../../model/batch.js';
import type { Delivery } from '../../model/delivery.js';
import { SECOND } from '../../model/duration.js';
import type { Offer } from '../../pipeline/deliver/consumers.js';
import { ABOUT_INTEGRATION_ID } from '../integrations/integrationMutations.js';
import { builder } from '../support/builder.js';
import type { App } from '../support/context.js';
import { apiError } from '../support/errors.js';
import { checkedCount } from '../support/paging.js';
import { allow } from '../support/roles.js';
import { ABOUT_DELIVERY } from './delivery.js';

export const ABOUT_DEADLINE = 'It is offered again unless it is acknowledged or extended by then.';
export const ABOUT_TIME_LEFT =
  "The time until `acknowledgeBy`, for a consumer whose clock may differ from the server's.";

export function secondsUntil({ store }: App, deadline: number): number {
  return (deadline - store.writes.now()) / SECOND;
}

// It links to nothing, because a consume key may see only what the steps let through.
const OfferRef = builder.objectRef<Offer>('DeliveryOffer').implement({
  description: 'A delivery handed to a pull consumer.',
  fields: (t) => ({
    id: t.id({ description: 'Pass it to acknowledgeDelivery.', resolve: ({ delivery }) => delivery.id }),
    messageId: t.string({ description: ABOUT_DELIVERY.messageId, resolve: ({ message }) => message.id }),
    attempt: t.int({
      description: 'From 1. Above that, a consumer may have seen it before.',
      resolve: ({ delivery }) => delivery.attempts,
    }),
    acknowledgeBy: t.field({
      type: 'DateTime',
      description: ABOUT_DEADLINE,
      resolve: ({ delivery }) => delivery.dueAt,
    }),
    secondsLeft: t.float({
      description: ABOUT_TIME_LEFT,
      resolve: ({ delivery }, _, { api }) => secondsUntil(api.app, delivery.dueAt),
    }),
    eventType: t.string({
      description: `The type of its event, or of the first of a burst. For a batch it is \`${BATCH_TYPE}\`.`,
      resolve: ({ message }) => message.event.eventType,
    }),
    issueRef: t.string({
      nullable: true,
      description: 'What it is about.',
      resolve: ({ message }) => message.event.issueRef,
    }),
    source: t.string({ description: "The name of its event's source.", resolve: ({ message }) => message.sourceName }),
    occurredAt: t.field({
      type: 'DateTime',
      description: 'When its event happened.',
      resolve: ({ message }) => message.event.occurredAt,
    }),
    payload: t.field({
      type: 'JSON',
      nullable: true,
      description: ABOUT_DELIVERY.payload,
      resolve: ({ message }) => message.body,
    }),
  }),
});

function ownIntegration(app: App, principal: Principal, id: string): number {
  if (mayActOn(principal, 'consume', findResource(app.catalog.integrations, id)?.id ?? 0))
    return requireIntegration(app, id).id;
  throw apiError('FORBIDDEN', 'This key is for another integration.');
}

builder.subscriptionField('deliveries', (t) =>
  t.field({
    type: OfferRef,
    description:
      "A pull integration's deliveries, in order per issue. Each goes to one consumer. Needs a consume or an admin key.",
    extensions: allow('consume'),
    args: {
      integrationId: t.arg.id({ required: true, description: ABOUT_INTEGRATION_ID }),
      maxUnacknowledged: t.arg.int({ defaultValue: 1, description: 'How many this consumer works on at once.' }),
    },
    subscribe: (_, { integrationId, maxUnacknowledged }, { api: { app, principal } }) => {
      const id = ownIntegration(app, principal, integrationId);
      const window = checkedCount(maxUnacknowledged ?? 1, 'maxUnacknowledged');
      return app.streams.open(principal, (signal) => app.deliveryWorkers.consume(id, window, signal), {
        sizeOf: ({ message }) => message.body.text.length,
      });
    },
    resolve: (offer) => offer,
  }),
);

const CancellationRef = builder.objectRef<Delivery>('Cancellation').implement({
  description: 'A run that is no longer wanted. Stop it, and then report or reject it, so that its issue can go on.',
  fields: (t) => ({
    deliveryId: t.exposeID('id', { description: "The offer's `id`." }),
    reason: t.string({ description: 'Who or what cancelled it.', resolve: ({ message }) => message ?? '' }),
  }),
});

builder.subscriptionField('cancellations', (t) =>
  t.field({
    type: CancellationRef,
    description:
      "An integration's cancelled runs, beginning with those that have yet to stop. Needs a consume or an admin key.",
    extensions: allow('consume'),
    args: { integrationId: t.arg.id({ required: true, description: ABOUT_INTEGRATION_ID }) },
    subscribe: (_, { integrationId }, { api: { app, principal } }) => {
      const id = ownIntegration(app, principal, integrationId);
      return app.streams.open(principal, (signal) => cancellations(app, id, signal));
    },
    resolve: (delivery) => delivery,
  }),
);
