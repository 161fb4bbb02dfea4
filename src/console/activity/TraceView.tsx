import { Box, Group, Stack, Text } from '@mantine/core';
import { Minus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FailureReason, TraceLineFragment } from '../../generated/console/graphql.js';
import { SmallPrint } from '../ui/text.js';
import { Mark } from '../ui/values.js';

const HINTS: Partial<Record<FailureReason, string>> = {
  CASE_ONLY: ', which differs only in case',
  OTHER_TYPE: ', which is of another type',
};

function finding({ kind, found, reason, element }: TraceLineFragment): string | null {
  if (reason === 'MISSING') return 'The event has no such field';
  if (element != null) return `Shown for item ${element + 1}`;
  return kind === 'TEST' && found != null ? `Found ${found}${(reason && HINTS[reason]) ?? ''}` : null;
}

/** Each rule of a condition, with what it found. With `blocks`, a rule that holds is the bad news. */
export function TraceView({ steps, blocks }: { steps: readonly TraceLineFragment[]; blocks?: boolean }): ReactNode {
  return (
    <Stack gap={6}>
      {steps.map((step, index) => (
        <Group key={index} gap={8} wrap="nowrap" align="start" pl={Math.min(step.depth, 8) * 18}>
          <Box mt={2} display="flex" c="dimmed">
            {blocks && !step.passed ? (
              <Minus size={16} role="img" aria-label="Does not match" />
            ) : (
              <Mark passed={step.passed && !blocks} label={step.passed ? 'Matches' : 'Does not match'} />
            )}
          </Box>
          <Box miw={0} className="wrap">
            <Text size="sm">{step.description}</Text>
            <SmallPrint>{[blocks && !step.passed && 'No match', finding(step)].filter(Boolean).join(' · ')}</SmallPrint>
          </Box>
        </Group>
      ))}
    </Stack>
  );
}
