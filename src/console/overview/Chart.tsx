import { Box, Group, Text, Tooltip } from '@mantine/core';
import type { ReactNode } from 'react';
import type { BucketFragment as Bucket } from '../../generated/console/graphql.js';
import { count } from '../ui/format.js';

const MOST_BARS = 60;
const HOUR = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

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

/** The top of the scale: a round number whose half is whole. */
function ceilingFor(highest: number): number {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  return Math.max(step, Math.ceil(highest / step) * step);
}

export function Legend(): ReactNode {
  return [
    ['Allowed', 'good'],
    ['Blocked', 'bad'],
  ].map(([label, tone]) => (
    <Group key={label} gap={6} ml={6}>
      <Box w={10} h={10} bdrs={2} bg={`var(--${tone}-fill)`} />
      <Text size="xs" c="dimmed">
        {label}
      </Text>
    </Group>
  ));
}

export function Chart({ buckets, isDaily }: { buckets: Bucket[]; isDaily: boolean }): ReactNode {
  const bars = joined(buckets);
  const top = ceilingFor(Math.max(1, ...bars.map(({ allowed, blocked }) => allowed + blocked)));
  const when = ({ start }: Bucket): string => (isDaily ? DAY : HOUR).format(new Date(start));
  return (
    <div className="chart-frame">
      <div className="chart-scale" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{count(value)}</span>
        ))}
      </div>
      <div className="chart" role="list" aria-label="Events over time">
        {bars.map((bar) => {
          const label = `From ${when(bar)}: ${count(bar.allowed)} allowed, ${count(bar.blocked)} blocked`;
          return (
            <Tooltip key={bar.start} label={label} openDelay={0}>
              <div role="listitem" aria-label={label}>
                <span style={{ height: `${(100 * bar.blocked) / top}%`, background: 'var(--bad-fill)' }} />
                <span style={{ height: `${(100 * bar.allowed) / top}%`, background: 'var(--good-fill)' }} />
              </div>
            </Tooltip>
          );
        })}
      </div>
      <div className="chart-times" aria-hidden>
        {bars.length > 2 && [bars[0]!, bars[bars.length >> 1]!].map((bar) => <span key={bar.start}>{when(bar)}</span>)}
        <span>Now</span>
      </div>
    </div>
  );
}
