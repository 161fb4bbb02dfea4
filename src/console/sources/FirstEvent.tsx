import { Anchor, Button, Group, Loader, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { LatestEventDocument, SourceDocument } from '../../generated/console/graphql.js';
import { Outcome } from '../activity/FeedList.js';
import { PREFIX } from '../api/prefix.js';
import { useAnswer } from '../api/queries.js';
import { Panel } from '../ui/layout.js';
import { Loaded, Warnings } from '../ui/states.js';
import { Intake, type IntakeProps } from './Intake.js';
import { Refusals } from './Refusals.js';

/** What follows the creation of a source: how to reach it, and a watch for its first event. */
export function FirstEvent(props: IntakeProps): ReactNode {
  const { name } = props.source;
  const answer = useAnswer(LatestEventDocument, { id: name }, { every: 1000 });
  const source = useAnswer(SourceDocument, { id: name }, { every: 2000 }).data?.eventSource;
  const health = source?.health;
  const event = answer.data?.events.nodes[0];
  const isWaiting = answer.data && !event;
  const isFailing = health && ['FAILING', 'RATE_LIMITED'].includes(health.status);
  return (
    <>
      <Intake {...props} source={source ?? props.source} />
      <Panel title="First event">
        <Loaded answer={answer}>
          {() => (
            <Group gap="sm" role="status">
              {event ? (
                <>
                  <Text fw={600} w="100%">
                    Events are arriving.
                  </Text>
                  {event.decision && <Outcome type={event.decision.type} />}
                  <code>{event.eventType}</code>
                  <Anchor href={`${PREFIX}/events/${event.id}`} target="_blank" size="sm" className="wrap">
                    {event.summary}
                  </Anchor>
                </>
              ) : (
                <>
                  <Loader size="xs" />
                  <Text size="sm">Waiting for the first event…</Text>
                </>
              )}
            </Group>
          )}
        </Loaded>
        {isFailing && <Warnings warnings={[health]} />}
      </Panel>
      {/* A request with no credentials does not make a source fail, but here it is likely the user's own. */}
      {health && isWaiting && !isFailing && <Refusals refusals={health.refusals} />}
      <Group justify="end" gap="xs">
        <Button component={Link} to={`/activity?source=${name}`} variant="default">
          Watch live
        </Button>
        <Button component={Link} to={`/sources/${name}/filters`}>
          Set up filters
        </Button>
      </Group>
    </>
  );
}
