import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import { overviewOf, type Bucket, type Counts, type Overview } from '../../actions/insight/overview.js';
import { noisiestActors, SAMPLE_EVENTS } from '../../actions/insight/sample.js';
import { requireSource } from '../../actions/lookup.js';
import { idsInPeriod } from '../../store/select.js';
import { ruleTallies, type RuleTally } from '../../store/tables/tallies.js';
import { ABOUT_SEARCH, sourceWithId } from '../events/event.js';
import { builder, type SchemaTypes } from '../support/builder.js';
import { pageSize } from '../support/paging.js';
import { SourceRef } from '../support/refs.js';
import { NoiseRef, topArgs } from './traffic.js';

const countFields = (t: ObjectFieldBuilder<SchemaTypes, Counts>): FieldMap => ({
  allowed: t.exposeFloat('allowed', { description: "Events that passed their source's filters." }),
  blocked: t.exposeFloat('blocked', { description: "Events that their source's filters blocked." }),
  failed: t.exposeFloat('failed', { description: 'Events on which deciding threw an error.' }),
  delivered: t.exposeFloat('delivered', { description: 'Deliveries that a destination took.' }),
});

const BucketRef = builder.objectRef<Bucket>('OverviewBucket').implement({
  description: 'The counts of one stretch of time.',
  fields: (t) => ({
    start: t.expose('start', { type: 'DateTime', description: 'When it begins.' }),
    ...countFields(t),
  }),
});

const RuleRef = builder.objectRef<RuleTally>('BlockingRule').implement({
  description: 'A source rule, and how many events it blocked.',
  fields: (t) => ({
    source: t.field({
      type: SourceRef,
      description: 'The source that has, or had, the rule.',
      resolve: ({ sourceId }, _, { api }) => sourceWithId(api, sourceId),
    }),
    rule: t.exposeString('rule', { description: 'As in `matchedRule`, cut to 500 characters.' }),
    blocked: t.exposeFloat('blocked', { description: 'The events that it was the first to block.' }),
  }),
});

const OverviewRef = builder.objectRef<Overview>('Overview').implement({
  description:
    'Counts over a period, which outlive the pruning of events. An event counts once: by its latest verdict, at the ' +
    'time of its first. Counts are whole numbers, typed Float because they can pass 2^31.',
  fields: (t) => ({
    since: t.expose('since', { type: 'DateTime', description: 'The start of the first bucket, and of every count.' }),
    ...countFields(t),
    callsSaved: t.float({
      description:
        'The calls that forwarding everything would have made (one for each event and each integration that read ' +
        'its source), less the deliveries queued. So it counts what filters, steps and debounce spared. It does not ' +
        'count backfilled events, or deliveries that a guard holds, and is 0 without integrations.',
      resolve: ({ possibleCalls, queued }) => Math.max(0, possibleCalls - queued),
    }),
    bucketHours: t.exposeInt('bucketHours', { description: '1 for up to eight days. Beyond that, whole days in UTC.' }),
    buckets: t.expose('buckets', { type: [BucketRef], description: 'Oldest first, with no gaps, up to now.' }),
    blockingRules: t.field({
      type: [RuleRef],
      description: 'The rules that blocked most.',
      args: topArgs,
      resolve: ({ filter }, args, { api }) => ruleTallies(api.app.store.sql, filter, pageSize(args)),
    }),
    noisiestActors: t.field({
      type: [NoiseRef],
      description: `From the period's latest ${SAMPLE_EVENTS} events at most, among those that the saved filters allow.`,
      args: topArgs,
      resolve: async ({ source, since }, args, { api: { app } }) =>
        noisiestActors(app, source, await idsInPeriod(app.store.sql, 'Event', { since }), pageSize(args)),
    }),
  }),
});

builder.queryField('overview', (t) =>
  t.field({
    type: OverviewRef,
    description: 'What has been allowed, blocked and delivered.',
    args: {
      since: t.arg({ type: 'DateTime', description: 'Rounded down to the start of a bucket. Left out: a day ago.' }),
      sourceId: t.arg.id({ description: ABOUT_SEARCH.sourceId }),
    },
    resolve: (_, { since, sourceId }, { api: { app } }) =>
      overviewOf(app, sourceId == null ? null : requireSource(app, sourceId, true), since ?? undefined),
  }),
);
