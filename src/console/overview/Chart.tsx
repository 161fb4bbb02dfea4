import { Box, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import type { BucketFragment as Bucket } from '../../generated/console/graphql.js';
import { BarChart, UTC_DAY } from '../ui/BarChart.js';
import { count } from '../ui/format.js';
import { SmallPrint } from '../ui/text.js';

const MOST_BARS = 60;
const HOUR = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});

/** Joins neighbours until the bars are wide enough to point at. */
function joined(buckets: Bucket[]): Bucket[] {
  const size = Math.ceil(buckets.length / MOST_BARS);
  return [...Map.groupBy(buckets, (_, index) => Math.floor(index / size)).values()].map((group) =>
    group.reduce((sum, { allowed, blocked }) => ({
      ...sum,
      allowed: sum.allowed + allowed,
      blocked: sum.blocked + blocked,
    })),
  );
}

export function Legend(): ReactNode {
  return [
    ['Allowed', 'good'],
    ['Blocked', 'bad'],
  ].map(([label, tone]) => (
    <Group key={label} gap={6} ml={6}>
      <Box w={10} h={10} bdrs={2} bg={`var(--${tone}-fill)`} />
      <SmallPrint>{label}</SmallPrint>
    </Group>
  ));
}

export function Chart({ buckets, isDaily }: { buckets: Bucket[]; isDaily: boolean }): ReactNode {
  const bars = joined(buckets).map(({ start, allowed, blocked }) => {
    const when = (isDaily ? UTC_DAY : HOUR).format(new Date(start));
    const parts = [
      { value: blocked, fill: 'var(--bad-fill)' },
      { value: allowed, fill: 'var(--good-fill)' },
    ];
    return { when, parts, label: `From ${when}: ${count(allowed)} allowed, ${count(blocked)} blocked` };
  });
  return <BarChart name="Events over time" bars={bars} />;
}
