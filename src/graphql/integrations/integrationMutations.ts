import {
  createIntegration,
  deleteIntegration,
  newestSigningKey,
  rotateSigningKey,
  updateIntegration,
} from '../../actions/configure/integrations.js';
import { integrationPatch, isSwitch } from '../../actions/configure/patch.js';
import type { Integration } from '../../pipeline/catalog/resources.js';
import { ABOUT_EDIT } from '../sources/sourceMutations.js';
import { builder, type InputFields } from '../support/builder.js';
import { apiError } from '../support/errors.js';
import { addMutation } from '../support/operations.js';
import { IntegrationRef } from '../support/refs.js';
import { Outcome, resultType } from '../support/userErrors.js';
import { ABOUT_INTEGRATION as ABOUT } from './integration.js';

export const ABOUT_INTEGRATION_ID = "The integration's id or name.";
const ABOUT_SOURCES = 'The names of the sources whose allowed events it takes.';

export const IntegrationPayload = resultType<{ integration: Integration }>(
  'IntegrationPayload',
  'The result of changing an integration.',
  (t) => ({
    integration: t.expose('integration', {
      type: IntegrationRef,
      nullable: true,
      description: 'The integration as it now is.',
    }),
  }),
);

export const KeyPayload = resultType<{ integration: Integration }>(
  'CreateIntegrationPayload',
  'An integration with its new signing key.',
  (t) => ({
    integration: t.expose('integration', { type: IntegrationRef, nullable: true, description: 'The integration.' }),
    signingKey: t.string({
      nullable: true,
      description:
        'The Standard Webhooks key of its webhook deliveries, unless the destination names a `signingSecret`. Shown once.',
      resolve: ({ integration }) => integration && newestSigningKey(integration),
    }),
  }),
);

const partFields = (t: InputFields) => ({
  enabled: t.boolean({ description: ABOUT.enabled }),
  group: t.string({ description: ABOUT.group }),
  feedback: t.boolean({ description: ABOUT.feedback }),
  parameters: t.field({ type: 'JSON', description: ABOUT.parameters }),
  filters: t.field({ type: 'JSON', description: ABOUT.filters }),
  eventFilters: t.field({ type: 'JSON', description: ABOUT.eventFilters }),
  steps: t.field({ type: 'JSON', description: ABOUT.steps }),
  guards: t.field({ type: 'JSON', description: ABOUT.guards }),
  destination: t.field({ type: 'JSON', description: ABOUT.destination }),
  delivery: t.field({ type: 'JSON', description: ABOUT.delivery }),
});

export const IntegrationInput = builder.inputType('IntegrationInput', {
  description:
    "A whole integration. What it gives overrides its blueprint's defaults, and narrows a built-in one's checks.",
  fields: (t) => ({
    name: t.string({ required: true, description: ABOUT.name }),
    sources: t.stringList({ required: true, description: ABOUT_SOURCES }),
    blueprint: t.string({ description: ABOUT.blueprint }),
    ...partFields(t),
  }),
});

const UpdateInput = builder.inputType('UpdateIntegrationInput', {
  description:
    'Changes to an integration. A field that is left out stays as it is, and null removes it. ' +
    "One that is given is laid over the blueprint's defaults, as at creation.",
  fields: (t) => ({
    integrationId: t.id({ required: true, description: ABOUT_INTEGRATION_ID }),
    expectedRevision: t.int({ description: ABOUT_EDIT.expectedRevision }),
    sources: t.stringList({ description: ABOUT_SOURCES }),
    ...partFields(t),
  }),
});

export const IntegrationChangesInput = builder.inputType('IntegrationChangesInput', {
  description: 'Unsaved changes to an integration. A field that is left out stays as it is, and null removes it.',
  fields: (t) => ({ sources: t.stringList({ description: ABOUT_SOURCES }), ...partFields(t) }),
});

const IdInput = builder.inputType('IntegrationIdInput', {
  description: 'Names one integration.',
  fields: (t) => ({ integrationId: t.id({ required: true, description: ABOUT_INTEGRATION_ID }) }),
});

const RotateInput = builder.inputType('RotateSigningKeyInput', {
  description: "How to rotate an integration's signing key.",
  fields: (t) => ({
    integrationId: t.id({ required: true, description: ABOUT_INTEGRATION_ID }),
    keepPrevious: t.boolean({
      defaultValue: true,
      description: 'Whether the key before goes on signing too, until the next rotation.',
    }),
  }),
});

addMutation('createIntegration', {
  type: KeyPayload,
  description: 'Creates an integration. It takes events that are decided from now on.',
  input: { type: IntegrationInput, description: 'The integration.' },
  run: async (input, { app, author }) => ({ integration: await createIntegration(app, { author }, input) }),
});

addMutation('updateIntegration', {
  type: IntegrationPayload,
  description: 'Changes, pauses or resumes an integration. An operate key may give only `enabled`.',
  role: 'operate',
  input: { type: UpdateInput, description: 'The changes.' },
  run: async ({ integrationId, expectedRevision, ...input }, { app, author, principal }) => {
    const patch = integrationPatch(input);
    if (principal.role !== 'admin' && !isSwitch(patch))
      throw apiError('FORBIDDEN', 'An operate key may only set `enabled`. Other changes need an admin key.');
    return { integration: await updateIntegration(app, { author, expectedRevision }, integrationId, patch) };
  },
});

addMutation('rotateSigningKey', {
  type: KeyPayload,
  description: "Makes a new key for signing an integration's webhook deliveries.",
  input: { type: RotateInput, description: 'The integration.' },
  run: async ({ integrationId, keepPrevious }, { app, author }) => ({
    integration: await rotateSigningKey(app, { author }, integrationId, keepPrevious ?? true),
  }),
});

addMutation('deleteIntegration', {
  type: Outcome,
  description: 'Deletes an integration. What it still had to deliver is discarded, with a record.',
  input: { type: IdInput, description: 'The integration.' },
  run: ({ integrationId }, { app, author }) => deleteIntegration(app, { author }, integrationId),
});
