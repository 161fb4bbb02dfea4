import { Box, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DeliveryRowFragment, RunFragment } from '../../generated/console/graphql.js';
import { amount, fullTime } from '../ui/format.js';
import { Facts, Panel } from '../ui/layout.js';
import { Prose } from '../ui/text.js';
import { ApiStatus, TextOrLink } from '../ui/values.js';

export function runningOf({ runs }: DeliveryRowFragment): { startedAt: string } | undefined {
  return runs.find(({ status }) => status === 'RUNNING');
}

export function Runs({ runs }: { runs: RunFragment[] }): ReactNode {
  if (runs.length === 0) return null;
  return (
    <Panel title="Runs" flush>
      <div className="divided">
        {runs.map(({ attempt, status, startedAt, endedAt, cost, url, summary }) => (
          <Stack key={attempt} p="md" gap="xs">
            <Group justify="space-between" align="start" gap="xs">
              <Facts
                facts={{
                  Started: fullTime(startedAt),
                  Ended: endedAt && fullTime(endedAt),
                  Cost: cost == null ? null : amount(cost),
                }}
              />
              <ApiStatus status={status} />
            </Group>
            {summary && <Prose style={{ whiteSpace: 'pre-wrap' }}>{summary}</Prose>}
            {url && (
              <Box fz="sm" className="wrap">
                <TextOrLink text={url} />
              </Box>
            )}
          </Stack>
        ))}
      </div>
    </Panel>
  );
}
