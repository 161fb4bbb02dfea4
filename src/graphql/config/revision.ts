import type { ObjectRef } from '@pothos/core';
import {
  diffRevisions,
  MOST_CHANGED_LINES,
  requireRevision,
  revisionYaml,
  rollBackIntegration,
  rollBackSource,
} from '../../actions/configure/revisions.js';
import { requireIntegration, requireSource } from '../../actions/lookup.js';
import { viewFor } from '../../config/definitions/masking.js';
import { InputError } from '../../model/errors.js';
import type { Integration, Source } from '../../pipeline/catalog/resources.js';
import { findRevision, listRevisions, type Revision } from '../../store/tables/revisions.js';
import { ABOUT_INTEGRATION_ID, IntegrationPayload } from '../integrations/integrationMutations.js';
import { ABOUT_EDIT, SourcePayload } from '../sources/sourceMutations.js';
import { builder, type SchemaTypes } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { afterNumber, connectionOf, pageArgs, pageOf, pageSize } from '../support/paging.js';
import { IntegrationRef, SourceRef } from '../support/refs.js';

const ABOUT_DIFF = `as a unified diff of their YAML. Null when more than ${MOST_CHANGED_LINES} lines differ.`;

export const RevisionRef = builder.objectRef<Revision>('Revision').implement({
  description: 'A source or an integration as one change left it. It never changes.',
  fields: (t) => ({
    number: t.exposeInt('number', { description: 'From 1, for each source or integration.' }),
    configVersion: t.exposeInt('version', { description: 'The configuration version from which it was in force.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime', description: 'When the change was made.' }),
    author: t.exposeString('author', { description: 'The name of the key that made the change.' }),
    note: t.exposeString('note', { nullable: true, description: 'How it came about, such as by a rollback.' }),
    yaml: t.string({
      description: 'The whole definition. It names secrets and holds none.',
      resolve: (revision, _, { api }) => revisionYaml(revision, viewFor(api.principal)),
    }),
    diff: t.string({
      nullable: true,
      description: `The change from the revision before, ${ABOUT_DIFF}`,
      resolve: async (revision, _, { api }) =>
        diffRevisions(
          await findRevision(api.app.store.sql, revision.resourceId, revision.number - 1),
          revision,
          viewFor(api.principal),
        ),
    }),
  }),
});

const RevisionConnection = connectionOf(RevisionRef);

for (const ref of [SourceRef, IntegrationRef] as ObjectRef<SchemaTypes, Source | Integration>[]) {
  builder.objectFields(ref, (t) => ({
    createdAt: t.field({ type: 'DateTime', description: 'When it was created.', resolve: ({ row }) => row.createdAt }),
    revision: t.int({
      description: 'Raised by each change. Pass it as `expectedRevision`.',
      resolve: ({ row }) => row.revision,
    }),
    revisions: t.field({
      type: RevisionConnection,
      description: 'Every change to it, newest first.',
      args: pageArgs,
      resolve: async ({ id, row }, args, { api }) => {
        const below = Math.min(afterNumber(args) ?? Infinity, row.revision + 1);
        const revisions = await listRevisions(api.app.store.sql, id, below, pageSize(args) + 1);
        for (const { definition } of revisions) api.spend(0, definition.length);
        return pageOf(api, args, revisions, ({ number }) => number);
      },
    }),
  }));
}

const Comparison = builder.objectRef<{ from: Revision; to: Revision }>('RevisionComparison').implement({
  description: 'Two revisions of one source or integration.',
  fields: (t) => ({
    from: t.expose('from', { type: RevisionRef, description: 'The revision that the diff starts from.' }),
    to: t.expose('to', { type: RevisionRef, description: 'The revision that the diff leads to.' }),
    diff: t.string({
      nullable: true,
      description: `The difference, ${ABOUT_DIFF}`,
      resolve: ({ from, to }, _, { api }) => diffRevisions(from, to, viewFor(api.principal)),
    }),
  }),
});

builder.queryField('compareRevisions', (t) =>
  t.field({
    type: Comparison,
    description: 'Compares two revisions. Give either `sourceId` or `integrationId`.',
    args: {
      sourceId: t.arg.id({ description: ABOUT_EDIT.sourceId }),
      integrationId: t.arg.id({ description: ABOUT_INTEGRATION_ID }),
      from: t.arg.int({ required: true, description: "A revision's number." }),
      to: t.arg.int({ description: "Another revision's number. Left out: the latest." }),
    },
    resolve: async (_, { sourceId, integrationId, from, to }, { api: { app } }) => {
      if ((sourceId == null) === (integrationId == null))
        throw new InputError('Give either sourceId or integrationId.');
      const resource =
        sourceId == null ? requireIntegration(app, integrationId ?? '', true) : requireSource(app, sourceId, true);
      return {
        from: await requireRevision(app, resource, from, ['from']),
        to: await requireRevision(app, resource, to ?? resource.row.revision, ['to']),
      };
    },
  }),
);

const ABOUT_REVISION = 'The number of the revision to restore.';

const SourceInput = builder.inputType('RollBackEventSourceInput', {
  description: 'A source, and one of its revisions.',
  fields: (t) => ({
    sourceId: t.id({ required: true, description: ABOUT_EDIT.sourceId }),
    revision: t.int({ required: true, description: ABOUT_REVISION }),
    expectedRevision: t.int({ description: ABOUT_EDIT.expectedRevision }),
  }),
});

const IntegrationInput = builder.inputType('RollBackIntegrationInput', {
  description: 'An integration, and one of its revisions.',
  fields: (t) => ({
    integrationId: t.id({ required: true, description: ABOUT_INTEGRATION_ID }),
    revision: t.int({ required: true, description: ABOUT_REVISION }),
    expectedRevision: t.int({ description: ABOUT_EDIT.expectedRevision }),
  }),
});

addMutation('rollBackEventSource', {
  type: SourcePayload,
  description: "Restores a source's filters and enrichment, as a new revision. Its other settings stay as they are.",
  input: { type: SourceInput, description: 'What to restore.' },
  run: async ({ sourceId, revision, expectedRevision }, { app, author }) => ({
    eventSource: await rollBackSource(app, { author, expectedRevision }, sourceId, revision),
  }),
});

addMutation('rollBackIntegration', {
  type: IntegrationPayload,
  description:
    "Restores an integration's filters, steps, guards and blueprint parameters, as a new revision. " +
    'Its sources, destination and delivery options stay as they are.',
  input: { type: IntegrationInput, description: 'What to restore.' },
  run: async ({ integrationId, revision, expectedRevision }, { app, author }) => ({
    integration: await rollBackIntegration(app, { author, expectedRevision }, integrationId, revision),
  }),
});
