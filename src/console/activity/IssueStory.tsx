import { Anchor, Button, Group, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { IssueStoryDocument, type StoryEventFragment, type StoryFragment } from '../../generated/console/graphql.js';
import { SECOND } from '../../model/duration.js';
import { useAnswer } from '../api/queries.js';
import { amount, fullTime, sentenceCase } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Prose, Quiet, SmallPrint } from '../ui/text.js';
import { Mark, NameLink, ApiStatus, TextOrLink, Time } from '../ui/values.js';
import { Timeline } from './Timeline.js';

interface Props {
  issue: string;
  onOpen: (eventId: string) => void;
}

/** The story of the issue that a search names. It shows nothing for any other search. */
export function IssueStory({ issue, onOpen }: Props): ReactNode {
  const answer = useAnswer(IssueStoryDocument, { issue }, { every: 5 * SECOND });
  const story = answer.data?.issueStory;
  if (!story && !answer.error) return null;
  return (
    <Loaded answer={{ ...answer, data: story ?? undefined }}>
      {({ ref, summary, seen, otherRefs, expectedSources, events }) => (
        <Panel title={ref} about={seen && 'Its events, newest first, and what became of each'} flush>
          <div className="divided">
            <Stack p="md" gap="xs">
              <Prose>{summary}</Prose>
              {otherRefs.slice(0, 5).map((other) => (
                <Anchor key={other} component={Link} size="sm" to={`?text=${encodeURIComponent(other)}`}>
                  {other}
                </Anchor>
              ))}
              {expectedSources.map(({ name, health: { status, message, lastEvent } }) => (
                <Group key={name} gap="xs">
                  <NameLink of="sources" name={name} />
                  <ApiStatus status={status} />
                  <Quiet className="wrap">
                    {message} Last event: {lastEvent ? <Time at={lastEvent.receivedAt} /> : 'none yet'}
                  </Quiet>
                </Group>
              ))}
            </Stack>
            <Events issue={issue} onOpen={onOpen} events={events} />
          </div>
        </Panel>
      )}
    </Loaded>
  );
}

function Events({ events: { nodes, pageInfo }, ...props }: Props & Pick<StoryFragment, 'events'>): ReactNode {
  const [showsOlder, setShowsOlder] = useState(false);
  const after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
  return (
    <>
      {nodes.map((event) => (
        <StoryEvent key={event.id} event={event} onOpen={props.onOpen} />
      ))}
      {after && showsOlder && <OlderEvents {...props} after={after} />}
      {after && !showsOlder && (
        <Group p="xs">
          <Button variant="subtle" size="compact-sm" onClick={() => setShowsOlder(true)}>
            Older events
          </Button>
        </Group>
      )}
    </>
  );
}

function OlderEvents({ after, ...props }: Props & { after: string }): ReactNode {
  return (
    <Loaded answer={useAnswer(IssueStoryDocument, { issue: props.issue, after })}>
      {({ issueStory }) => issueStory && <Events {...props} events={issueStory.events} />}
    </Loaded>
  );
}

function StoryEvent({ event, onOpen }: { event: StoryEventFragment } & Pick<Props, 'onOpen'>): ReactNode {
  const { id, summary, source, eventType, occurredAt, activity, explanation } = event;
  const outcomes = explanation?.allowed ? explanation.integrations : null;
  return (
    <Stack component="article" p="md" gap={6}>
      <div>
        <Anchor component="button" ta="start" fw={550} size="sm" className="wrap" onClick={() => onOpen(id)}>
          {summary}
        </Anchor>
        <SmallPrint className="wrap">{[source.name, eventType, fullTime(occurredAt)].join(' · ')}</SmallPrint>
      </div>
      <Timeline entries={activity} />
      {!explanation && <Text size="sm">It has not been decided yet.</Text>}
      {outcomes?.nodes.length === 0 && <Text size="sm">No integration read this source.</Text>}
      {outcomes?.nodes.map(({ integration, droppedBy, reason, deliveries }) => (
        <Group key={integration.id} gap="xs" wrap="nowrap" align="start">
          <Group h={21} flex="none">
            <Mark passed={!droppedBy} label={droppedBy ? 'Stopped' : 'Passed'} />
          </Group>
          <div>
            <Prose>
              <NameLink of="integrations" name={integration.name} />: {reason}
            </Prose>
            {deliveries.flatMap(({ id: delivery, runs }) =>
              runs.map(({ attempt, status, startedAt, cost, summary: said, url }) => (
                <SmallPrint key={`${delivery} ${attempt}`} className="wrap">
                  {[`Run at ${fullTime(startedAt)}`, sentenceCase(status), cost != null && `cost ${amount(cost)}`, said]
                    .filter(Boolean)
                    .join(' · ')}{' '}
                  {url && <TextOrLink text={url} />}
                </SmallPrint>
              )),
            )}
          </div>
        </Group>
      ))}
      {outcomes?.pageInfo.hasNextPage && <Text size="sm">Open the event for its other integrations.</Text>}
    </Stack>
  );
}
