// The queries and mutations that take one `input`, and answer bad input with `userErrors`.
import type { FieldRef, InputObjectRef, ObjectRef, RootFieldBuilder } from '@pothos/core';
import type { Role } from '../../model/access.js';
import { builder, type SchemaTypes } from './builder.js';
import type { Context } from './context.js';
import { allow } from './roles.js';
import { attempt, type Attempted } from './userErrors.js';

interface Operation<Input, Result> {
  type: ObjectRef<SchemaTypes, Attempted<Result>>;
  description: string;
  /** Who may use it beside an admin, where that is not the default. */
  role?: Role;
  input: { type: InputObjectRef<SchemaTypes, Input>; description: string };
  run: (input: Input, api: Context) => Promise<NoInfer<Result> | void> | NoInfer<Result>;
}

function fieldOf<Input, Result extends object>(
  t: RootFieldBuilder<SchemaTypes, object, 'Query' | 'Mutation'>,
  { type, description, role, input, run }: Operation<Input, Result>,
): FieldRef<SchemaTypes> {
  return t.field({
    type: type as ObjectRef<SchemaTypes, object>,
    description,
    extensions: role && allow(role),
    args: { input: t.arg({ ...input, required: true }) },
    resolve: (_, args, { api }) => attempt(() => run((args as { input: Input }).input, api)),
  });
}

export function addQuery<Input, Result extends object>(name: string, operation: Operation<Input, Result>): void {
  builder.queryField(name, (t) => fieldOf(t, operation));
}

export function addMutation<Input, Result extends object>(name: string, operation: Operation<Input, Result>): void {
  builder.mutationField(name, (t) => fieldOf(t, operation));
}
