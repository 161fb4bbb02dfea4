import { Badge, Group } from '@mantine/core';
import { Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { IntegrationsDocument } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useKinds } from '../forms/kinds.js';
import { useCanEdit } from '../shell/viewer.js';
import { NewButton } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { count } from '../ui/format.js';
import { Page } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { NameLink, Status } from '../ui/values.js';
import { describeDestination } from './DestinationFields.js';
import { Meters } from './Spending.js';

const BACKLOG = [
  ['pending', 'gray'],
  ['held', 'yellow'],
  ['failed', 'red'],
] as const;

function Backlog(counts: Record<'pending' | 'held' | 'failed', number>): ReactNode {
  const states = BACKLOG.filter(([state]) => counts[state] > 0);
  if (states.length === 0) return <Quiet>Clear</Quiet>;
  return (
    <Group gap={4}>
      {states.map(([state, color]) => (
        <Badge key={state} color={color}>
          {count(counts[state])} {state}
        </Badge>
      ))}
    </Group>
  );
}

export function IntegrationStatus({ enabled }: { enabled: boolean }): ReactNode {
  return <Status color={enabled ? 'green' : 'gray'}>{enabled ? 'Active' : 'Paused'}</Status>;
}

export function IntegrationsPage(): ReactNode {
  const kinds = useKinds();
  const answer = useAnswer(IntegrationsDocument, {}, { every: 5000 });
  return (
    <Page
      title="Integrations"
      about="What is woken by the events that get through."
      actions={useCanEdit() && <NewButton to="/new/integration">New integration</NewButton>}
    >
      <div className="panel">
        <Loaded answer={answer}>
          {({ integrations }) => (
            <DataTable
              rows={integrations.nodes}
              keyOf={({ name }) => name}
              minWidth={820}
              empty={
                <Empty Icon={Plug} title="No integrations yet">
                  An integration takes allowed events, narrows and reshapes them, and sends them to an agent, a webhook
                  or Slack.
                </Empty>
              }
              cellProps={{ Name: { h: 52 }, Limits: { w: 200, c: 'dimmed' } }}
              cells={({ name, enabled, sources, destination, backlog, allowances }) => ({
                Name: <NameLink of="integrations" name={name} />,
                Status: <IntegrationStatus enabled={enabled} />,
                Sources: sources.map((source) => source.name).join(', '),
                Destination: describeDestination(kinds, destination),
                Backlog: <Backlog {...backlog} />,
                Limits: allowances.length > 0 ? <Meters allowances={allowances} /> : 'No limit',
              })}
            />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
