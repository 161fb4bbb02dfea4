import { replayEvents, type ReplayCounts } from '../../actions/deliveries/replay.js';
import { LIMITS } from '../../model/limits.js';
import { builder } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { resultType } from '../support/userErrors.js';

const ReplayInput = builder.inputType('ReplayEventsInput', {
  description: 'The events to decide again: either `eventIds`, or `sourceId` with an optional time range.',
  fields: (t) => ({
    eventIds: t.idList({ description: `At most ${LIMITS.batchEvents}.` }),
    sourceId: t.id({ description: 'The events of this source, by id or name.' }),
    since: t.field({ type: 'DateTime', description: 'With `sourceId`: only events received at or after this time.' }),
    until: t.field({ type: 'DateTime', description: 'With `sourceId`: only events received before this time.' }),
    onlyBlocked: t.boolean({ description: 'Leaves out the events whose latest decision allowed them.' }),
    integrationId: t.id({ description: 'Makes deliveries for this integration only, by id or name.' }),
    preview: t.boolean({ description: 'Gives the counts and changes nothing.' }),
    redeliver: t.boolean({ description: 'Makes a delivery even where the integration has one for the event.' }),
    backfill: t.boolean({ description: 'Lets events from before their source was created reach integrations.' }),
  }),
});

const ABOUT: Record<keyof ReplayCounts, string> = {
  events: 'The events decided again.',
  allowed: "Those that pass their source's filters.",
  blocked: 'Those that do not.',
  failed: 'Those on which deciding threw an error.',
  newlyAllowed: 'Those allowed that were blocked, or had failed, at their last decision.',
  newlyBlocked: 'Those blocked that were allowed at their last decision. Their deliveries stand.',
  deliveries: 'The deliveries queued, before debounce merges any.',
  alreadyDelivered: 'The deliveries left out because the integration has one for the event, in whatever state.',
  undecided: 'The events left out because they await their first decision.',
};

const ReplayPayload = resultType<ReplayCounts>('ReplayEventsPayload', 'What a replay did, or would do.', (t) =>
  Object.fromEntries(
    Object.entries(ABOUT).map(([name, description]) => [
      name,
      t.int({ description, resolve: (counts) => counts[name as keyof ReplayCounts] ?? 0 }),
    ]),
  ),
);

addMutation('replayEvents', {
  type: ReplayPayload,
  description:
    'Decides stored events again under the saved rules. Earlier decisions stay in the log. An operate key may.',
  role: 'operate',
  input: { type: ReplayInput, description: 'The events, and how to replay them.' },
  run: (input, { app, author }) => replayEvents(app, author, input),
});
