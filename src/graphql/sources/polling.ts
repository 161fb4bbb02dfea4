import { healthOf, pollSource, type Health } from '../../actions/intake/polling.js';
import type { PassFault } from '../../pipeline/poll/report.js';
import { listEvents } from '../../store/tables/events.js';
import { listPollLogs, POLL_LOGS_KEPT, type PollLog } from '../../store/tables/polls.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { addMutation } from '../support/operations.js';
import { afterNumber, connectionOf, pageArgs, pageOf, pageSize } from '../support/paging.js';
import { EventRef, SourceRef } from '../support/refs.js';
import { resultType } from '../support/userErrors.js';
import { DuplicatesRef, RefusalsRef } from './intake.js';
import { sourceIdInput } from './sourceMutations.js';

export const FaultRef = enumOf<string>('PollFault', "The ways in which a poll or a webhook's look-up fails.", {
  unauthorized: 'The credential was rejected, or lacks access.',
  'not-found': 'The owner, repository, project or API was not found.',
  'rate-limited': 'The credential must rest until `retryAt`.',
  unreachable: 'The service is down, or did not answer in time.',
  'bad-response': "The service's answer was incomplete or made no sense.",
  'bad-settings': 'The configuration or the secret cannot work as it is.',
  internal: 'Sluice or its database failed.',
} satisfies Record<PassFault, string>);

const PollLogRef = builder.objectRef<PollLog>('PollLog').implement({
  description: "The record of one pass over a source's repositories or project.",
  fields: (t) => ({
    succeeded: t.boolean({ description: 'Whether all of it was read.', resolve: ({ fault }) => fault === null }),
    fault: t.expose('fault', { type: FaultRef, nullable: true, description: 'How it failed. Null when it succeeded.' }),
    message: t.exposeString('message', { description: 'What it found, or what to fix.' }),
    eventsIngested: t.exposeInt('eventsIngested', {
      description: 'New events. A pass that fails keeps those it read.',
    }),
    duplicates: t.exposeInt('duplicates', { description: 'Events that a webhook or an earlier poll had brought.' }),
    startedAt: t.expose('startedAt', { type: 'DateTime', description: 'When it began.' }),
    finishedAt: t.expose('finishedAt', { type: 'DateTime', description: 'When it ended.' }),
    retryAt: t.expose('retryAt', {
      type: 'DateTime',
      nullable: true,
      description: 'When the service allows the credential to be used again, if it asked for a pause.',
    }),
  }),
});

const StatusRef = enumOf<Health['status']>('SourceStatus', 'How a source is doing.', {
  healthy: 'Its last poll succeeded, or it is not polled on a timer.',
  pending: 'Its first poll has not ended.',
  'rate-limited': "Its last poll, or a waiting webhook's look-up, met a rate limit. It goes on by itself.",
  failing:
    'Its last poll failed, wholly or for some repositories; webhooks wait because of a failure; or it refused a request within the last day, and has taken nothing since. A request with no key or signature does not count.',
  disabled: 'It is disabled or deleted.',
});

const HealthRef = builder.objectRef<Health & { sourceId: number }>('SourceHealth').implement({
  description: 'Whether a source works, and what to fix if not.',
  fields: (t) => ({
    status: t.expose('status', { type: StatusRef, description: 'In a word.' }),
    message: t.exposeString('message', { description: 'For people, such as "GitHub: token rejected".' }),
    polled: t.exposeBoolean('polled', { description: 'Whether it has all that polling needs.' }),
    waitingWebhooks: t.exposeInt('waitingWebhooks', {
      description: 'How many webhooks are on disk and not yet events. The `waitingWebhooks` query lists them.',
    }),
    duplicates: t.expose('duplicates', {
      type: DuplicatesRef,
      nullable: true,
      description: 'Events that were sent to it again and dropped. Null when there were none. Polls count their own.',
    }),
    refusals: t.expose('refusals', {
      type: [RefusalsRef],
      description: 'The requests that it refused, by reason, latest first.',
    }),
    lastPoll: t.expose('lastPoll', { type: PollLogRef, nullable: true, description: 'Its latest poll.' }),
    lastEvent: t.field({
      type: EventRef,
      nullable: true,
      description: 'The event that it received last, by any way.',
      resolve: async ({ sourceId }, _, { api }) =>
        (await listEvents(api.app.store.sql, { sourceId }, { order: 'DESC', limit: 1 }))[0],
    }),
  }),
});

builder.objectFields(SourceRef, (t) => ({
  health: t.field({
    type: HealthRef,
    description: 'Whether it works, and what to fix if not.',
    resolve: async (source, _, { api }) => ({ ...(await healthOf(api.app, source)), sourceId: source.id }),
  }),
  pollLogs: t.field({
    type: connectionOf(PollLogRef),
    description: `Its last ${POLL_LOGS_KEPT} polls, newest first.`,
    args: pageArgs,
    resolve: async ({ id }, args, { api }) => {
      const logs = await listPollLogs(api.app.store.sql, id, pageSize(args) + 1, afterNumber(args) ?? Infinity);
      return pageOf(api, args, logs, ({ number }) => number);
    },
  }),
}));

const PollInput = sourceIdInput('PollEventSourceInput', 'Names the source to poll.');

const PollPayload = resultType<{ pollLog: PollLog }>('PollEventSourcePayload', 'The result of a poll.', (t) => ({
  pollLog: t.expose('pollLog', {
    type: PollLogRef,
    nullable: true,
    description: 'How it went. A failure of the service is reported here, not in `userErrors`.',
  }),
}));

addMutation('pollEventSource', {
  type: PollPayload,
  description: 'Polls now, and returns when the pass has ended.',
  input: { type: PollInput, description: 'The source.' },
  run: async ({ sourceId }, { app }) => ({ pollLog: await pollSource(app, sourceId) }),
});
