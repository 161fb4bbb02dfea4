// What has been used of each limit of the guards.
import { Grid, Group, Progress, Stack, Text, Title } from '@mantine/core';
import { Gauge } from 'lucide-react';
import type { ReactNode } from 'react';
import { SpendingDocument, type AllowanceFragment as Allowance } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { BarChart, UTC_DAY } from '../ui/BarChart.js';
import { amount, plural } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { Time } from '../ui/values.js';

function Meter({ allowance, used, who }: { allowance: Allowance; used: number; who?: string }): ReactNode {
  const { limit, per, estimate } = allowance;
  const text = `${amount(used)} of ${amount(limit)} ${estimate == null ? 'used' : 'spent'} in ${per}`;
  // Rounded to a millionth, as the guard's own sums are.
  const isFull = Math.round((used + (estimate ?? 1) - limit) * 1e6) > 0;
  return (
    <Stack gap={4}>
      <Group gap="0 8px" justify="space-between">
        <Text size="xs" className="figure">
          {text}
        </Text>
        <SmallPrint maw="100%" truncate title={who}>
          {who}
        </SmallPrint>
      </Group>
      <Progress
        size="sm"
        aria-label={text}
        value={used >= limit ? 100 : (100 * used) / limit}
        color={isFull ? 'yellow.7' : undefined}
      />
    </Stack>
  );
}

/** A meter for each limit. With `by`, it is that of the value that has used the most. */
export function Meters({ allowances }: { allowances: Allowance[] }): ReactNode {
  return (
    <Stack gap="xs">
      {allowances.map((allowance, index) => {
        const { by, used, most } = allowance;
        const who = most[0] ? `most by ${most[0].value ?? `events with no ${by}`}` : `for each ${by}`;
        return <Meter key={index} allowance={allowance} used={used ?? most[0]?.used ?? 0} who={by ? who : undefined} />;
      })}
    </Stack>
  );
}

function titleOf({ limit, per, estimate, by }: Allowance): string {
  const most = estimate == null ? plural(limit, 'run') : `Spending of ${amount(limit)}`;
  return `${most} per ${per}${by ? ` for each ${by}` : ''}`;
}

export function SpendingTab({ name }: { name: string }): ReactNode {
  return (
    <Loaded answer={useAnswer(SpendingDocument, { id: name }, { every: 5000 })}>
      {({ integration }) => (
        <Stack>
          {integration?.allowances.length === 0 && (
            <div className="panel">
              <Empty Icon={Gauge} title="No limit">
                Switch on a budget or a spending limit under Guards.
              </Empty>
            </div>
          )}
          {integration?.allowances.map((allowance, index) => {
            const { estimate, by, used, growsAt, values, days } = allowance;
            const about = [
              estimate != null && `A run counts as ${amount(estimate)} until it reports its cost.`,
              integration.group && `This includes all of the group ${integration.group}.`,
            ];
            const bars = days.map(({ start, runs, used: value }) => {
              const when = UTC_DAY.format(new Date(start));
              const label = `${when}: ${estimate == null ? '' : `${amount(value)} spent on `}${plural(runs, 'run')}`;
              return { when, label, parts: [{ value, fill: 'var(--mantine-color-blue-4)' }] };
            });
            return (
              <Panel key={index} title={titleOf(allowance)} about={about.filter(Boolean).join(' ')}>
                <Grid>
                  <Grid.Col span={{ base: 12, md: 5 }}>
                    <Stack gap="sm">
                      <Title order={3}>{by ? 'Who has used the most' : 'Now'}</Title>
                      {values.length === 0 && <Meters allowances={[allowance]} />}
                      {values.map((each) => (
                        <Meter key={each.value} allowance={allowance} used={each.used} who={each.value ?? `no ${by}`} />
                      ))}
                      {Boolean(used) && growsAt && (
                        <SmallPrint>
                          The oldest run leaves the window <Time at={growsAt} />
                        </SmallPrint>
                      )}
                    </Stack>
                  </Grid.Col>
                  <Grid.Col span={{ base: 12, md: 7 }}>
                    <Stack gap="sm">
                      <Title order={3}>By day, in UTC</Title>
                      <BarChart name="By day" bars={bars} />
                    </Stack>
                  </Grid.Col>
                </Grid>
              </Panel>
            );
          })}
        </Stack>
      )}
    </Loaded>
  );
}
