import { Anchor, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { SourceSummaryFragment as Source } from '../../generated/console/graphql.js';
import { count } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Prose } from '../ui/text.js';
import { NameLink, ApiStatus } from '../ui/values.js';

/** More would push the figures off the first screen. */
const MOST_SHOWN = 3;

function isFailing({ health }: Source): boolean {
  return health.status === 'FAILING';
}

function isHeldUp(source: Source): boolean {
  return isFailing(source) || source.health.status === 'RATE_LIMITED' || source.health.waitingWebhooks > 0;
}

function tabFor({ waitingWebhooks, polled }: Source['health']): string {
  if (waitingWebhooks > 0) return 'waiting';
  return polled ? 'poll-logs' : 'info';
}

/** The sources whose events are not getting in, failing ones first. Nothing when all is well. */
export function Attention({ sources }: { sources: Source[] }): ReactNode {
  const heldUp = sources.filter(isHeldUp).sort((one, other) => Number(isFailing(other)) - Number(isFailing(one)));
  if (heldUp.length === 0) return null;
  const more = heldUp.length > MOST_SHOWN && (
    <Anchor component={Link} to="/sources" size="sm">
      {count(heldUp.length - MOST_SHOWN)} more
    </Anchor>
  );
  return (
    <Panel title="Needs attention" actions={more}>
      {heldUp.slice(0, MOST_SHOWN).map(({ name, health }) => (
        <Group key={name} gap="xs">
          <ApiStatus status={health.status} />
          <NameLink of="sources" name={name} tab={tabFor(health)} />
          <Prose flex="1 1 16rem" lineClamp={3}>
            {health.message}
          </Prose>
        </Group>
      ))}
    </Panel>
  );
}
