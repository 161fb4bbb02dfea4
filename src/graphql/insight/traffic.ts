import { SAMPLE_EVENTS, trafficOf, type SourceNoise } from '../../actions/insight/sample.js';
import type { FieldSummary, TrafficProfile } from '../../filters/lint/traffic.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { FilterRuleRef } from '../sources/filters.js';
import { builder } from '../support/builder.js';
import { pageSize } from '../support/paging.js';
import { SourceRef } from '../support/refs.js';

const ValueCount = builder.objectRef<FieldSummary['commonValues'][number]>('ValueCount').implement({
  description: 'A value, and how often it was seen.',
  fields: (t) => ({
    value: t.expose('value', { type: 'JSON', nullable: true, description: 'Text, a number, a boolean or null.' }),
    count: t.exposeInt('count', { description: 'A lower bound, when the field has many different values.' }),
  }),
});

const SeenField = builder.objectRef<FieldSummary>('SeenField').implement({
  description: 'A field that sampled events have.',
  fields: (t) => ({
    field: t.exposeString('field', {
      description: 'A JSON Pointer, in which `*` is any element of an array, or `$attributes.<name>`.',
    }),
    types: t.exposeStringList('types', { description: 'The JSON types that it has had, such as `string`.' }),
    events: t.exposeInt('events', { description: 'How many sampled events have it.' }),
    commonValues: t.expose('commonValues', { type: [ValueCount], description: 'Up to five, commonest first.' }),
  }),
});

const TypeCount = builder.objectRef<{ value: string; count: number }>('EventTypeCount').implement({
  description: 'An event type, and how often it was seen.',
  fields: (t) => ({
    name: t.exposeString('value', { description: 'The type.' }),
    count: t.exposeInt('count', { description: 'How many sampled events have it.' }),
  }),
});

export const NoiseRef = builder.objectRef<SourceNoise>('Noise').implement({
  description: 'An actor or an event type that makes many of the allowed events.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'The `user.login`, the `userId` or the event type.' }),
    count: t.exposeInt('count', { description: 'How many sampled events it accounts for.' }),
    rule: t.expose('rule', { type: FilterRuleRef, description: 'An exclude rule that matches it and nothing else.' }),
    source: t.expose('source', { type: SourceRef, description: 'The source that the rule is for.' }),
  }),
});

export const topArgs = builder.args((t) => ({
  first: t.int({ defaultValue: 10, description: 'How many to list.' }),
}));

const Traffic = builder.objectRef<{ source: Source; profile: TrafficProfile }>('Traffic').implement({
  description: "What a source's recent events look like.",
  fields: (t) => {
    const noisiest = (list: 'noisiestActors' | 'noisiestTypes', what: string) =>
      t.field({
        type: [NoiseRef],
        description: `The commonest ${what} among the sampled events that the saved filters allow.`,
        args: topArgs,
        resolve: ({ source, profile }, args) => profile[list](pageSize(args)).map((noisy) => ({ ...noisy, source })),
      });
    return {
      sampled: t.int({ description: 'How many events were looked at.', resolve: ({ profile }) => profile.events }),
      fields: t.field({
        type: [SeenField],
        description: 'Every field seen, each before those inside it.',
        resolve: ({ profile }, _, { api }) => api.counted(profile.fields()),
      }),
      eventTypes: t.field({
        type: [TypeCount],
        description: 'The types seen, commonest first.',
        resolve: ({ profile }) => profile.eventTypes.top(),
      }),
      noisiestActors: noisiest('noisiestActors', 'actors'),
      noisiestTypes: noisiest('noisiestTypes', 'types'),
    };
  },
});

builder.objectField(SourceRef, 'traffic', (t) =>
  t.field({
    type: Traffic,
    description: `From a sample of its latest events: at most ${SAMPLE_EVENTS}, and 8 MB.`,
    resolve: async (source, _, { api }) => {
      // Charged before the work, so that a long list of sources cannot hold all their samples at once.
      api.spend(SAMPLE_EVENTS / 2);
      return { source, profile: await trafficOf(api.app, source) };
    },
  }),
);
