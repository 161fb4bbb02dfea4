import {
  discardFailedWaiting,
  listWaiting,
  releaseWaiting,
  type Waiting,
} from '../../actions/intake/waitingWebhooks.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';
import { addMutation } from '../support/operations.js';
import { afterNumber, connectionOf, pageArgs, pageOf, pageSize } from '../support/paging.js';
import { resultType } from '../support/userErrors.js';
import { FaultRef } from './polling.js';
import { ABOUT_EDIT, sourceIdInput } from './sourceMutations.js';

const StatusRef = enumOf<Waiting['status']>('WaitingWebhookStatus', 'Why a webhook is not yet an event.', {
  retrying: 'Its last try failed. Later webhooks of its issue wait behind it.',
  queued: 'It waits its turn, after an earlier webhook of its issue.',
  failed: 'Sluice cannot store it. It holds up no other, and is tried again until it is discarded.',
});

const WebhookRef = builder.objectRef<Waiting>('WaitingWebhook').implement({
  description: 'A webhook that was acknowledged, and is on disk but not yet an event.',
  fields: (t) => ({
    status: t.expose('status', { type: StatusRef, description: 'Why it waits.' }),
    receivedAt: t.expose('receivedAt', { type: 'DateTime', description: 'When it arrived.' }),
    eventType: t.exposeString('eventType', { nullable: true, description: 'Null when it cannot be read.' }),
    issueRef: t.exposeString('issueRef', { nullable: true, description: 'Its issue or pull request, if known.' }),
    summary: t.exposeString('summary', { nullable: true, description: 'One line. Null when it cannot be read.' }),
    failedAt: t.expose('failedAt', { type: 'DateTime', nullable: true, description: 'When it last failed, if ever.' }),
    fault: t.expose('fault', { type: FaultRef, nullable: true, description: 'How it last failed.' }),
    message: t.exposeString('message', { nullable: true, description: 'The cause of its last failure.' }),
  }),
});

builder.queryField('waitingWebhooks', (t) =>
  t.field({
    type: connectionOf(WebhookRef),
    description: "A source's webhooks that are not yet events, oldest first. A page of large ones may be short.",
    args: { sourceId: t.arg.id({ required: true, description: ABOUT_EDIT.sourceId }), ...pageArgs },
    resolve: async (_, args, { api }) => {
      const after = Math.min(afterNumber(args) ?? 0, 2 ** 31 - 1);
      const { webhooks, isCut } = await listWaiting(api.app, args.sourceId, after, pageSize(args) + 1);
      const page = pageOf(api, args, webhooks, ({ position }) => position);
      page.pageInfo.hasNextPage ||= isCut;
      return page;
    },
  }),
);

const SourceInput = sourceIdInput('WaitingWebhooksInput', 'Names the source whose waiting webhooks are acted on.');

const Acted = resultType<{ count: number }>('WaitingWebhooksPayload', 'The result of acting on webhooks.', (t) => ({
  count: t.int({ description: 'How many no longer wait.', resolve: ({ count }) => count ?? 0 }),
}));

function addAction(name: string, action: typeof releaseWaiting, description: string): void {
  addMutation(name, {
    type: Acted,
    description: `${description} An operate key may.`,
    role: 'operate',
    input: { type: SourceInput, description: 'The source.' },
    run: async ({ sourceId }, { app, author }) => ({ count: await action(app, author, sourceId) }),
  });
}

addAction(
  'releaseWaitingWebhooks',
  releaseWaiting,
  'Stores the webhooks that wait now, without their look-up. Their events never get its answer.',
);
addAction(
  'discardFailedWebhooks',
  discardFailedWaiting,
  'Deletes the waiting webhooks whose status is FAILED, and no others.',
);
