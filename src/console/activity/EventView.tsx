import { Anchor, Button, Group, Stack, Text } from '@mantine/core';
import { RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { EventDocument, ReplayDocument, type EventQuery } from '../../generated/console/graphql.js';
import { stringifyJson, valueAt } from '../../model/json/json.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { objectOf } from '../forms/json.js';
import { useCanEdit, useCanOperate } from '../shell/viewer.js';
import { filtersWith, ruleFor } from '../sources/filterRules.js';
import { fullTime, plural } from '../ui/format.js';
import { Facts, Page, Panel } from '../ui/layout.js';
import { Loaded, NotFound } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { CopyIcon, NameLink, Time } from '../ui/values.js';
import { Explanation } from './Explanation.js';
import { PayloadTree, type Scalar } from './PayloadTree.js';
import { Timeline } from './Timeline.js';

export function EventPage(): ReactNode {
  const { id = '' } = useParams();
  return (
    <Page narrow parent="Activity" title={`Event ${id}`}>
      <EventView key={id} id={id} />
    </Page>
  );
}

export function EventView({ id }: { id: string }): ReactNode {
  return (
    <Loaded answer={useAnswer(EventDocument, { id })}>
      {({ event }) => (event ? <Details event={event} /> : <NotFound what={`event ${id}`} />)}
    </Loaded>
  );
}

function Details({ event }: { event: NonNullable<EventQuery['event']> }): ReactNode {
  const { id, source, explanation, payload = null, attributes, activity } = event;
  const canEdit = useCanEdit() && !source.deleted;
  const canReplay = useCanOperate() && !source.deleted;
  const navigate = useNavigate();
  const { run, isBusy } = useAction({ notify: true });
  const replay = (): void =>
    void run(ReplayDocument, { input: { eventIds: [id] } }, ({ allowed, deliveries }) =>
      allowed > 0
        ? `Replayed: it is allowed, with ${plural(deliveries, 'new delivery')}.`
        : "Replayed: the source's saved rules still do not allow it.",
    );
  const block = (pointer: string, value: Scalar): void =>
    void navigate(...filtersWith(source.name, ruleFor(pointer, value)));
  return (
    <Stack>
      <Group justify="space-between" align="start" wrap="nowrap">
        <Text fw={600} fz={17} lh={1.35} className="wrap">
          {event.summary}
        </Text>
        {canReplay && explanation && (
          <Button
            size="xs"
            flex="none"
            variant={explanation.allowed ? 'default' : 'filled'}
            leftSection={<RotateCw size={14} />}
            loading={isBusy}
            onClick={replay}
          >
            Replay
          </Button>
        )}
      </Group>
      <Facts
        facts={{
          Type: <code>{event.eventType}</code>,
          Source: <NameLink of="sources" name={source.name} />,
          Reference: event.issueRef,
          Happened: fullTime(event.occurredAt),
          Received: (
            <>
              <Time at={event.receivedAt} />
              {event.backfill && ', as backfill'}
            </>
          ),
        }}
      />
      {explanation ? (
        <Explanation source={source.name} explanation={explanation} />
      ) : (
        <Quiet>It has not been decided yet.</Quiet>
      )}
      <Panel
        title="Payload"
        about={canEdit && 'Point at a field to block events like this.'}
        actions={<CopyIcon label="payload" text={stringifyJson(payload, 2)} />}
      >
        <PayloadTree value={payload} onBlock={canEdit ? block : undefined} />
        {/* The licence of the data asks for this link wherever its results are shown. */}
        {valueAt(payload, 'context', 'geo') != null && (
          <Anchor href="https://db-ip.com" target="_blank" rel="noreferrer noopener" size="xs" c="dimmed">
            IP Geolocation by DB-IP
          </Anchor>
        )}
      </Panel>
      {Object.keys(objectOf(attributes)).length > 0 && (
        <Panel title="Attributes and headers">
          <PayloadTree value={attributes ?? null} />
        </Panel>
      )}
      <Panel title="Timeline">
        <Timeline entries={activity} />
      </Panel>
    </Stack>
  );
}
