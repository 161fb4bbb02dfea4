import { entriesFound, searchActivity, summarize, type ActivitySearch } from '../../actions/insight/activity.js';
import type { Activity, ActivityType as Type } from '../../model/activity.js';
import type { EventRecord } from '../../model/event.js';
import { builder } from '../support/builder.js';
import type { Context } from '../support/context.js';
import { enumOf } from '../support/enums.js';
import { afterNumber, connectionOf, pageArgs, pageOfSearch } from '../support/paging.js';
import { ActivityRef, DeliveryRef, EventRef, IntegrationRef, SourceRef } from '../support/refs.js';
import { ABOUT_SEARCH, ABOUT_SHORT_PAGES, searchOf, sourceWithId } from './event.js';

export const ActivityType = enumOf<Type>('ActivityType', 'What an activity entry records.', {
  EVENT_ALLOWED: "An event passed its source's filters.",
  EVENT_PRE_FILTERED: "An event was blocked by its source's filters.",
  EVENT_FAILED: 'Deciding an event threw an error. Replay it to try again.',
  DELIVERY_SUCCEEDED: 'A destination took a delivery.',
  DELIVERY_ATTEMPT_FAILED: 'An attempt failed, and the delivery will be tried again.',
  DELIVERY_FAILED: 'A delivery was given up, or a step failed. It can be retried.',
  DELIVERY_HELD: 'A guard stopped a delivery.',
  DELIVERY_REQUEUED: 'A held or failed delivery rejoined its queue.',
  DELIVERY_DISCARDED: 'A delivery was ended unsent, or its run was told to stop.',
  INTEGRATION_PAUSED: 'A destination answered 410, so its integration was disabled.',
  POLL_FAILED: "A source's polling began to fail, or fails in a new way.",
  POLL_RECOVERED: "A source's polling works again.",
  DESTINATION_DOWN: 'A destination was found to be down, and is only probed until it is back.',
  RUN_STARTED: 'A consumer that reports later was handed a delivery.',
  RUN_CANCELLED: 'The run of a delivery that was discarded has ended.',
  DATA_ERASED: 'An erasure was asked for, or has emptied or changed some events.',
  RUN_REPORTED: 'A run that had ended has since reported its cost, link or summary.',
});

function eventOf({ event, eventId }: Activity, api: Context): EventRecord | null | Promise<EventRecord | null> {
  return event ?? (eventId === null ? null : api.load.event.load(eventId));
}

ActivityRef.implement({
  description: 'One line of the log of what happened. Entries are numbered in the order of their commits.',
  fields: (t) => ({
    cursor: t.string({ description: 'Pass it as `after` to go on from this entry.', resolve: ({ id }) => String(id) }),
    type: t.expose('type', { type: ActivityType, description: 'What it records.' }),
    at: t.expose('at', { type: 'DateTime', description: 'When it was logged.' }),
    summary: t.string({
      description: 'Such as: Event pre-filtered: comment-added — exclude payload /comment/body matched /*',
      resolve: (entry, _, { api }) => {
        const event = eventOf(entry, api);
        const describe = (found: EventRecord | null): string => summarize(api.app.catalog, entry, found);
        return event instanceof Promise ? event.then(describe) : describe(event);
      },
    }),
    matchedRule: t.string({
      nullable: true,
      description: 'On EVENT_PRE_FILTERED, the rule that blocked the event.',
      resolve: ({ type, detail }) => (type === 'EVENT_PRE_FILTERED' ? detail : null),
    }),
    detail: t.exposeString('detail', { nullable: true, description: 'The reason or the error, where there is one.' }),
    replay: t.exposeBoolean('replay', {
      description: 'Whether this is a later decision on an event, made by a replay.',
    }),
    configVersion: t.exposeInt('configVersion', {
      nullable: true,
      description: 'On a decision, the configuration version it used.',
    }),
    attempt: t.exposeInt('attempt', { nullable: true, description: 'On a delivery attempt, its number, from 1.' }),
    statusCode: t.exposeInt('status', {
      nullable: true,
      description: 'On a delivery attempt, the HTTP status, if one came.',
    }),
    durationMs: t.exposeInt('duration', { nullable: true, description: 'On a delivery attempt, how long it took.' }),
    event: t.field({
      type: EventRef,
      nullable: true,
      description: 'The event it is about.',
      resolve: (entry, _, { api }) => eventOf(entry, api),
    }),
    source: t.field({
      type: SourceRef,
      nullable: true,
      description: 'The source it is about.',
      resolve: ({ sourceId }, _, { api }) => (sourceId === null ? null : sourceWithId(api, sourceId)),
    }),
    integration: t.field({
      type: IntegrationRef,
      nullable: true,
      description: 'The integration it is about.',
      resolve: ({ integrationId }, _, { api }) => api.app.catalog.integrations.withId(integrationId ?? 0),
    }),
    delivery: t.field({
      type: DeliveryRef,
      nullable: true,
      description: 'The delivery it is about, as it is now.',
      resolve: ({ deliveryId }, _, { api }) => (deliveryId === null ? null : api.load.delivery.load(deliveryId)),
    }),
  }),
});

const filterArgs = builder.args((t) => ({
  sourceId: t.id({ description: ABOUT_SEARCH.sourceId }),
  types: t.field({ type: [ActivityType], description: 'Only these types. Left out or empty: all.' }),
  issueRef: t.string({ description: ABOUT_SEARCH.issueRef }),
  search: t.string({ description: `${ABOUT_SEARCH.search} An entry's own summary and its source's name count too.` }),
  condition: t.field({ type: 'JSON', description: 'Only entries whose event meets this condition.' }),
}));

async function filterOf(
  api: Context,
  args: Parameters<typeof searchOf>[1] & { types?: Type[] | null },
): Promise<ActivitySearch> {
  return { ...(await searchOf(api, args)), types: args.types?.length ? args.types : null };
}

builder.queryField('activity', (t) =>
  t.field({
    type: connectionOf(ActivityRef),
    description: `The activity log, newest first. ${ABOUT_SHORT_PAGES}`,
    args: {
      ...filterArgs,
      since: t.arg({ type: 'DateTime', description: 'Only entries logged at or after this time.' }),
      until: t.arg({ type: 'DateTime', description: 'Only entries logged before this time.' }),
      ...pageArgs,
    },
    resolve: async (_, args, { api }) => {
      const filter = await filterOf(api, args);
      return pageOfSearch(api, args, (window) => searchActivity(api.app, filter, window));
    },
  }),
);

const payloadSize = ({ event }: Activity): number => event?.size ?? 0;

builder.subscriptionField('activity', (t) =>
  t.field({
    type: ActivityRef,
    description: 'The activity log as it is written, oldest first, with no gap and no repeat.',
    args: {
      ...filterArgs,
      after: t.arg.string({
        description:
          'An entry\'s `cursor`: everything since is sent first. "0" means from the start, or from where pruning has reached.',
      }),
    },
    subscribe: async (_, args, { api }) => {
      const after = args.after === '0' ? api.app.store.writes.state.prunedThrough : afterNumber(args);
      const filter = await filterOf(api, args);
      const reader = await api.app.feed.follow(filter, after);
      async function* found(): AsyncGenerator<Activity[]> {
        for await (const entries of reader.batches()) yield entriesFound(api.app.catalog, filter, entries);
      }
      const source = (signal: AbortSignal): AsyncGenerator<Activity[]> => {
        signal.addEventListener('abort', () => reader.close());
        return filter.search ? found() : reader.batches();
      };
      return api.app.streams.open(api.principal, source, { sizeOf: payloadSize, isShared: () => !reader.isBehind });
    },
    resolve: (entry: Activity) => entry,
  }),
);
