import { Box, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import type { TimelineEntryFragment } from '../../generated/console/graphql.js';
import { Prose, Quiet } from '../ui/text.js';
import { Time } from '../ui/values.js';
import { Outcome } from './FeedList.js';
import { reasonOf } from './outcomes.js';

/** What was logged about one event. */
export function Timeline({ entries }: { entries: readonly TimelineEntryFragment[] }): ReactNode {
  return entries.map((entry) => (
    <Group key={entry.cursor} gap="sm" wrap="nowrap" align="start">
      <Box w={104} flex="none" display="flex">
        <Outcome type={entry.type} />
      </Box>
      <Prose flex={1}>{reasonOf(entry)}</Prose>
      <Quiet>
        <Time at={entry.at} />
      </Quiet>
    </Group>
  ));
}
