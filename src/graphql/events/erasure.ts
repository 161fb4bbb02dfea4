import { numberFrom } from '../../actions/lookup.js';
import type { Erasure, ErasureCounts } from '../../model/erasure.js';
import { InputError } from '../../model/errors.js';
import { requestErasure } from '../../pipeline/erase/eraser.js';
import { findErasure, latestErasures } from '../../store/tables/erasures.js';
import { builder } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { resultType } from '../support/userErrors.js';

const LISTED = 100;
const LONGEST_ID = 500;

const ErasureRef = builder.objectRef<Erasure>('Erasure').implement({
  description: 'A request to forget a person. It does not say whom. Its counts grow until it has finished.',
  fields: (t) => {
    const count = (name: keyof ErasureCounts, description: string) =>
      t.int({ description, resolve: ({ counts }) => counts[name] });
    return {
      id: t.exposeID('id', { description: 'Its number.' }),
      author: t.exposeString('author', { description: 'The name of the key that asked.' }),
      requestedAt: t.expose('requestedAt', { type: 'DateTime', description: 'When it was asked for.' }),
      finishedAt: t.expose('finishedAt', { type: 'DateTime', nullable: true, description: 'Null while it goes on.' }),
      events: count('events', "The person's events, which were emptied."),
      deliveries: count('deliveries', 'The deliveries that carried any of them.'),
      discarded: count('discarded', 'The deliveries that were still owed, and were discarded.'),
      profiles: count('profiles', 'The stored sets of traits that were deleted.'),
      mentions: count('mentions', "The other records from which the person's ids or email were taken out."),
    };
  },
});

builder.queryFields((t) => ({
  erasures: t.field({
    type: [ErasureRef],
    description: `The latest ${LISTED} requests to forget a person, newest first.`,
    resolve: (_, __, { api }) => latestErasures(api.app.store.sql, LISTED),
  }),
  erasure: t.field({
    type: ErasureRef,
    nullable: true,
    description: 'One request to forget a person.',
    args: { id: t.arg.id({ required: true, description: 'Its number.' }) },
    resolve: (_, { id }, { api }) => findErasure(api.app.store.sql, numberFrom(id, "an erasure's id", ['id'])),
  }),
}));

const Input = builder.inputType('ForgetUserInput', {
  description: 'Names the person to forget.',
  fields: (t) => ({ userId: t.string({ required: true, description: 'As it was sent, before any hashing.' }) }),
});

const Result = resultType<{ erasure: Erasure }>('ForgetUserPayload', 'The result of asking for an erasure.', (t) => ({
  erasure: t.expose('erasure', { type: ErasureRef, nullable: true, description: 'Ask `erasure` for its progress.' }),
}));

addMutation('forgetUser', {
  type: Result,
  description: "Starts to erase a person's traits, events and delivery bodies on every source. It cannot be undone.",
  input: { type: Input, description: 'The person.' },
  run: async ({ userId }, { app, author }) => {
    if (userId.trim() === '' || userId.length > LONGEST_ID || userId.includes('\0'))
      throw new InputError(`Expected an id of 1 to ${LONGEST_ID} characters.`, ['userId']);
    return { erasure: await requestErasure(app, author, userId) };
  },
});
