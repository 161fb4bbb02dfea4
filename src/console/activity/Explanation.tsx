import { Accordion, Alert, Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ExplainedFragment, TraceLineFragment } from '../../generated/console/graphql.js';
import { Panel } from '../ui/layout.js';
import { Nothing } from '../ui/states.js';
import { Prose, Quiet, SmallPrint } from '../ui/text.js';
import { Mark, NameLink, ApiStatus, Verdict } from '../ui/values.js';
import { TraceView } from './TraceView.js';

interface TracedProps {
  title: string;
  steps?: readonly TraceLineFragment[];
  blocks?: boolean;
}

function Traced({ title, steps, blocks }: TracedProps): ReactNode {
  if (!steps?.length) return null;
  return (
    <div>
      <Title order={3} c="dimmed" fz="xs" fw={500} mb={6}>
        {title}
      </Title>
      <TraceView steps={steps} blocks={blocks} />
    </div>
  );
}

/** Why the source, and then each integration, let an event on or did not. */
export function Explanation({ source, explanation }: { source: string; explanation: ExplainedFragment }): ReactNode {
  const { allowed, matchedRule, revision, include, exclude, integrations } = explanation;
  const stopped = allowed ? integrations.nodes.filter(({ droppedBy }) => droppedBy) : [];
  return (
    <>
      {stopped.length > 0 && (
        <Alert color="yellow" title="Its source allowed it, but it was then stopped">
          {stopped.map(({ integration: { id, name }, reason }) => (
            <Prose key={id}>
              <b>{name}</b>: {reason}
            </Prose>
          ))}
        </Alert>
      )}
      <Panel
        title="Source filters"
        about={`Revision ${revision.number} of ${source}`}
        actions={<Verdict allowed={allowed} />}
      >
        {matchedRule && (
          <Box className="mono wrap" c="var(--bad)">
            {matchedRule}
          </Box>
        )}
        {include.length + exclude.length === 0 && <Quiet>The source had no rules.</Quiet>}
        <Traced title="Include rules: one must match" steps={include.flatMap(({ steps }) => steps)} />
        <Traced title="Exclude rules: none may match" steps={exclude.flatMap(({ steps }) => steps)} blocks />
      </Panel>
      <Panel title="Integrations" flush>
        {integrations.nodes.length === 0 && <Nothing>No integration read this source.</Nothing>}
        <Accordion multiple className="explanations">
          {integrations.nodes.map(
            ({ integration: { id, name }, droppedBy, reason, globalFilter, eventFilter, deliveries }) => (
              <Accordion.Item key={id} value={id}>
                <Accordion.Control icon={<Mark passed={!droppedBy} label={droppedBy ? 'Stopped' : 'Passed'} />}>
                  <Text size="sm" fw={550}>
                    {name}
                  </Text>
                  <SmallPrint className="wrap">{reason}</SmallPrint>
                </Accordion.Control>
                <Accordion.Panel>
                  <Stack gap="sm">
                    <Traced title="Global filter" steps={globalFilter?.steps} />
                    <Traced title="Event-level filter" steps={eventFilter?.steps} />
                    {deliveries.map((delivery) => (
                      <Group key={delivery.id} gap="xs">
                        <ApiStatus status={delivery.status} />
                        <Anchor
                          component={Link}
                          size="sm"
                          to={`/integrations/${name}/deliveries?delivery=${delivery.id}`}
                        >
                          Delivery {delivery.id}
                        </Anchor>
                        <SmallPrint className="wrap">{delivery.reason}</SmallPrint>
                      </Group>
                    ))}
                    <Quiet>
                      Rules of <NameLink of="integrations" name={name} />
                    </Quiet>
                  </Stack>
                </Accordion.Panel>
              </Accordion.Item>
            ),
          )}
        </Accordion>
        {integrations.pageInfo.hasNextPage && <Nothing>The first {integrations.nodes.length} are listed.</Nothing>}
      </Panel>
    </>
  );
}
