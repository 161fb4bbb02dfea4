import { deleteSecret, setSecret } from '../../actions/access/secrets.js';
import { usersOfSecret } from '../../actions/configure/references.js';
import { listSecrets, type Secret } from '../../store/tables/access.js';
import { builder } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { allow } from '../support/roles.js';
import { Outcome } from '../support/userErrors.js';

const ABOUT_NAME = 'What sources and destinations call it.';

const SecretRef = builder.objectRef<Secret>('Secret').implement({
  description: 'A stored credential. Its value is encrypted, and is never returned.',
  fields: (t) => ({
    name: t.exposeString('name', { description: ABOUT_NAME }),
    updatedAt: t.expose('updatedAt', { type: 'DateTime', description: 'When it was last set.' }),
    usedBy: t.stringList({
      description: 'The names of the sources and integrations that use it.',
      resolve: ({ name }, _, { api }) => usersOfSecret(api.app.catalog, name),
    }),
  }),
});

builder.queryField('secrets', (t) =>
  t.field({
    type: [SecretRef],
    description: 'Every stored secret, by name. Needs an admin key.',
    extensions: allow(),
    resolve: (_, __, { api }) => listSecrets(api.app.store.sql),
  }),
);

const SetSecretInput = builder.inputType('SetSecretInput', {
  description: 'A secret to store.',
  fields: (t) => ({
    name: t.string({ required: true, description: ABOUT_NAME }),
    value: t.string({ required: true, description: 'White space at either end is dropped.' }),
    replace: t.boolean({ defaultValue: true, description: 'When false, a name that is taken is refused.' }),
  }),
});

const DeleteSecretInput = builder.inputType('DeleteSecretInput', {
  description: 'Names one secret.',
  fields: (t) => ({ name: t.string({ required: true, description: ABOUT_NAME }) }),
});

addMutation('setSecret', {
  type: Outcome,
  description: 'Stores a secret, or replaces the one of that name. Whatever uses it takes up the new value at once.',
  input: { type: SetSecretInput, description: 'The secret.' },
  run: ({ name, value, replace }, { app, author }) => setSecret(app, author, name, value, replace ?? true),
});

addMutation('deleteSecret', {
  type: Outcome,
  description: 'Deletes a secret that nothing uses.',
  input: { type: DeleteSecretInput, description: 'The secret.' },
  run: ({ name }, { app, author }) => deleteSecret(app, author, name),
});
