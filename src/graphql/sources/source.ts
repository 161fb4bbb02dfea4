import { usersOfSource } from '../../actions/configure/references.js';
import { findResource, publicId } from '../../actions/lookup.js';
import type { SourceKind } from '../../kinds/sources/contract.js';
import { SOURCE_KINDS } from '../../kinds/sources/index.js';
import { stepNamesIn } from '../../kinds/steps/stepList.js';
import { jsonSchemaOf } from '../../schema/marked.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { connectionOf, pageArgs, pageByName } from '../support/paging.js';
import { IntegrationRef, SourceRef } from '../support/refs.js';
import { FiltersRef } from './filters.js';

export const SourceType = enumOf(
  'SourceType',
  'The kinds of event source.',
  Object.fromEntries(SOURCE_KINDS.map(({ name, about }) => [name, about])),
);

function settingsOf({ name, schema }: SourceKind): string {
  const { properties = {} } = jsonSchemaOf(schema);
  return `${name.toUpperCase()}: \`${Object.keys(properties).join('`, `')}\`.`;
}

export const ABOUT_SOURCE = {
  name: 'A fixed slug, which is part of `ingestUrl`.',
  sourceType: 'Where its events come from.',
  configuration: SOURCE_KINDS.map(settingsOf).join(' '),
  secretName: "The stored secret that holds the service's credential.",
  signingSecret: 'The stored secret that webhooks are signed with, in place of the one made with the source.',
  pollInterval: 'Seconds between polls. Zero: never on a timer.',
  since: 'Where polling starts. Null: when the source was created.',
  expectEvery: 'A duration. After this long with no event, an activity source says `source-silent`.',
  deliverBackfill: 'Whether events from before the source was created reach integrations.',
  enrich: `A list of ${stepNamesIn('enrich')} steps that run before an event is stored.`,
};

SourceRef.implement({
  description: 'Where events come from, with the filters that they must pass.',
  fields: (t) => {
    const optionalText = (key: 'secretName' | 'signingSecret' | 'expectEvery') =>
      t.string({ nullable: true, description: ABOUT_SOURCE[key], resolve: (s) => s.definition[key] });
    return {
      id: t.id({ description: 'Wherever this id is asked for, the name does as well.', resolve: publicId }),
      name: t.exposeString('name', { description: ABOUT_SOURCE.name }),
      sourceType: t.field({
        type: SourceType,
        description: ABOUT_SOURCE.sourceType,
        resolve: (s) => s.definition.type,
      }),
      enabled: t.boolean({
        description: 'A disabled source refuses events and is not polled.',
        resolve: (s) => s.definition.enabled,
      }),
      deleted: t.exposeBoolean('deleted', { description: 'A deleted source is reached only through its old events.' }),
      configuration: t.field({
        type: 'JSON',
        description: ABOUT_SOURCE.configuration,
        resolve: (s) => s.definition.configuration,
      }),
      secretName: optionalText('secretName'),
      signingSecret: optionalText('signingSecret'),
      pollInterval: t.int({ description: ABOUT_SOURCE.pollInterval, resolve: (s) => s.definition.pollInterval }),
      since: t.field({
        type: 'DateTime',
        nullable: true,
        description: ABOUT_SOURCE.since,
        resolve: ({ definition: { since } }) => (since === undefined ? null : Date.parse(since)),
      }),
      expectEvery: optionalText('expectEvery'),
      deliverBackfill: t.boolean({
        description: ABOUT_SOURCE.deliverBackfill,
        resolve: (s) => s.definition.deliverBackfill ?? false,
      }),
      filters: t.field({
        type: FiltersRef,
        description: 'The rules that its events must pass.',
        resolve: (s) => s.definition.filters,
      }),
      enrich: t.field({ type: 'JSON', description: ABOUT_SOURCE.enrich, resolve: (s) => s.definition.enrich }),
      ingestUrl: t.string({
        description: 'Where webhooks and events are posted.',
        resolve: ({ name }, _, { api }) => `${api.app.publicUrl}/ingest/${name}`,
      }),
      integrations: t.field({
        type: [IntegrationRef],
        description: 'The integrations that read from it or write to it.',
        resolve: ({ name }, _, { api }) => {
          const { catalog } = api.app;
          return api.counted(usersOfSource(catalog, name).flatMap((user) => catalog.integrations.named(user) ?? []));
        },
      }),
    };
  },
});

builder.queryFields((t) => ({
  eventSources: t.field({
    type: connectionOf(SourceRef),
    description: 'Every event source, by name.',
    args: pageArgs,
    resolve: (_, args, { api }) => pageByName(api, args, api.app.catalog.sources.all()),
  }),
  eventSource: t.field({
    type: SourceRef,
    nullable: true,
    description: 'One event source.',
    args: { id: t.arg.id({ required: true, description: 'Its id or its name.' }) },
    resolve: (_, { id }, { api }) => {
      const source = findResource(api.app.catalog.sources, id);
      return source?.deleted ? null : source;
    },
  }),
}));
