import { Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  DiscardFailedWebhooksDocument,
  ReleaseWaitingWebhooksDocument,
  WaitingWebhooksDocument,
  type SourceDetailFragment,
} from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { useCanOperate } from '../shell/viewer.js';
import { ConfirmButton, Pager } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { plural } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { useParameter } from '../ui/useParameter.js';
import { ApiStatus, Time } from '../ui/values.js';

export function WaitingTab({ source: { name, enabled, health } }: { source: SourceDetailFragment }): ReactNode {
  const [after] = useParameter('after');
  const answer = useAnswer(WaitingWebhooksDocument, { id: name, after }, { every: 5000 });
  const hasFailed = answer.data?.waitingWebhooks.nodes.some(({ status }) => status === 'FAILED');
  const { run, isBusy } = useAction({ notify: true });
  const actions = useCanOperate() && health.waitingWebhooks > 0 && (
    <>
      {hasFailed && (
        <ConfirmButton
          size="xs"
          verb="Discard failed"
          question="Discard the webhooks that Sluice cannot store?"
          consequence="They are deleted for good. Only a poll or a redelivery can still bring their events."
          onConfirm={() =>
            run(DiscardFailedWebhooksDocument, { id: name }, ({ count }) => `Discarded ${plural(count, 'webhook')}.`)
          }
        />
      )}
      <ConfirmButton
        size="xs"
        disabled={!enabled}
        loading={isBusy}
        verb="Store without look-up"
        question="Store all waiting webhooks now?"
        consequence="Their events will never have the sender's permission (GitHub) or a comment's whole issue (Jira), so rules that read these may decide wrongly. If you can mend the cause instead, they go on by themselves."
        onConfirm={() =>
          run(ReleaseWaitingWebhooksDocument, { id: name }, ({ count }) => `Stored ${plural(count, 'webhook')}.`)
        }
      />
    </>
  );
  return (
    <Panel title="Waiting webhooks" about="On disk, and not yet events. Oldest first." actions={actions} flush>
      <Loaded answer={answer}>
        {({ waitingWebhooks }) => (
          <>
            <DataTable
              rows={waitingWebhooks.nodes}
              minWidth={760}
              empty={<Empty Icon={Hourglass} title="No webhooks are waiting" />}
              cellProps={{
                Webhook: { maw: 380, className: 'wrap' },
                Received: { c: 'dimmed' },
                'Last failure': { maw: 420, className: 'wrap' },
              }}
              cells={({ status, issueRef, summary, receivedAt, failedAt, message }) => ({
                Status: <ApiStatus status={status} />,
                Webhook: (
                  <>
                    {summary ?? 'Unreadable'}
                    <SmallPrint>{issueRef}</SmallPrint>
                  </>
                ),
                Received: <Time at={receivedAt} />,
                'Last failure': (
                  <>
                    {message ?? '—'}
                    <SmallPrint>{failedAt && <Time at={failedAt} />}</SmallPrint>
                  </>
                ),
              })}
            />
            <Pager pageInfo={waitingWebhooks.pageInfo} first="Oldest" next="Newer" />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
