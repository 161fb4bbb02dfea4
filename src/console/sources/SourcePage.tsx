import { Button } from '@mantine/core';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { PollSourceDocument, SourceDocument, type SourceDetailFragment } from '../../generated/console/graphql.js';
import { ActivityLog } from '../activity/ActivityLog.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { Revisions } from '../revisions/Revisions.js';
import { useCanEdit } from '../shell/viewer.js';
import { count } from '../ui/format.js';
import { Page, PageTabs } from '../ui/layout.js';
import { Loaded, NotFound } from '../ui/states.js';
import { FiltersTab } from './FiltersTab.js';
import { InfoTab } from './InfoTab.js';
import { PollLogsTab } from './PollLogsTab.js';
import { SourceCaption, SourceHealth } from './SourcesPage.js';
import { WaitingTab } from './WaitingTab.js';

export function SourcePage({ name }: { name: string }): ReactNode {
  return (
    <Loaded answer={useAnswer(SourceDocument, { id: name }, { every: 5000 })}>
      {({ eventSource }) =>
        eventSource && !eventSource.deleted ? (
          <Source source={eventSource} />
        ) : (
          <NotFound what={`source named ${name}`} />
        )
      }
    </Loaded>
  );
}

function Source({ source }: { source: SourceDetailFragment }): ReactNode {
  const { name, enabled, health, revision } = source;
  const { tab } = useParams();
  const { run, isBusy } = useAction({ notify: true });
  const poll = (): void => void run(PollSourceDocument, { id: name }, ({ pollLog }) => pollLog?.message ?? 'Polled.');
  return (
    <Page
      parent="Sources"
      title={name}
      about={<SourceCaption source={source} />}
      badges={<SourceHealth source={source} />}
      actions={
        useCanEdit() &&
        enabled &&
        health.polled && (
          <Button variant="default" leftSection={<RefreshCw size={15} />} loading={isBusy} onClick={poll}>
            Poll now
          </Button>
        )
      }
    >
      <PageTabs
        base={`/sources/${name}`}
        current={tab}
        tabs={{
          info: ['Info', <InfoTab source={source} />],
          filters: ['Filters', <FiltersTab source={source} />],
          'poll-logs': ['Poll Logs', <PollLogsTab source={source} />],
          ...((health.waitingWebhooks > 0 || tab === 'waiting') && {
            waiting: [`Waiting (${count(health.waitingWebhooks)})`, <WaitingTab source={source} />],
          }),
          'filter-log': ['Filter Log', <ActivityLog source={name} />],
          revisions: ['Revisions', <Revisions of="source" name={name} current={revision} />],
        }}
      />
    </Page>
  );
}
