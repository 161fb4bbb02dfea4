import { RadioTower } from 'lucide-react';
import type { ReactNode } from 'react';
import { SourcesDocument, type SourceSummaryFragment } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useSourceKind } from '../forms/kinds.js';
import { useCanEdit } from '../shell/viewer.js';
import { NewButton } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { Page } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { NameLink, ApiStatus, Status, Time } from '../ui/values.js';

/** "Healthy" would suggest that a source which could be polled is. */
export function SourceHealth({ source: { sourceType, health } }: { source: SourceSummaryFragment }): ReactNode {
  const isUnpolled = useSourceKind(sourceType).service && !health.polled && health.status === 'HEALTHY';
  return isUnpolled ? <Status color="gray">Webhooks only</Status> : <ApiStatus status={health.status} />;
}

export function SourceCaption({ source: { sourceType, watches } }: { source: SourceSummaryFragment }): ReactNode {
  return [useSourceKind(sourceType).title, watches].filter(Boolean).join(' · ');
}

export function NoSources(): ReactNode {
  return (
    <Empty
      Icon={RadioTower}
      title="Add your first source"
      action={useCanEdit() && <NewButton to="/new/source">Add a source</NewButton>}
    >
      A source is where events come from: a GitHub repository, a Jira project or your own code. Sluice stores each one,
      and lets through only those that pass your rules.
    </Empty>
  );
}

export function SourceTable({ sources }: { sources: SourceSummaryFragment[] }): ReactNode {
  return (
    <DataTable
      rows={sources}
      keyOf={({ name }) => name}
      minWidth={760}
      empty={<NoSources />}
      cellProps={{
        Name: { maw: 280 },
        Detail: { maw: 360, c: 'dimmed', className: 'wrap' },
        Integrations: { maw: 260, className: 'wrap' },
        'Last event': { c: 'dimmed' },
      }}
      cells={(source) => ({
        Name: (
          <>
            <NameLink of="sources" name={source.name} />
            <SmallPrint truncate>
              <SourceCaption source={source} />
            </SmallPrint>
          </>
        ),
        Health: <SourceHealth source={source} />,
        Detail: source.health.message,
        Integrations: source.integrations.map(({ name }) => name).join(', ') || '—',
        'Last event': source.health.lastEvent ? <Time at={source.health.lastEvent.receivedAt} /> : 'None yet',
      })}
    />
  );
}

export function SourcesPage(): ReactNode {
  const answer = useAnswer(SourcesDocument, {}, { every: 5000 });
  return (
    <Page
      title="Sources"
      about="Where events come from."
      actions={useCanEdit() && <NewButton to="/new/source">New source</NewButton>}
    >
      <div className="panel">
        <Loaded answer={answer}>{({ eventSources }) => <SourceTable sources={eventSources.nodes} />}</Loaded>
      </div>
    </Page>
  );
}
