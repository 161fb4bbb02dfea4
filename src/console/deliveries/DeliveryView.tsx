import { Alert, Anchor, Drawer, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { DeliveryDocument, type ActivityType, type DeliveryRowFragment } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useKinds } from '../forms/kinds.js';
import { DataTable } from '../ui/DataTable.js';
import { count, fullTime } from '../ui/format.js';
import { Facts, Panel } from '../ui/layout.js';
import { Loaded, NotFound, Nothing } from '../ui/states.js';
import { useParameter } from '../ui/useParameter.js';
import { JsonBlock, ApiStatus, Time, Verdict } from '../ui/values.js';
import { DeliveryActions } from './DeliveryActions.js';
import { RequestView } from './RequestView.js';
import { runningOf, Runs } from './Runs.js';

const RESULTS: Partial<Record<ActivityType, string>> = { DELIVERY_SUCCEEDED: 'Taken', RUN_CANCELLED: 'Cancelled' };

/** Its status, unless a run is under way. */
export function DeliveryState({ delivery }: { delivery: DeliveryRowFragment }): ReactNode {
  const ofRun = delivery.status === 'DISCARDED' ? 'Stopping' : 'Running';
  return <ApiStatus status={delivery.status} label={runningOf(delivery) && ofRun} />;
}

/** Shows the delivery that the address's `delivery` names. */
export function DeliveryDrawer(): ReactNode {
  const [opened, open] = useParameter('delivery');
  return (
    <Drawer opened={opened !== null} onClose={() => open(null)} title="Delivery">
      {opened && <DeliveryView key={opened} id={opened} />}
    </Drawer>
  );
}

function DeliveryView({ id }: { id: string }): ReactNode {
  const { guards } = useKinds();
  return (
    <Loaded answer={useAnswer(DeliveryDocument, { id }, { every: 2000 })}>
      {({ delivery }) =>
        !delivery ? (
          <NotFound what={`delivery ${id}`} />
        ) : (
          <Stack>
            <Group gap={4}>
              <DeliveryState delivery={delivery} />
              <Group gap={4} ml="auto">
                <DeliveryActions delivery={delivery} />
              </Group>
            </Group>
            {delivery.reason && (
              <Alert color="gray" p="sm">
                {delivery.reason}
              </Alert>
            )}
            <Facts
              facts={{
                Issue: delivery.issueRef,
                Created: fullTime(delivery.createdAt),
                'Held by': guards.find(({ name }) => name === delivery.heldBy)?.title ?? delivery.heldBy,
                'Held until':
                  delivery.heldBy && (delivery.heldUntil ? fullTime(delivery.heldUntil) : 'Someone releases it'),
                [runningOf(delivery) ? 'Times out' : 'Next due']: delivery.nextAttemptAt && (
                  <Time at={delivery.nextAttemptAt} />
                ),
                'Message id': <code>{delivery.messageId}</code>,
              }}
            />
            <Runs runs={delivery.runs} />
            <Panel title="Attempts" flush>
              <DataTable
                rows={delivery.attempts}
                minWidth={520}
                empty={<Nothing>{runningOf(delivery) ? 'The first is under way.' : 'None has been made.'}</Nothing>}
                cellProps={{ Detail: { className: 'wrap' }, Took: { className: 'nowrap' }, When: { c: 'dimmed' } }}
                cells={({ attempt, type, statusCode, detail, durationMs, at }) => ({
                  Attempt: attempt,
                  Result: (
                    <Verdict allowed={type === 'DELIVERY_SUCCEEDED'}>
                      {statusCode ? `HTTP ${statusCode}` : (RESULTS[type] ?? 'Failed')}
                    </Verdict>
                  ),
                  Detail: detail,
                  Took: durationMs != null && `${count(durationMs)} ms`,
                  When: <Time at={at} />,
                })}
              />
            </Panel>
            <Panel title="Events">
              {delivery.events.map((event) => (
                <Anchor key={event.id} component={Link} to={`/events/${event.id}`} size="sm" className="wrap">
                  {event.summary}
                </Anchor>
              ))}
            </Panel>
            <Panel title="Payload after steps">
              <JsonBlock label="Payload" value={delivery.payload} />
            </Panel>
            {delivery.request && (
              <Panel title="Request" about="What the destination, as it is now, makes of the payload.">
                <RequestView request={delivery.request} />
              </Panel>
            )}
          </Stack>
        )
      }
    </Loaded>
  );
}
