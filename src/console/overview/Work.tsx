// What all integrations are doing now, whichever source and period are chosen.
import { SimpleGrid, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { AllowancesDocument, DeliveriesDocument, type DeliveriesQuery } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { DeliveryTable, type Column } from '../deliveries/DeliveryTable.js';
import { DeliveryDrawer } from '../deliveries/DeliveryView.js';
import { useKinds } from '../forms/kinds.js';
import { Meters } from '../integrations/Spending.js';
import { Panel } from '../ui/layout.js';
import { Loaded, Nothing } from '../ui/states.js';
import { NameLink } from '../ui/values.js';

/** Oldest first, so that an arrival does not move a button from under the pointer. */
function Latest({ title, columns, deliveries }: DeliveriesQuery & { title: string; columns: Column[] }): ReactNode {
  const { nodes, pageInfo } = deliveries;
  const about = pageInfo.hasNextPage && `The latest ${nodes.length}. Each integration's deliveries have the rest.`;
  return (
    <Panel title={title} about={about} flush>
      <DeliveryTable
        rows={nodes.toReversed()}
        columns={columns}
        maxHeight={320}
        empty={<Nothing>Nothing at the moment.</Nothing>}
      />
    </Panel>
  );
}

function Approvals({ heldBy }: { heldBy: string }): ReactNode {
  return (
    <Loaded answer={useAnswer(DeliveriesDocument, { heldBy }, { every: 2000 })}>
      {({ deliveries }) =>
        deliveries.nodes.length > 0 && (
          <Latest
            title={`Waiting for ${heldBy}`}
            columns={['Event', 'Integration', 'Created']}
            deliveries={deliveries}
          />
        )
      }
    </Loaded>
  );
}

export function Work(): ReactNode {
  // Approvals come first, so that runs which start and end do not move their buttons.
  return (
    <>
      {useKinds().approvingGuards.map((guard) => (
        <Approvals key={guard} heldBy={guard} />
      ))}
      <Loaded answer={useAnswer(DeliveriesDocument, { running: true }, { every: 2000 })}>
        {({ deliveries }) => (
          <Latest title="Running now" columns={['Event', 'Integration', 'Status', 'Started']} deliveries={deliveries} />
        )}
      </Loaded>
      <DeliveryDrawer />
    </>
  );
}

export function Limits(): ReactNode {
  return (
    <Loaded answer={useAnswer(AllowancesDocument, {}, { every: 10_000 })}>
      {({ integrations: { nodes } }) => {
        const limited = nodes.filter(({ allowances }) => allowances.length > 0);
        if (limited.length === 0) return null;
        return (
          <Panel title="Spending">
            <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }} spacing="xl" verticalSpacing="md">
              {limited.map(({ name, allowances }) => (
                <Stack key={name} gap={4} miw={0}>
                  <NameLink of="integrations" name={name} tab="spending" />
                  <Meters allowances={allowances} />
                </Stack>
              ))}
            </SimpleGrid>
          </Panel>
        );
      }}
    </Loaded>
  );
}
