import { discardDeliveries, releaseDeliveries, retryDeliveries } from '../../actions/deliveries/deliveries.js';
import { checkHeldBy, numberFrom, referredTo, requireIntegration } from '../../actions/lookup.js';
import { isList, RUNNING_STATES, STATES_BY_STATUS, type DeliveryState } from '../../model/delivery.js';
import { heldUntil } from '../../pipeline/guard/admission.js';
import { eventIdsOfParts, listDeliveries } from '../../store/tables/deliveries.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { addMutation } from '../support/operations.js';
import { afterNumber, connectionOf, pageArgs, pageOf, pageSize, type PageArgs } from '../support/paging.js';
import { ActivityRef, DeliveryRef, EventRef, IntegrationRef } from '../support/refs.js';
import { resultType } from '../support/userErrors.js';

type Status = keyof typeof STATES_BY_STATUS;

const Status = enumOf<Status>('DeliveryStatus', 'Where a delivery stands.', {
  pending: 'Waiting to be sent, or to be acknowledged.',
  held: 'Stopped by a guard. It can be released or discarded.',
  delivered: 'The destination took it.',
  failed: 'Given up, or a step failed. It can be retried or discarded.',
  discarded: 'Ended without being sent.',
});

const ALL_STATUSES = Object.keys(STATES_BY_STATUS) as Status[];
const statesOf = (status: Status): readonly DeliveryState[] => STATES_BY_STATUS[status];

export const ABOUT_DELIVERY = {
  messageId: 'What the receiver sees as `webhook-id` and `ce-id`. It is the same on every attempt.',
  payload:
    'The payload after steps. With debounce or a batch it is `{"events": [{"id", "eventType", "occurredAt", "payload"}]}`.',
};

DeliveryRef.implement({
  description: 'One message owed to an integration.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'It never changes.' }),
    messageId: t.string({
      description: ABOUT_DELIVERY.messageId,
      resolve: (delivery, _, { api }) => api.app.messages.idOf(delivery),
    }),
    status: t.field({
      type: Status,
      description: 'Where it stands.',
      resolve: ({ state }) => ALL_STATUSES.find((status) => statesOf(status).includes(state)) as Status,
    }),
    reason: t.exposeString('message', {
      nullable: true,
      description: 'Why it is held, failed or discarded, or how its last attempt failed.',
    }),
    heldBy: t.exposeString('heldBy', {
      nullable: true,
      description: 'The key of the guard that holds it, such as `budget`.',
    }),
    heldUntil: t.field({
      type: 'DateTime',
      nullable: true,
      description: 'The earliest that its hold can end by itself. Null when it is not held, or waits for a person.',
      resolve: (delivery, _, { api: { app } }) => heldUntil(app, delivery),
    }),
    issueRef: t.exposeString('issueRef', { nullable: true, description: 'Deliveries on one issue are sent in order.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime', description: 'When its first event was decided.' }),
    nextAttemptAt: t.field({
      type: 'DateTime',
      nullable: true,
      description:
        'When a pending delivery that is waiting for a retry, a quiet moment or an acknowledgement is next due.',
      resolve: ({ state, dueAt }) => (statesOf('pending').includes(state) && dueAt > 0 ? dueAt : null),
    }),
    attemptCount: t.exposeInt('attempts', { description: 'How many times it has been handed over.' }),
    attempts: t.field({
      type: [ActivityRef],
      description: 'Its last 100 attempts, oldest first.',
      resolve: async ({ id, eventId }, _, { api }) => {
        const entries = api.counted(await api.load.activityOfEvent.load(eventId));
        return entries.filter(({ deliveryId, attempt: number }) => deliveryId === id && number !== null).slice(-100);
      },
    }),
    integration: t.field({
      type: IntegrationRef,
      description: 'Whom it is owed to.',
      resolve: ({ integrationId }, _, { api: { app } }) => referredTo(app, app.catalog.integrations, integrationId),
    }),
    event: t.field({
      type: EventRef,
      nullable: true,
      description: 'Its event, or the first of a burst or a batch.',
      resolve: ({ eventId }, _, { api }) => api.load.event.load(eventId),
    }),
    eventCount: t.int({
      description: 'How many events it carries.',
      resolve: async (delivery, _, { api }) =>
        isList(delivery) ? (await eventIdsOfParts(api.app.store.sql, delivery.id)).length : 1,
    }),
    events: t.field({
      type: [EventRef],
      description: 'Every event that it carries: more than one only with debounce or a batch.',
      resolve: async (delivery, _, { api }) => {
        const { id, eventId } = delivery;
        const ids = isList(delivery) ? api.counted(await eventIdsOfParts(api.app.store.sql, id)) : [eventId];
        return (await Promise.all(ids.map((each) => api.load.event.load(each)))).filter((event) => event !== null);
      },
    }),
    payload: t.field({
      type: 'JSON',
      nullable: true,
      description: `${ABOUT_DELIVERY.payload} Null when a step failed.`,
      resolve: async (delivery, _, { api }) => {
        api.spend(0, delivery.size);
        return (await api.app.messages.load(delivery))?.body;
      },
    }),
  }),
});

/** The halves of a batch that was split wait at positions below zero. */
function positionAfter({ after }: PageArgs): number | null {
  return after?.startsWith('-') ? -numberFrom(after.slice(1), 'a cursor', ['after']) : afterNumber({ after });
}

builder.queryFields((t) => ({
  deliveries: t.field({
    type: connectionOf(DeliveryRef),
    description: 'Deliveries, the most recently queued first.',
    args: {
      integrationId: t.arg.id({ description: 'Only this integration, by id or name.' }),
      statuses: t.arg({ type: [Status], description: 'Only these. Left out or empty: all.' }),
      heldBy: t.arg.string({ description: 'Only those that this guard holds, such as `approval`.' }),
      running: t.arg.boolean({ description: 'With true, only those whose run has not ended.' }),
      ...pageArgs,
    },
    resolve: async (_, args, { api }) => {
      const integrationId =
        args.integrationId == null ? null : requireIntegration(api.app, args.integrationId, true).id;
      const range = { below: positionAfter(args), order: 'DESC', limit: pageSize(args) + 1 } as const;
      const { heldBy, running } = args;
      checkHeldBy(heldBy);
      const states = (args.statuses?.length ? args.statuses : ALL_STATUSES)
        .flatMap(statesOf)
        .filter((state) => (!running || RUNNING_STATES.includes(state)) && (heldBy == null || state === 'held'));
      const deliveries = await listDeliveries(api.app.store.sql, { integrationId, states, heldBy }, range);
      return pageOf(api, args, deliveries, ({ position }) => position);
    },
  }),
  delivery: t.field({
    type: DeliveryRef,
    nullable: true,
    description: 'One delivery.',
    args: { id: t.arg.id({ required: true, description: 'Its id.' }) },
    resolve: (_, { id }, { api }) => api.load.delivery.load(numberFrom(id, 'a delivery id', ['id'])),
  }),
}));

const SelectionInput = builder.inputType('DeliverySelectionInput', {
  description: "Chosen deliveries, or all of an integration's. Those that the action does not apply to are left alone.",
  fields: (t) => ({
    ids: t.idList({ description: 'These deliveries.' }),
    integrationId: t.id({ description: 'Every delivery of this integration, by id or name.' }),
    statuses: t.field({ type: [Status], description: 'Only those with one of these.' }),
    heldBy: t.string({
      description: 'Only those that this guard holds. With `approval`, a release overrules no limit.',
    }),
  }),
});

const CountPayload = resultType<{ count: number }>('DeliveriesPayload', 'The result of acting on deliveries.', (t) => ({
  count: t.int({ description: 'How many were acted on.', resolve: ({ count }) => count ?? 0 }),
}));

function addBulkAction(name: string, action: typeof retryDeliveries, description: string): void {
  addMutation(name, {
    type: CountPayload,
    description: `${description} An operate key may.`,
    role: 'operate',
    input: { type: SelectionInput, description: 'The deliveries.' },
    run: async ({ statuses, ...selection }, { app, author }) => ({
      count: await action(app, author, { ...selection, states: statuses?.length ? statuses.flatMap(statesOf) : null }),
    }),
  });
}

addBulkAction(
  'releaseDeliveries',
  releaseDeliveries,
  'Overrules the guard that holds each, for one run. Every other guard still applies.',
);
addBulkAction(
  'retryDeliveries',
  retryDeliveries,
  'Sends failed deliveries again. Where a step failed, the current steps run anew. Chosen by id or by status, a pending one that is backing off is tried now.',
);
addBulkAction(
  'discardDeliveries',
  discardDeliveries,
  'Ends pending, held or failed deliveries. One that is running is cancelled.',
);
