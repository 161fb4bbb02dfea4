import { REFUSAL_REASONS, type IntakeCount, type RefusalReason } from '../../model/intake.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';

const ReasonRef = enumOf('RefusalReason', 'Why a source refused a request.', REFUSAL_REASONS);

export const DuplicatesRef = builder.objectRef<IntakeCount>('DuplicateCount').implement({
  description: 'The events that a source dropped because it already had them, on all replicas.',
  fields: (t) => ({
    count: t.exposeFloat('count', { description: 'How many events.' }),
    firstAt: t.expose('firstAt', { type: 'DateTime', description: 'When the first came.' }),
    lastAt: t.expose('lastAt', { type: 'DateTime', description: 'When the last came.' }),
  }),
});

export const RefusalsRef = builder.objectRef<IntakeCount<RefusalReason>>('RefusalCount').implement({
  description: 'The requests that a source refused for one reason, on all replicas.',
  fields: (t) => ({
    reason: t.expose('reason', { type: ReasonRef, description: 'Why.' }),
    count: t.exposeFloat('count', { description: 'How many requests.' }),
    firstAt: t.expose('firstAt', { type: 'DateTime', description: 'When the first was refused.' }),
    lastAt: t.expose('lastAt', { type: 'DateTime', description: 'When the last was refused.' }),
    message: t.exposeString('message', {
      description: 'What its sender was told, less anything quoted from the body.',
    }),
  }),
});
