import { Box, Button, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import {
  DryRunDocument,
  type DryRunMutation,
  type SourceDetailFragment as Source,
} from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { isSame, objectOf } from '../forms/json.js';
import { canPoll, useSourceKind } from '../forms/kinds.js';
import { OUTDATED } from '../rules/Backtest.js';
import { DataTable } from '../ui/DataTable.js';
import { count, plural } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Nothing, Problems, Warnings } from '../ui/states.js';
import { Prose } from '../ui/text.js';
import { Verdict } from '../ui/values.js';

const ROWS_AT_ONCE = 200;

type Result = DryRunMutation['result'];

/** Tries unsaved rules on events fetched from the service. */
export function DryRun({ source, filters }: { source: Source; filters: Source['filters'] }): ReactNode {
  const { name, sourceType, configuration, secretName } = source;
  const { run, isBusy, problems } = useAction();
  const [tested, setTested] = useState<{ filters: Source['filters']; result: Result | null }>();
  const kind = useSourceKind(sourceType);
  const isPossible = canPoll(kind, objectOf(configuration));
  const hint = isPossible
    ? 'Test the rules before you save them.'
    : 'This source takes webhooks only, so there is nothing to fetch. The backtest tries the rules on its stored events.';
  async function test(): Promise<void> {
    setTested({
      filters,
      result: await run(DryRunDocument, { input: { sourceId: name, sourceType, configuration, secretName, filters } }),
    });
  }
  return (
    <Panel
      title="Dry run"
      about={`Tries these rules on the last 7 days, fetched from ${kind.title}. Nothing is stored.`}
      flush
      actions={
        <Button size="xs" variant="light" loading={isBusy} disabled={!isPossible} onClick={() => void test()}>
          Test Filters
        </Button>
      }
    >
      {problems.length > 0 && (
        <Box p="md">
          <Problems problems={problems} />
        </Box>
      )}
      {tested?.result ? (
        <Results result={tested.result} isOutdated={!isSame(filters, tested.filters)} />
      ) : (
        problems.length === 0 && <Nothing>{hint}</Nothing>
      )}
    </Panel>
  );
}

function Results({ result, isOutdated }: { result: Result; isOutdated: boolean }): ReactNode {
  const { totalAllowed, totalBlocked, totalEvaluated, results, truncated, notes, warnings } = result;
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const remarks = [...notes, ...(truncated ? ['There were too many events, so the oldest were left out.'] : [])];
  return (
    <>
      <Stack p="md" gap="xs">
        <Text fw={600} role="status">
          {count(totalAllowed)} allowed, {count(totalBlocked)} blocked out of {plural(totalEvaluated, 'event')}
        </Text>
        <Warnings warnings={isOutdated ? OUTDATED : [...warnings, ...remarks.map((message) => ({ message }))]} />
      </Stack>
      <DataTable
        rows={results.slice(0, limit)}
        minWidth={680}
        maxHeight={480}
        cellProps={{
          'Event Type': { className: 'mono nowrap' },
          Reference: { className: 'nowrap' },
          'Matched Rule': { w: '26%', c: 'dimmed', fz: 'xs', className: 'wrap' },
        }}
        cells={({ allowed, eventType, issueRef, summary, matchedRule }) => ({
          Result: <Verdict allowed={allowed} />,
          'Event Type': eventType,
          Reference: issueRef,
          Summary: <Prose lineClamp={2}>{summary}</Prose>,
          'Matched Rule': matchedRule ?? '—',
        })}
      />
      {results.length > limit && (
        <Button variant="subtle" size="xs" m="xs" onClick={() => setLimit(limit + 5 * ROWS_AT_ONCE)}>
          Show more
        </Button>
      )}
    </>
  );
}
