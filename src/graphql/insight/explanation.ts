import { Explanation, type IntegrationOutcome, type Stage } from '../../actions/insight/explain.js';
import { requireIntegration } from '../../actions/lookup.js';
import { DECISION_TYPES } from '../../model/activity.js';
import { InputError } from '../../model/errors.js';
import { RevisionRef } from '../config/revision.js';
import { ABOUT_INTEGRATION_ID } from '../integrations/integrationMutations.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { afterNumber, connectionOf, pageArgs, pageOf, pageSize } from '../support/paging.js';
import { ActivityRef, DeliveryRef, EventRef, IntegrationRef } from '../support/refs.js';
import { ABOUT_TRACE, RuleTraceRef, TraceRef } from './trace.js';

const StageRef = enumOf<Stage>('Stage', 'Where an event can stop on its way to an integration.', {
  'not-reading': 'The integration did not exist, or did not read the source.',
  erased: 'The event has been erased since, so rules cannot be run on it.',
  'decision-failed': 'Deciding the event threw an error.',
  'source-filters': "The source's filters blocked it.",
  backfill: 'It is from before its source was created.',
  'global-filter': "It does not meet the integration's global filter.",
  'event-filter': 'It does not meet the filter for its type.',
  step: 'A step dropped it, or failed.',
  guard: 'A guard holds its delivery.',
  'not-replayed': 'The decision is from a replay for another integration.',
});

const OutcomeRef = builder.objectRef<IntegrationOutcome>('IntegrationExplanation').implement({
  description: 'What became of an event for one integration.',
  fields: (t) => ({
    integration: t.expose('integration', {
      type: IntegrationRef,
      description: 'The integration as it is now. It may have been deleted.',
    }),
    revision: t.expose('revision', {
      type: RevisionRef,
      nullable: true,
      description: 'Its revision at the decision. Null when it did not exist then.',
    }),
    droppedBy: t.expose('droppedBy', {
      type: StageRef,
      nullable: true,
      description: 'The first stage that stopped the event. Null when none did.',
    }),
    reason: t.exposeString('reason', {
      description: 'What it cancelled, released or superseded, and why it stopped or how its delivery and runs went.',
    }),
    step: t.exposeInt('step', { nullable: true, description: 'With STEP, the number of the step, from 1.' }),
    globalFilter: t.expose('globalFilter', {
      type: TraceRef,
      nullable: true,
      description: 'Traced even when the event stopped before it. Null when there was none.',
    }),
    eventFilter: t.expose('eventFilter', {
      type: TraceRef,
      nullable: true,
      description: "The same for the filter for the event's type.",
    }),
    deliveries: t.expose('deliveries', {
      type: [DeliveryRef],
      description: 'The deliveries that carry the event to this integration, by any decision, oldest first.',
    }),
  }),
});

const ExplanationRef = builder.objectRef<Explanation>('Explanation').implement({
  description: 'Why an event went on or did not, under the rules that were in force at one decision.',
  fields: (t) => ({
    decision: t.expose('decision', { type: ActivityRef, description: 'The decision that is explained.' }),
    allowed: t.boolean({
      description: "Whether the event passed the source's filters.",
      resolve: ({ decision }) => decision.type === 'EVENT_ALLOWED',
    }),
    matchedRule: t.string({
      nullable: true,
      description: 'The rule that blocked the event.',
      resolve: ({ decision: { type, detail } }) => (type === 'EVENT_PRE_FILTERED' ? detail : null),
    }),
    revision: t.expose('revision', { type: RevisionRef, description: "The source's revision at the decision." }),
    include: t.field({
      type: [RuleTraceRef],
      description: ABOUT_TRACE.include,
      resolve: ({ rules }, _, { api }) => api.counted(rules.include),
    }),
    exclude: t.field({
      type: [RuleTraceRef],
      description: ABOUT_TRACE.exclude,
      resolve: ({ rules }, _, { api }) => api.counted(rules.exclude),
    }),
    integrations: t.field({
      type: connectionOf(OutcomeRef),
      description: 'Each integration that read the source at the decision, oldest first, also if deleted since.',
      args: pageArgs,
      resolve: async (explanation, args, { api }) => {
        const outcomes = await explanation.integrations(afterNumber(args) ?? 0, pageSize(args) + 1);
        return pageOf(api, args, outcomes, ({ integration }) => integration.id);
      },
    }),
    integration: t.field({
      type: OutcomeRef,
      description: 'Any one integration, whether or not it read the source.',
      args: { id: t.arg.id({ required: true, description: ABOUT_INTEGRATION_ID }) },
      resolve: (explanation, { id }, { api }) => explanation.integration(requireIntegration(api.app, id, true)),
    }),
  }),
});

builder.objectField(EventRef, 'explanation', (t) =>
  t.field({
    type: ExplanationRef,
    nullable: true,
    description: 'Why it went on or did not. Null until it has been decided.',
    args: {
      decision: t.arg.string({ description: 'The `cursor` of a decision in its `activity`. Left out: the latest.' }),
    },
    resolve: async (event, { decision: cursor }, { api }) => {
      const decision = (await api.load.activityOfEvent.load(event.id)).findLast(
        ({ id, type }) => DECISION_TYPES.includes(type) && (cursor == null || cursor === String(id)),
      );
      if (!decision && cursor != null)
        throw new InputError(`Event ${event.id} has no decision with that cursor.`, ['decision']);
      api.spend(0, event.size);
      const payload = decision && (event.payload ?? (await api.load.payload.load(event.id)));
      return payload && Explanation.of(api.app, { ...event, payload }, decision);
    },
  }),
);
