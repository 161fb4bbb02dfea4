import { Box, Button, Group, Progress, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { OverviewQuery } from '../../generated/console/graphql.js';
import { useCanEdit } from '../shell/viewer.js';
import { filtersWith } from '../sources/filterRules.js';
import { count } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Quiet, SmallPrint } from '../ui/text.js';
import { NameLink } from '../ui/values.js';
import { Chart, Legend } from './Chart.js';

function Figure({ label, value, about }: { label: string; value: number; about: string }): ReactNode {
  return (
    <Box component="section" aria-label={label} className="panel" p="md">
      <Quiet fw={500}>{label}</Quiet>
      <Text fz={28} fw={600} lts={-0.5} lh={1.35}>
        {count(value)}
      </Text>
      <SmallPrint>{about}</SmallPrint>
    </Box>
  );
}

interface RankingProps {
  title: string;
  about: string;
  whenEmpty: string;
  color: string;
  /** Highest first. */
  rows: { name: string; source: { name: string }; value: number; action?: ReactNode }[];
}

function Ranking({ title, about, whenEmpty, color, rows }: RankingProps): ReactNode {
  return (
    <Panel title={title} about={about}>
      {rows.length === 0 && <Quiet>{whenEmpty}</Quiet>}
      {rows.map(({ name, source, value, action }, index) => (
        <Group key={index} gap="sm" wrap="nowrap">
          <Box flex={1} miw={0}>
            <Group gap="xs" wrap="nowrap" mb={4}>
              <Box component="code" className="wrap" flex={1}>
                {name}
              </Box>
              <NameLink of="sources" name={source.name} tab="filters" />
              <Text size="sm" miw={36} ta="end" className="figure">
                {count(value)}
              </Text>
            </Group>
            <Progress size={4} value={(100 * value) / rows[0]!.value} color={color} aria-hidden />
          </Box>
          {action}
        </Group>
      ))}
    </Panel>
  );
}

export function Counts({ overview }: OverviewQuery): ReactNode {
  const { allowed, blocked, delivered, callsSaved, buckets, bucketHours, blockingRules, noisiestActors } = overview;
  const canEdit = useCanEdit();
  const navigate = useNavigate();
  // Rounded once, so that the two shares add up to 100.
  const percentAllowed = Math.round((100 * allowed) / (allowed + blocked));
  const share = (percent: number): string =>
    allowed + blocked > 0 ? `${percent}% of all events` : 'No events in this period';

  return (
    <>
      <SimpleGrid cols={{ base: 2, md: 4 }}>
        <Figure label="Allowed" value={allowed} about={share(percentAllowed)} />
        <Figure label="Blocked" value={blocked} about={share(100 - percentAllowed)} />
        <Figure label="Delivered" value={delivered} about="Taken by destinations" />
        <Figure label="Calls saved" value={callsSaved} about="Against forwarding everything" />
      </SimpleGrid>
      <Panel title="Events over time" actions={<Legend />}>
        <Chart buckets={buckets} isDaily={bucketHours >= 24} />
      </Panel>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Ranking
          title="Rules that block most"
          about="By the events that each was the first to block."
          whenEmpty="Nothing was blocked in this period."
          color="var(--bad-fill)"
          rows={blockingRules.map((each) => ({ name: each.rule, source: each.source, value: each.blocked }))}
        />
        <Ranking
          title="Noisiest actors"
          about="In a sample of up to 1,000 recent events, of those that get through."
          whenEmpty="No allowed event in this period names an actor."
          color="blue.4"
          rows={noisiestActors.map(({ name, source, rule, count: value }) => ({
            name,
            source,
            value,
            action: canEdit && (
              <Button
                size="compact-xs"
                variant="default"
                aria-label={`Draft a rule that blocks ${name}`}
                onClick={() => void navigate(...filtersWith(source.name, rule))}
              >
                Block…
              </Button>
            ),
          }))}
        />
      </SimpleGrid>
    </>
  );
}
