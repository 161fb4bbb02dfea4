import type { Warning, WarningKind } from '../filters/lint.js';
import { builder } from './builder.js';

const WarningKindRef = builder.enumType('WarningKind', {
  description: 'The mistakes that lint looks for.',
  values: {
    UNRESOLVED_PATH: { value: 'unresolved-path', description: 'No sampled event has the field.' },
    WRONG_TYPE: { value: 'wrong-type', description: 'The field never has the type that the rule is for.' },
    UNSEEN_EVENT_TYPE: { value: 'unseen-event-type', description: 'No sampled event has the type.' },
    BLOCKS_EVERYTHING: { value: 'blocks-everything', description: 'No sampled event gets through.' },
  } as const satisfies Record<string, { value: WarningKind; description: string }>,
});

export const WarningRef = builder.objectRef<Warning>('Warning').implement({
  description: 'A rule that is valid, but that real traffic suggests is a mistake.',
  fields: (t) => ({
    kind: t.expose('kind', { type: WarningKindRef, description: 'What looks wrong.' }),
    message: t.exposeString('message', { description: 'For people, with the nearest name seen where there is one.' }),
    path: t.stringList({
      description: 'Where the rule is, such as `["exclude", "0"]` or `["filters", "rules", "1"]`. Empty: all of them.',
      resolve: ({ path }) => path.map(String),
    }),
  }),
});
