import type { FieldMap, ObjectFieldBuilder, ObjectRef } from '@pothos/core';
import { InputError, type Problem } from '../../model/errors.js';
import { builder, type SchemaTypes } from './builder.js';

/** A result, or the problems that stood in its way. */
export type Attempted<Result> = Partial<Result> & { userErrors: readonly Problem[] };

const MOST_ERRORS = 100;

const UserError = builder.objectRef<Problem>('UserError').implement({
  description: 'Bad input. GraphQL errors are kept for authentication, limits and faults of the server.',
  fields: (t) => ({
    message: t.exposeString('message', { description: 'What is wrong, and what was expected.' }),
    path: t.stringList({
      nullable: true,
      description: 'Where in the input it is, such as `["filters", "exclude", "0", "pointer"]`.',
      resolve: ({ path }) => (path.length > 0 ? path.map(String) : null),
    }),
  }),
});

/** An object type with `userErrors`, beside fields that are absent when there are some. */
export function resultType<Result>(
  name: string,
  description: string,
  fields: (t: ObjectFieldBuilder<SchemaTypes, Attempted<Result>>) => FieldMap,
): ObjectRef<SchemaTypes, Attempted<Result>> {
  const ref = builder.objectRef<Attempted<Result>>(name);
  builder.objectType(ref, {
    description,
    fields: (t) => ({
      ...fields(t),
      userErrors: t.field({
        type: [UserError],
        description: 'Empty on success. Otherwise nothing was changed.',
        resolve: ({ userErrors }) => userErrors.slice(0, MOST_ERRORS),
      }),
    }),
  });
  return ref;
}

export const Outcome = resultType<object>(
  'Outcome',
  'The result of a change that has nothing else to return.',
  () => ({}),
);

/** Runs an action, and turns bad input into `userErrors`. */
export async function attempt<Result extends object>(
  action: () => Promise<Result | void> | Result,
): Promise<Attempted<Result>> {
  try {
    const result: Partial<Result> = (await action()) ?? {};
    return { ...result, userErrors: [] };
  } catch (error) {
    if (error instanceof InputError) return { userErrors: error.problems } as Attempted<Result>;
    throw error;
  }
}
