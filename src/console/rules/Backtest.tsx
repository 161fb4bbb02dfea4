import { Anchor, Box, Group, Progress, Stack, Text } from '@mantine/core';
import { print } from 'graphql';
import { useEffect, useState, type ReactNode } from 'react';
import {
  BacktestDocument,
  type BacktestInput,
  type BacktestSubscription,
  type FindingsFragment,
} from '../../generated/console/graphql.js';
import { describeFailure, socket } from '../api/client.js';
import { PREFIX } from '../api/prefix.js';
import type { Problem } from '../api/useAction.js';
import { isSame } from '../forms/json.js';
import { SmallButton } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { count, plural } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { PeriodSelect, startOf } from '../ui/periods.js';
import { Nothing, Problems, Warnings } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { Verdict } from '../ui/values.js';

const FLIPS_SHOWN = 200;

export const OUTDATED = [{ message: 'The rules have changed since this ran.' }];

/** Runs unsaved rules on stored events, and lists those whose verdict would flip. */
export function Backtest({ rules }: { rules: BacktestInput }): ReactNode {
  const [days, setDays] = useState('7');
  const [run, setRun] = useState<{ rules: BacktestInput; since: string } | null>(null);
  const [result, setResult] = useState<{ report?: FindingsFragment | null; userErrors: readonly Problem[] }>();
  useEffect(() => {
    if (!run) return undefined;
    return socket.subscribe<BacktestSubscription>(
      { query: print(BacktestDocument), variables: { input: { ...run.rules, since: run.since, first: FLIPS_SHOWN } } },
      {
        next: ({ data, errors = [] }) =>
          setResult(data?.backtest ?? { userErrors: errors.map(({ message }) => ({ message })) }),
        error: (failure) => setResult({ userErrors: [{ message: describeFailure(failure) }] }),
        complete: () => {},
      },
    );
  }, [run]);
  const report = run && result?.report;
  const isRunning = run !== null && (!result || result.report?.done === false);
  const actions = (
    <>
      <PeriodSelect size="xs" w={124} value={days} onChange={setDays} />
      <SmallButton onClick={() => (setResult(undefined), setRun(isRunning ? null : { rules, since: startOf(days) }))}>
        {isRunning ? 'Cancel' : 'Run backtest'}
      </SmallButton>
    </>
  );
  return (
    <Panel title="Backtest" about="These rules against the saved ones, on stored events." actions={actions} flush>
      {!run ? (
        <Nothing>Run it to see which events would flip.</Nothing>
      ) : (
        <Stack p="md" gap="xs">
          {isRunning && <Progress aria-label="Progress" size="sm" value={100 * (report?.progress ?? 0)} />}
          <Problems problems={result?.userErrors ?? []} />
          {report && <Totals {...report} />}
          <Warnings warnings={isSame(rules, run.rules) ? (report?.warnings ?? []) : OUTDATED} />
        </Stack>
      )}
      {report && <Flips {...report} />}
    </Panel>
  );
}

function Totals({ events, before, after, newlyAllowedCount, newlyBlockedCount, rules }: FindingsFragment): ReactNode {
  return (
    <>
      <Text fw={600} role="status">
        {count(newlyBlockedCount)} newly blocked, {count(newlyAllowedCount)} newly allowed out of{' '}
        {plural(events, 'event')}
      </Text>
      <Quiet>
        Allowed: {count(before.allowed)} → {count(after.allowed)}
        {before.calls &&
          after.calls &&
          ` · Calls: ${count(before.calls.calls)} → ${count(after.calls.calls)} · Held by guards: ${count(before.calls.held)} → ${count(after.calls.held)}`}
      </Quiet>
      {[before, after].map(({ calls }, side) => {
        const findings = calls ? guardFindings(calls) : [];
        return (
          findings.length > 0 && (
            <Quiet key={side}>
              {side === 0 ? 'Before' : 'After'}: {findings.join(' · ')}
            </Quiet>
          )
        );
      })}
      {rules.length > 0 && (
        <details>
          <Quiet component="summary">Matches for each rule</Quiet>
          {rules.map(({ description, hits }, index) => (
            <Group key={index} justify="space-between" wrap="nowrap" mt={4}>
              <code className="wrap">{description}</code>
              <Text size="sm" className="figure">
                {count(hits)}
              </Text>
            </Group>
          ))}
        </details>
      )}
    </>
  );
}

function Flips({ newlyAllowed, newlyBlocked, newlyAllowedCount, newlyBlockedCount }: FindingsFragment): ReactNode {
  const flips = [
    ...newlyBlocked.nodes.map((flip) => ({ ...flip, allowed: false })),
    ...newlyAllowed.nodes.map((flip) => ({ ...flip, allowed: true })),
  ];
  return (
    <>
      <DataTable
        rows={flips}
        minWidth={300}
        maxHeight={420}
        cellProps={{ 'Would be': { w: 110 } }}
        cells={({ allowed, event, reason }) => ({
          'Would be': <Verdict allowed={allowed} />,
          'Event, and the rule that flips it': (
            <>
              {/* In a new tab, because this one holds unsaved rules. */}
              {event && (
                <Anchor href={`${PREFIX}/events/${event.id}`} target="_blank" size="sm" lineClamp={1} className="wrap">
                  {event.summary}
                </Anchor>
              )}
              <Box c="dimmed" className="mono wrap">
                {reason}
              </Box>
            </>
          ),
        })}
      />
      {flips.length > 0 && flips.length < newlyAllowedCount + newlyBlockedCount && (
        <Nothing>The newest {FLIPS_SHOWN} of each kind are listed.</Nothing>
      )}
    </>
  );
}

function guardFindings({ cost, holds, discarded }: NonNullable<FindingsFragment['after']['calls']>): string[] {
  const basis = cost?.basis === 'REPORTED' ? 'reported on average' : 'estimated';
  return [
    ...(cost ? [`Cost ${cost.total} (${cost.perRun} a run, ${basis})`] : []),
    ...holds.map(
      ({ guard, deliveries, stillHeld }) => `${guard} held ${count(deliveries)} (${count(stillHeld)} still)`,
    ),
    ...(discarded > 0 ? [`${count(discarded)} discarded`] : []),
  ];
}
