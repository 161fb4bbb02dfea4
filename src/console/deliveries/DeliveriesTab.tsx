import { Group, SegmentedControl, Stack } from '@mantine/core';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { BacklogDocument, DeliveriesDocument, type DeliveryStatus } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useKinds } from '../forms/kinds.js';
import { Pager } from '../ui/buttons.js';
import { plural, sentenceCase } from '../ui/format.js';
import { Empty, Loaded } from '../ui/states.js';
import { Actions, canRetryNow } from './DeliveryActions.js';
import { DeliveryTable } from './DeliveryTable.js';
import { DeliveryDrawer } from './DeliveryView.js';

interface Filter {
  status?: DeliveryStatus;
  heldBy?: string;
  running?: boolean;
  none?: string;
}

/** By the address's `status`. */
function filtersFor(approvingGuards: readonly string[]): Map<string, Filter> {
  return new Map<string, Filter>([
    ['all', { none: 'No deliveries yet' }],
    ['running', { running: true, none: 'Nothing is running' }],
    ...approvingGuards.map((heldBy): [string, Filter] => [
      heldBy,
      { status: 'HELD', heldBy, none: `Nothing waits for ${heldBy}` },
    ]),
    ['pending', { status: 'PENDING' }],
    ['held', { status: 'HELD' }],
    ['failed', { status: 'FAILED' }],
    ['delivered', { status: 'DELIVERED' }],
    ['discarded', { status: 'DISCARDED' }],
  ]);
}

export function DeliveriesTab({ name }: { name: string }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const filters = filtersFor(useKinds().approvingGuards);
  const chosen = [...filters.keys()].find((key) => key === search.get('status')) ?? 'all';
  const { status, heldBy, running, none = `No ${chosen} deliveries` } = filters.get(chosen)!;
  const selection = { integrationId: name, statuses: status ? [status] : [], heldBy };
  const answer = useAnswer(DeliveriesDocument, { ...selection, running, after: search.get('after') }, { every: 2000 });
  const backlog = useAnswer(BacklogDocument, { id: name }, { every: 2000, pause: !status }).data?.integration?.backlog;
  const page = answer.data?.deliveries;
  // The backlog also counts events that wait for slow steps, which are not listed and cannot be acted on.
  const isWholeList = !search.has('after') && page?.pageInfo.hasNextPage === false;
  const total = heldBy || isWholeList ? page?.nodes.length : status && backlog?.[status as keyof typeof backlog];
  const waitsForSteps = status === 'PENDING' && Boolean(backlog?.PENDING);
  const all = heldBy ? `every delivery that waits for ${heldBy}` : plural(total ?? 0, `${chosen} delivery`);
  // Those that are backing off are the oldest, so they may be on a later page.
  const offersRetryNow = page !== undefined && (page.nodes.some(canRetryNow) || page.pageInfo.hasNextPage);
  return (
    <Stack gap="sm">
      <Group justify="space-between" gap="xs">
        <SegmentedControl
          size="xs"
          style={{ flexWrap: 'wrap' }}
          styles={{ control: { flex: '1 0 auto' } }}
          aria-label="Status"
          value={chosen}
          onChange={(next) => setSearch(next === 'all' ? {} : { status: next })}
          data={[...filters.keys()].map((value) => ({ value, label: sentenceCase(value) }))}
        />
        {status && Boolean(total) && (
          <Group gap={4}>
            <Actions {...{ status, selection, offersRetryNow, all }} />
          </Group>
        )}
      </Group>
      <div className="panel">
        <Loaded answer={answer}>
          {({ deliveries: { nodes, pageInfo } }) => (
            <>
              <DeliveryTable
                rows={nodes}
                columns={['Status', 'Event', 'Reason', 'Attempts', running ? 'Started' : 'Created']}
                empty={
                  <Empty Icon={Inbox} title={none}>
                    {waitsForSteps
                      ? 'Events that wait their turn for slow steps are listed here once those have run.'
                      : 'Each event that passes the filters becomes a delivery.'}
                  </Empty>
                }
              />
              <Pager pageInfo={pageInfo} />
            </>
          )}
        </Loaded>
      </div>
      <DeliveryDrawer />
    </Stack>
  );
}
