import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { PollLogsDocument, type SourceDetailFragment } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { DataTable } from '../ui/DataTable.js';
import { count, fullTime } from '../ui/format.js';
import { Empty, Loaded } from '../ui/states.js';
import { Verdict } from '../ui/values.js';

export function PollLogsTab({ source: { name, health } }: { source: SourceDetailFragment }): ReactNode {
  return (
    <div className="panel figure">
      <Loaded answer={useAnswer(PollLogsDocument, { id: name }, { every: 5000 })}>
        {({ eventSource }) => (
          <DataTable
            rows={eventSource?.pollLogs.nodes ?? []}
            minWidth={760}
            empty={
              <Empty Icon={RefreshCw} title={health.polled ? 'No polls yet' : 'This source is not polled'}>
                {health.message}
              </Empty>
            }
            cellProps={{
              Started: { className: 'nowrap' },
              Took: { className: 'nowrap' },
              Message: { c: 'dimmed', className: 'wrap' },
            }}
            cells={({ succeeded, startedAt, finishedAt, eventsIngested, duplicates, message }) => ({
              Result: <Verdict allowed={succeeded}>{succeeded ? 'Succeeded' : 'Failed'}</Verdict>,
              Started: fullTime(startedAt),
              Took: `${count(Date.parse(finishedAt) - Date.parse(startedAt))} ms`,
              'New events': count(eventsIngested),
              Duplicates: count(duplicates),
              Message: message,
            })}
          />
        )}
      </Loaded>
    </div>
  );
}
