import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { SourceDetailFragment as Source } from '../../generated/console/graphql.js';
import { count } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { SmallPrint } from '../ui/text.js';
import { Time } from '../ui/values.js';

/** Nothing when no request was ever refused. */
export function Refusals({ refusals }: { refusals: Source['health']['refusals'] }): ReactNode {
  if (refusals.length === 0) return null;
  return (
    <Panel title="Refused requests">
      {refusals.map((refusal) => (
        <div key={refusal.reason}>
          <Text size="sm">
            {count(refusal.count)} × {refusal.reason.toLowerCase().replaceAll('_', ' ')}, the last{' '}
            <Time at={refusal.lastAt} />
          </Text>
          <SmallPrint className="wrap">{refusal.message}</SmallPrint>
        </div>
      ))}
    </Panel>
  );
}
