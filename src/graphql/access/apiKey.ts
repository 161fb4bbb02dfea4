import { createApiKey, revokeApiKey } from '../../actions/access/apiKeys.js';
import { ROLES, type Principal, type Role } from '../../model/access.js';
import { listApiKeys, type ApiKey } from '../../store/tables/access.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { addMutation } from '../support/operations.js';
import { IntegrationRef, SourceRef } from '../support/refs.js';
import { allow } from '../support/roles.js';
import { resultType } from '../support/userErrors.js';

const RoleEnum = enumOf<Role>('Role', 'What a key may do.', {
  admin: 'Everything.',
  operate:
    'Read, and release, retry, discard, replay, pause and resume. It changes no rule, key, secret or destination.',
  read: 'Queries and the activity subscription. It changes nothing.',
  ingest: 'Send events, to one source or to any.',
  consume: "Take and acknowledge one integration's deliveries.",
});

const ABOUT = { name: 'Recorded with each change that the key makes.', role: 'What the key may do.' };

const ApiKeyRef = builder.objectRef<ApiKey>('ApiKey').implement({
  description: 'A key to the API. Only a hash of its token is stored.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'Not the token.' }),
    name: t.exposeString('name', { description: ABOUT.name }),
    role: t.field({ type: RoleEnum, description: ABOUT.role, resolve: ({ role }) => role as Role }),
    source: t.field({
      type: SourceRef,
      nullable: true,
      description: 'The only source that an ingest key may send to.',
      resolve: ({ resourceId }, _, { api }) => api.app.catalog.sources.withId(resourceId ?? 0),
    }),
    integration: t.field({
      type: IntegrationRef,
      nullable: true,
      description: 'The integration of a consume key.',
      resolve: ({ resourceId }, _, { api }) => api.app.catalog.integrations.withId(resourceId ?? 0),
    }),
    orphaned: t.boolean({
      description: 'Its source or integration was deleted, so it is of no more use.',
      resolve: ({ resourceId: id }, _, { api }) => {
        const { sources, integrations } = api.app.catalog;
        return id !== null && (sources.withId(id) ?? integrations.withId(id))?.deleted !== false;
      },
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime', description: 'When it was made.' }),
    revokedAt: t.expose('revokedAt', { type: 'DateTime', nullable: true, description: 'When it stopped working.' }),
  }),
});

const Viewer = builder.objectRef<Principal>('Viewer').implement({
  description: 'The key that a request was made with.',
  fields: (t) => ({
    name: t.exposeString('name', { description: ABOUT.name }),
    role: t.expose('role', { type: RoleEnum, description: ABOUT.role }),
  }),
});

builder.queryFields((t) => ({
  viewer: t.field({
    type: Viewer,
    description: 'The key in use. Any key may ask.',
    extensions: allow(...ROLES),
    resolve: (_, __, { api }) => api.principal,
  }),
  apiKeys: t.field({
    type: [ApiKeyRef],
    description: 'Every key, revoked ones too, newest first. Needs an admin key.',
    extensions: allow(),
    resolve: (_, __, { api }) => listApiKeys(api.app.store.sql),
  }),
}));

const ApiKeyPayload = resultType<{ apiKey: ApiKey; token?: string }>(
  'ApiKeyPayload',
  'The result of making or revoking a key.',
  (t) => ({
    apiKey: t.expose('apiKey', { type: ApiKeyRef, nullable: true, description: 'The key.' }),
    token: t.exposeString('token', {
      nullable: true,
      description: 'Send it as `Authorization: Bearer`. Shown once, on creation.',
    }),
  }),
);

const CreateInput = builder.inputType('CreateApiKeyInput', {
  description: 'A new key.',
  fields: (t) => ({
    name: t.string({ required: true, description: ABOUT.name }),
    role: t.field({ type: RoleEnum, required: true, description: ABOUT.role }),
    sourceId: t.id({ description: "Ties an ingest key to one source. Segment's SDKs need that." }),
    integrationId: t.id({ description: 'The integration of a consume key.' }),
  }),
});

const RevokeInput = builder.inputType('RevokeApiKeyInput', {
  description: 'Names one key.',
  fields: (t) => ({ apiKeyId: t.id({ required: true, description: "The key's id." }) }),
});

addMutation('createApiKey', {
  type: ApiKeyPayload,
  description: 'Makes a key.',
  input: { type: CreateInput, description: 'The key.' },
  run: (input, { app, author }) => createApiKey(app, author, input),
});

addMutation('revokeApiKey', {
  type: ApiKeyPayload,
  description: 'Stops a key from working, and closes its subscriptions.',
  input: { type: RevokeInput, description: 'The key.' },
  run: async ({ apiKeyId }, { app, author }) => ({ apiKey: await revokeApiKey(app, author, apiKeyId) }),
});
