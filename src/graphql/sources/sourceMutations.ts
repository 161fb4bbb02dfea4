import type { InputObjectRef } from '@pothos/core';
import type { Patch } from '../../actions/configure/patch.js';
import {
  createSource,
  deleteSource,
  rotateWebhookSecret,
  updateSource,
  webhookSecretsOf,
} from '../../actions/configure/sources.js';
import { withLists } from '../../actions/insight/draft.js';
import { offersOwnSecret } from '../../kinds/sources/index.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { builder, type InputFields, type SchemaTypes } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { SourceRef } from '../support/refs.js';
import { attempt, Outcome, resultType } from '../support/userErrors.js';
import { FiltersInput } from './filters.js';
import { ABOUT_SOURCE, SourceType } from './source.js';

export const ABOUT_EDIT = {
  sourceId: "The source's id or name.",
  expectedRevision: 'The `revision` that this change was made from. If it has moved on since, the change is refused.',
};

export const SourcePayload = resultType<{ eventSource: Source }>(
  'EventSourcePayload',
  'The result of changing a source.',
  (t) => ({
    eventSource: t.expose('eventSource', { type: SourceRef, nullable: true, description: 'The source as it now is.' }),
  }),
);

const SecretPayload = resultType<{ eventSource: Source }>(
  'CreateEventSourcePayload',
  'A source with its new webhook secret.',
  (t) => ({
    eventSource: t.expose('eventSource', { type: SourceRef, nullable: true, description: 'The source.' }),
    webhookSecret: t.string({
      nullable: true,
      description:
        'For signing webhooks. Shown once. Null when the source names a `signingSecret`, or its sender makes one.',
      resolve: ({ eventSource: source }) =>
        source && offersOwnSecret(source.definition) && !source.definition.signingSecret
          ? webhookSecretsOf(source)[0]
          : null,
    }),
  }),
);

const settingsFields = (t: InputFields) => ({
  configuration: t.field({ type: 'JSON', description: ABOUT_SOURCE.configuration }),
  secretName: t.string({ description: ABOUT_SOURCE.secretName }),
  signingSecret: t.string({ description: ABOUT_SOURCE.signingSecret }),
  pollInterval: t.int({ description: `${ABOUT_SOURCE.pollInterval} The default is 60.` }),
  since: t.field({ type: 'DateTime', description: ABOUT_SOURCE.since }),
  deliverBackfill: t.boolean({ description: `${ABOUT_SOURCE.deliverBackfill} The default is false.` }),
  expectEvery: t.string({ description: ABOUT_SOURCE.expectEvery }),
  enrich: t.field({ type: 'JSON', description: ABOUT_SOURCE.enrich }),
});

function settingsPatch({ since, ...settings }: { since?: number | null }): Patch {
  return { ...settings, since: typeof since === 'number' ? new Date(since).toISOString() : since };
}

const CreateInput = builder.inputType('CreateEventSourceInput', {
  description: 'A new event source.',
  fields: (t) => ({
    name: t.string({ required: true, description: ABOUT_SOURCE.name }),
    sourceType: t.field({ type: SourceType, required: true, description: ABOUT_SOURCE.sourceType }),
    filters: t.field({
      type: FiltersInput,
      description: 'Left out: the default rules, which block bots and slash commands.',
    }),
    ...settingsFields(t),
  }),
});

const UpdateInput = builder.inputType('UpdateEventSourceInput', {
  description: 'Changes to a source. A field that is left out stays as it is, and null resets it.',
  fields: (t) => ({
    sourceId: t.id({ required: true, description: ABOUT_EDIT.sourceId }),
    expectedRevision: t.int({ description: ABOUT_EDIT.expectedRevision }),
    ...settingsFields(t),
  }),
});

const UpdateFiltersInput = builder.inputType('UpdateFiltersInput', {
  description: 'New rules for a source.',
  fields: (t) => ({
    sourceId: t.id({ required: true, description: ABOUT_EDIT.sourceId }),
    filters: t.field({ type: FiltersInput, required: true, description: 'A list that is left out stays as it is.' }),
    expectedRevision: t.int({ description: ABOUT_EDIT.expectedRevision }),
  }),
});

export function sourceIdInput(name: string, description: string): InputObjectRef<SchemaTypes, { sourceId: string }> {
  return builder.inputType(name, {
    description,
    fields: (t) => ({ sourceId: t.id({ required: true, description: ABOUT_EDIT.sourceId }) }),
  });
}

const SourceIdInput = sourceIdInput('EventSourceIdInput', 'Names one source.');

addMutation('createEventSource', {
  type: SecretPayload,
  description: 'Creates an event source.',
  input: { type: CreateInput, description: 'The source.' },
  run: async ({ sourceType, ...input }, { app, author }) => ({
    eventSource: await createSource(app, { author }, { ...settingsPatch(input), type: sourceType }),
  }),
});

addMutation('updateEventSource', {
  type: SourcePayload,
  description: "Changes a source's settings and enrichment. Its name and type are fixed.",
  input: { type: UpdateInput, description: 'The changes.' },
  run: async ({ sourceId, expectedRevision, ...input }, { app, author }) => ({
    eventSource: await updateSource(app, { author, expectedRevision }, sourceId, () => settingsPatch(input)),
  }),
});

addMutation('updateFilters', {
  type: SourcePayload,
  description: "Replaces a source's rules. They hold for every event accepted after this returns.",
  input: { type: UpdateFiltersInput, description: 'The rules.' },
  run: async ({ sourceId, expectedRevision, filters }, { app, author }) => ({
    eventSource: await updateSource(app, { author, expectedRevision }, sourceId, (current) => ({
      filters: withLists(current.filters, filters),
    })),
  }),
});

addMutation('deleteEventSource', {
  type: Outcome,
  description: 'Deletes a source that no integration uses. Its events and activity stay in the history.',
  input: { type: SourceIdInput, description: 'The source.' },
  run: ({ sourceId }, { app, author }) => deleteSource(app, { author }, sourceId),
});

function addSwitch(name: string, enabled: boolean, description: string): void {
  addMutation(name, {
    type: SourcePayload,
    description: `${description} An operate key may.`,
    role: 'operate',
    input: { type: SourceIdInput, description: 'The source.' },
    run: async ({ sourceId }, { app, author }) => ({
      eventSource: await updateSource(app, { author }, sourceId, () => ({ enabled })),
    }),
  });
}

addSwitch('enableEventSource', true, 'Lets a source take events again. Polling goes on from where it stopped.');
addSwitch('disableEventSource', false, 'Makes a source refuse events, and stops its polling.');

builder.mutationField('rotateWebhookSecret', (t) =>
  t.field({
    type: SecretPayload,
    description: 'Makes a new webhook secret for a source. The old one stops working at once, unless it is kept.',
    args: {
      input: t.arg({ type: SourceIdInput, required: true, description: 'The source.' }),
      keepPrevious: t.arg.boolean({
        defaultValue: false,
        description: 'Whether the old one works for another 24 hours.',
      }),
    },
    resolve: (_, { input, keepPrevious }, { api: { app, author } }) =>
      attempt(async () => ({
        eventSource: await rotateWebhookSecret(app, { author }, input.sourceId, keepPrevious ?? false),
      })),
  }),
);
