import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DeliveryRowFragment as Delivery } from '../../generated/console/graphql.js';
import { DataTable } from '../ui/DataTable.js';
import { SmallPrint } from '../ui/text.js';
import { useParameter } from '../ui/useParameter.js';
import { NameLink, Time } from '../ui/values.js';
import { DeliveryActions } from './DeliveryActions.js';
import { DeliveryState } from './DeliveryView.js';
import { runningOf } from './Runs.js';

function EventLink({ delivery: { id, event, eventCount, issueRef } }: { delivery: Delivery }): ReactNode {
  const [, open] = useParameter('delivery');
  return (
    <>
      <Anchor component="button" type="button" size="sm" ta="start" lineClamp={1} onClick={() => open(id)}>
        {event?.summary ?? `Delivery ${id}`}
      </Anchor>
      <SmallPrint truncate>
        {[event?.eventType, issueRef, eventCount > 1 && `and ${eventCount - 1} more`].filter(Boolean).join(' · ')}
      </SmallPrint>
    </>
  );
}

const time = (at: string | undefined): ReactNode => at && <Time at={at} />;

const CELLS = {
  Status: (delivery) => <DeliveryState delivery={delivery} />,
  Event: (delivery) => <EventLink delivery={delivery} />,
  Integration: ({ integration }) => <NameLink of="integrations" name={integration.name} tab="deliveries" />,
  Reason: ({ reason }) =>
    reason && (
      <SmallPrint lineClamp={2} className="wrap">
        {reason}
      </SmallPrint>
    ),
  Attempts: ({ attemptCount }) => attemptCount,
  Created: ({ createdAt }) => time(createdAt),
  Started: (delivery) => time(runningOf(delivery)?.startedAt),
  Actions: (delivery) => <DeliveryActions delivery={delivery} />,
} satisfies Record<string, (delivery: Delivery) => ReactNode>;

export type Column = keyof typeof CELLS;

interface Props {
  rows: Delivery[];
  columns: Column[];
  empty: ReactNode;
  maxHeight?: number;
}

/** A click on an event opens the page's `DeliveryDrawer`. */
export function DeliveryTable({ columns, ...table }: Props): ReactNode {
  return (
    <DataTable
      {...table}
      keyOf={({ id }) => id}
      minWidth={820}
      cellProps={{
        Event: { maw: 380 },
        Reason: { maw: 300 },
        Attempts: { className: 'figure' },
        Created: { c: 'dimmed' },
        Started: { c: 'dimmed' },
      }}
      cells={(delivery) => Object.fromEntries(columns.concat('Actions').map((name) => [name, CELLS[name](delivery)]))}
    />
  );
}
