import { Table } from '@mantine/core';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { PollLogsDocument, type SourceDetailFragment } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { count, fullTime } from '../ui/format.js';
import { DataTable } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Verdict } from '../ui/values.js';

export function PollLogsTab({ source: { name, health } }: { source: SourceDetailFragment }): ReactNode {
  return (
    <div className="panel">
      <Loaded answer={useAnswer(PollLogsDocument, { id: name }, { every: 5000 })}>
        {({ eventSource }) =>
          !eventSource?.pollLogs.nodes.length ? (
            <Empty Icon={RefreshCw} title={health.polled ? 'No polls yet' : 'This source is not polled'}>
              {health.message}
            </Empty>
          ) : (
            <DataTable columns={['Result', 'Started', 'Took', 'New events', 'Duplicates', 'Message']} minWidth={760}>
              {eventSource.pollLogs.nodes.map(
                ({ succeeded, startedAt, finishedAt, eventsIngested, duplicates, message }, index) => (
                  <Table.Tr key={index} className="figure">
                    <Table.Td>
                      <Verdict allowed={succeeded}>{succeeded ? 'Succeeded' : 'Failed'}</Verdict>
                    </Table.Td>
                    <Table.Td className="nowrap">{fullTime(startedAt)}</Table.Td>
                    <Table.Td className="nowrap">{count(Date.parse(finishedAt) - Date.parse(startedAt))} ms</Table.Td>
                    <Table.Td>{count(eventsIngested)}</Table.Td>
                    <Table.Td>{count(duplicates)}</Table.Td>
                    <Table.Td c="dimmed" className="wrap">
                      {message}
                    </Table.Td>
                  </Table.Tr>
                ),
              )}
            </DataTable>
          )
        }
      </Loaded>
    </div>
  );
}
