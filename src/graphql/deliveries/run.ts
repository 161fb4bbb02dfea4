import { endRun, extendRun, type Extension, type RunClaim } from '../../actions/deliveries/answers.js';
import { numberFrom } from '../../actions/lookup.js';
import { mayActOn, type Principal } from '../../model/access.js';
import { RUNNING_STATES, type Run } from '../../model/delivery.js';
import { InputError } from '../../model/errors.js';
import { fromMillionths } from '../../model/money.js';
import { readReport } from '../../model/report.js';
import { optionsOf } from '../../pipeline/deliver/options.js';
import { builder, type InputFields } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { addMutation } from '../support/operations.js';
import { DeliveryRef } from '../support/refs.js';
import { Outcome, resultType } from '../support/userErrors.js';
import { ABOUT_DEADLINE, ABOUT_TIME_LEFT, secondsUntil } from './pull.js';

const RunStatus = enumOf<Run['status']>('RunStatus', 'How a run stands.', {
  running: 'It has not ended. If its delivery is discarded, it has been told to stop.',
  succeeded: 'The consumer did the work.',
  failed: 'The consumer, or the way to it, failed.',
  cancelled: 'Its delivery was discarded while it ran.',
  'timed-out': 'No answer came in time.',
});

const ABOUT = {
  cost: "What it cost, in the unit of the integration's `spend` limits.",
  url: 'A web address that shows the work or its result.',
  summary: 'What it did, in up to 2,000 characters.',
};

const RunRef = builder.objectRef<Run>('Run').implement({
  description: 'One hand-over of a delivery after which the consumer may have worked. Guards count these.',
  fields: (t) => ({
    attempt: t.exposeInt('attempt', { description: "Its number among the delivery's attempts, from 1." }),
    status: t.expose('status', { type: RunStatus, description: 'How it stands.' }),
    startedAt: t.expose('startedAt', { type: 'DateTime', description: 'When it was handed over.' }),
    endedAt: t.expose('endedAt', { type: 'DateTime', nullable: true, description: 'When it ended.' }),
    cost: t.float({
      nullable: true,
      description: `${ABOUT.cost} Null when none was reported.`,
      resolve: ({ cost }) => cost && fromMillionths(cost),
    }),
    url: t.exposeString('url', { nullable: true, description: ABOUT.url }),
    summary: t.exposeString('summary', { nullable: true, description: ABOUT.summary }),
  }),
});

builder.objectField(DeliveryRef, 'runs', (t) =>
  t.field({
    type: [RunRef],
    description: 'Its runs, oldest first.',
    resolve: async ({ id, state, attempts, startedAt }, _, { api }): Promise<Run[]> => {
      const ended = api.counted(await api.load.runsOfDelivery.load(id));
      // It may have ended since the delivery was read.
      if (!RUNNING_STATES.includes(state) || ended.at(-1)?.attempt === attempts) return ended;
      return [
        ...ended,
        { deliveryId: id, attempt: attempts, status: 'running', startedAt, endedAt: null, ...readReport({}) },
      ];
    },
  }),
);

const whichRun = (t: InputFields) => ({
  deliveryId: t.id({ required: true, description: "The offer's `id`." }),
  attempt: t.int({
    description: "The offer's `attempt`, so that a late answer cannot end a later run. Left out: the latest.",
  }),
});

const retryField = (t: InputFields) =>
  t.boolean({
    defaultValue: true,
    description: 'After a failure, whether to offer it again after a wait. If not, it fails at once.',
  });

const IdInput = builder.inputType('DeliveryIdInput', { description: 'Names one offered delivery.', fields: whichRun });

const RejectInput = builder.inputType('RejectDeliveryInput', {
  description: 'Why a consumer could not do a delivery.',
  fields: (t) => ({
    ...whichRun(t),
    reason: t.string({ description: 'Recorded with the attempt.' }),
    retry: retryField(t),
  }),
});

const ReportInput = builder.inputType('ReportRunInput', {
  description: 'How a run ended.',
  fields: (t) => ({
    ...whichRun(t),
    succeeded: t.boolean({ defaultValue: true, description: 'Whether the work was done.' }),
    cost: t.float({ description: `${ABOUT.cost} Left out: the estimate stands.` }),
    url: t.string({ description: ABOUT.url }),
    summary: t.string({ description: ABOUT.summary }),
    reason: t.string({ description: 'After a failure, what is recorded with the attempt. Left out: the summary.' }),
    retry: retryField(t),
  }),
});

const ExtendPayload = resultType<Extension>('ExtendDeliveryPayload', 'The result of asking for more time.', (t) => ({
  acknowledgeBy: t.expose('deadline', { type: 'DateTime', nullable: true, description: ABOUT_DEADLINE }),
  secondsLeft: t.float({
    nullable: true,
    description: ABOUT_TIME_LEFT,
    resolve: ({ deadline }, _, { api }) => deadline && secondsUntil(api.app, deadline),
  }),
  cancelled: t.boolean({
    description: 'Whether the run is no longer wanted, and should stop.',
    resolve: ({ cancelled }) => cancelled ?? false,
  }),
}));

function claimOf(principal: Principal, input: { deliveryId: string; attempt?: number | null }): RunClaim {
  return {
    id: numberFrom(input.deliveryId, 'a delivery id', ['deliveryId']),
    attempt: input.attempt,
    isTheirs: (_, { id, definition }) => mayActOn(principal, 'consume', id) && optionsOf(definition).reportsLater,
  };
}

addMutation('reportRun', {
  type: Outcome,
  description: 'Ends a run, with its cost, link and summary. It is safe to repeat. A consume key may call it.',
  role: 'consume',
  input: { type: ReportInput, description: 'The run, and how it ended.' },
  run: (input, { app, principal }) =>
    endRun(app, claimOf(principal, input), { ...input, succeeded: input.succeeded ?? true, report: readReport(input) }),
});

addMutation('acknowledgeDelivery', {
  type: Outcome,
  description: 'Marks an offered delivery as done. It is safe to repeat. A consume key may call it.',
  role: 'consume',
  input: { type: IdInput, description: 'The delivery.' },
  run: (input, { app, principal }) => endRun(app, claimOf(principal, input), { succeeded: true }),
});

addMutation('rejectDelivery', {
  type: Outcome,
  description: 'Gives an offered delivery back as a failed run. A consume key may call it.',
  role: 'consume',
  input: { type: RejectInput, description: 'The delivery and the reason.' },
  run: ({ retry, reason, ...run }, { app, principal }) =>
    endRun(app, claimOf(principal, run), { succeeded: false, retry, reason: reason ?? 'The consumer rejected it.' }),
});

addMutation('extendDelivery', {
  type: ExtendPayload,
  description: 'Starts the time to acknowledge again, for work that takes long. A consume key may call it.',
  role: 'consume',
  input: { type: IdInput, description: 'The delivery.' },
  run: async (input, { app, principal }) => {
    const extension = await extendRun(app, claimOf(principal, input));
    if (extension.deadline !== null || extension.cancelled) return extension;
    throw new InputError(`Delivery ${input.deliveryId} is no longer on offer.`, ['deliveryId']);
  },
});
