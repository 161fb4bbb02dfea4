import { searchEvents, type EventSearch } from '../../actions/insight/search.js';
import { readSearch } from '../../actions/insight/searchText.js';
import { numberFrom, referredTo, requireSource } from '../../actions/lookup.js';
import { parseNewCondition } from '../../filters/language/checkFields.js';
import { DECISION_TYPES } from '../../model/activity.js';
import type { EventRecord } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { storedRef } from '../../pipeline/intake/prepare.js';
import { builder } from '../support/builder.js';
import type { Context } from '../support/context.js';
import { connectionOf, pageArgs, pageOfSearch, type Page } from '../support/paging.js';
import { ActivityRef, DeliveryRef, EventRef, SourceRef } from '../support/refs.js';

export const ABOUT_SEARCH = {
  sourceId: 'Only this source, by id or name.',
  issueRef: 'Only this issue, such as `owner/name#42`.',
  search:
    "An exact reference, an issue's web address, or else whole words of the summary and type, in any case. `#42` is that issue of any repository.",
};

export const ABOUT_SHORT_PAGES = 'A search that runs out of time gives a short or empty page, which has a next one.';

/** The arguments that events and activity share, as a search takes them. */
export async function searchOf(
  api: Context,
  args: { sourceId?: string | null; issueRef?: string | null; search?: string | null; condition?: Json },
): Promise<Omit<EventSearch, 'eventTypes'>> {
  const search = await readSearch(api.app, args.search);
  return {
    sourceId: args.sourceId == null ? undefined : requireSource(api.app, args.sourceId, true).id,
    issueRef: args.issueRef == null ? search?.ref : storedRef(args.issueRef),
    condition: args.condition == null ? null : parseNewCondition(args.condition, ['condition']),
    search,
  };
}

export function sourceWithId({ app }: Context, id: number): Source | Promise<Source> {
  return referredTo(app, app.catalog.sources, id);
}

EventRef.implement({
  description: 'One happening. It never changes.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'Ids rise in the order in which events were stored.' }),
    eventType: t.exposeString('eventType', { description: 'Such as `comment-added` or `Purchase`.' }),
    issueRef: t.exposeString('issueRef', { nullable: true, description: 'What it is about, such as `owner/name#42`.' }),
    summary: t.exposeString('summary', { description: 'One line for people.' }),
    occurredAt: t.expose('occurredAt', { type: 'DateTime', description: "When it happened, by the sender's clock." }),
    receivedAt: t.expose('receivedAt', { type: 'DateTime', description: 'When it was stored.' }),
    attributes: t.expose('attributes', {
      type: 'JSON',
      nullable: true,
      description: 'Its CloudEvents attributes, if any.',
    }),
    backfill: t.exposeBoolean('backfill', { description: 'Whether it was polled from before its source was created.' }),
    hops: t.exposeInt('hops', { description: 'How many times it has passed from one source to another.' }),
    payload: t.field({
      type: 'JSON',
      nullable: true,
      description: 'Its data, after enrichment.',
      resolve: ({ id, size, payload }, _, { api }) => {
        api.spend(0, size);
        return payload ?? api.load.payload.load(id);
      },
    }),
    source: t.field({
      type: SourceRef,
      description: 'Where it came from.',
      resolve: ({ sourceId }, _, { api }) => sourceWithId(api, sourceId),
    }),
    decision: t.field({
      type: ActivityRef,
      nullable: true,
      description: 'The latest verdict on it. Null until it has been decided.',
      resolve: async ({ id }, _, { api }) =>
        (await api.load.activityOfEvent.load(id)).findLast(({ type }) => DECISION_TYPES.includes(type)),
    }),
    activity: t.field({
      type: [ActivityRef],
      description: 'Everything logged about it, oldest first.',
      resolve: async ({ id }, _, { api }) => api.counted(await api.load.activityOfEvent.load(id)),
    }),
    deliveries: t.field({
      type: [DeliveryRef],
      description: 'The deliveries that carry it, oldest first.',
      resolve: async ({ id }, _, { api }) => api.counted(await api.load.deliveriesOfEvent.load(id)),
    }),
  }),
});

export const EventConnection = connectionOf(EventRef);

export function pageOfEvents(
  api: Context,
  filter: EventSearch,
  args: Parameters<typeof pageOfSearch>[1],
): Promise<Page<EventRecord>> {
  return pageOfSearch(api, args, (window) => searchEvents(api.app, filter, window));
}

builder.queryFields((t) => ({
  events: t.field({
    type: EventConnection,
    description: `Stored events, newest first. ${ABOUT_SHORT_PAGES}`,
    args: {
      sourceId: t.arg.id({ description: ABOUT_SEARCH.sourceId }),
      issueRef: t.arg.string({ description: ABOUT_SEARCH.issueRef }),
      search: t.arg.string({ description: ABOUT_SEARCH.search }),
      eventTypes: t.arg.stringList({ description: 'Only these types. Left out or empty: all.' }),
      condition: t.arg({ type: 'JSON', description: 'Only events that meet this condition.' }),
      since: t.arg({ type: 'DateTime', description: 'Only events received at or after this time.' }),
      until: t.arg({ type: 'DateTime', description: 'Only events received before this time.' }),
      ...pageArgs,
    },
    resolve: async (_, args, { api }) =>
      pageOfEvents(api, { ...(await searchOf(api, args)), eventTypes: args.eventTypes }, args),
  }),
  event: t.field({
    type: EventRef,
    nullable: true,
    description: 'One event.',
    args: { id: t.arg.id({ required: true, description: 'Its id.' }) },
    resolve: (_, { id }, { api }) => api.load.event.load(numberFrom(id, 'an event id', ['id'])),
  }),
}));
