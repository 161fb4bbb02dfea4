import { deleteBlueprint, saveBlueprint } from '../../actions/configure/blueprints.js';
import { PARAMETER_SCHEMAS } from '../../config/blueprints/blueprints.js';
import { BUILT_IN_BLUEPRINTS } from '../../config/blueprints/builtIn.js';
import type { BlueprintParameter } from '../../config/blueprints/contract.js';
import { viewFor } from '../../config/definitions/masking.js';
import { formOf } from '../../schema/form.js';
import { builder } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { Outcome } from '../support/userErrors.js';
import { FormFieldRef } from './formField.js';

interface Blueprint {
  name: string;
  description?: string;
  parameters?: readonly BlueprintParameter[];
  defaults?: object;
}

const ABOUT = {
  name: 'What an integration calls it.',
  description: 'What it is for.',
  defaults:
    'The `filters`, `event_filters`, `steps`, `guards`, `destination` and `delivery` that an integration starts from.',
};

const Parameter = builder.objectRef<BlueprintParameter>('BlueprintParameter').implement({
  description: 'A question that a built-in blueprint asks.',
  fields: (t) => ({
    name: t.exposeString('name', { description: "Its key in an integration's `parameters`." }),
    description: t.exposeString('description', { description: 'What to answer.' }),
    kind: t.exposeString('kind', {
      description: '`text`, `list`, `number`, `boolean`, `secret` (its name), `field` or `template`.',
    }),
    required: t.exposeBoolean('required', { description: 'Whether it must be answered.' }),
    defaultValue: t.expose('default', { type: 'JSON', nullable: true, description: 'The answer when none is given.' }),
  }),
});

const BlueprintRef = builder.objectRef<Blueprint>('Blueprint').implement({
  description: 'Defaults that an integration copies when it is created.',
  fields: (t) => ({
    name: t.exposeString('name', { description: ABOUT.name }),
    description: t.exposeString('description', { nullable: true, description: ABOUT.description }),
    builtIn: t.boolean({
      description: 'Whether it comes with Sluice.',
      resolve: ({ name }) => BUILT_IN_BLUEPRINTS.has(name),
    }),
    parameters: t.field({
      type: [Parameter],
      description: 'What a built-in one asks for.',
      resolve: ({ parameters }) => parameters ?? [],
    }),
    form: t.field({
      type: FormFieldRef,
      nullable: true,
      description: 'Its `parameters` as a form. Null for one of yours.',
      resolve: ({ name }) => (PARAMETER_SCHEMAS.has(name) ? formOf(name, PARAMETER_SCHEMAS.get(name)!) : null),
    }),
    defaults: t.expose('defaults', {
      type: 'JSON',
      nullable: true,
      description: `${ABOUT.defaults} Null for a built-in one.`,
    }),
  }),
});

builder.queryField('blueprints', (t) =>
  t.field({
    type: [BlueprintRef],
    description: 'The built-in blueprints, then yours.',
    resolve: (_, __, { api }) => [
      ...BUILT_IN_BLUEPRINTS.values(),
      ...api.app.catalog.blueprints.all().map(({ definition }) => viewFor(api.principal)(definition)),
    ],
  }),
);

const SaveInput = builder.inputType('SaveBlueprintInput', {
  description: 'A blueprint of your own.',
  fields: (t) => ({
    name: t.string({ required: true, description: ABOUT.name }),
    description: t.string({ description: ABOUT.description }),
    defaults: t.field({ type: 'JSON', required: true, description: ABOUT.defaults }),
  }),
});

const DeleteInput = builder.inputType('DeleteBlueprintInput', {
  description: 'Names one blueprint.',
  fields: (t) => ({ name: t.string({ required: true, description: ABOUT.name }) }),
});

addMutation('saveBlueprint', {
  type: Outcome,
  description: 'Creates or replaces a blueprint. Integrations made from it keep their copy, unless they `follow` it.',
  input: { type: SaveInput, description: 'The blueprint.' },
  run: (input, { app, author }) => saveBlueprint(app, { author }, input),
});

addMutation('deleteBlueprint', {
  type: Outcome,
  description: 'Deletes a blueprint. Integrations made from it keep their copy.',
  input: { type: DeleteInput, description: 'The blueprint.' },
  run: ({ name }, { app, author }) => deleteBlueprint(app, { author }, name),
});
