import { Select } from '@mantine/core';
import { useMemo, type ReactNode } from 'react';
import { OverviewDocument, SourcesDocument } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { NoSources, SourceTable } from '../sources/SourcesPage.js';
import { Page, Panel } from '../ui/layout.js';
import { PERIODS, PeriodSelect, startOf } from '../ui/periods.js';
import { Loaded } from '../ui/states.js';
import { useParameter } from '../ui/useParameter.js';
import { Attention } from './Attention.js';
import { Counts } from './Counts.js';
import { Limits, Work } from './Work.js';

export function OverviewPage(): ReactNode {
  const [chosenDays, setDays] = useParameter('days');
  const [sourceId, setSource] = useParameter('source');
  const days = PERIODS.find(({ value }) => value === chosenDays)?.value ?? '1';
  const since = useMemo(() => startOf(days), [days]);
  const sources = useAnswer(SourcesDocument, {}, { every: 10_000 });
  const counts = useAnswer(OverviewDocument, { since, sourceId }, { every: 10_000 });
  const names = sources.data?.eventSources.nodes.map(({ name }) => name) ?? [];
  const choices = names.length > 0 && (
    <>
      <Select
        w={160}
        aria-label="Source"
        placeholder="All sources"
        clearable
        data={names}
        value={sourceId}
        onChange={setSource}
      />
      <PeriodSelect w={150} value={days} onChange={setDays} />
    </>
  );
  return (
    <Page title="Overview" about="What got through, and what you were spared." actions={choices}>
      <Loaded answer={sources}>
        {({ eventSources: { nodes } }) =>
          nodes.length === 0 ? (
            <div className="panel">
              <NoSources />
            </div>
          ) : (
            <>
              <Attention sources={nodes} />
              <Work />
              <Loaded answer={counts}>{({ overview }) => <Counts overview={overview} />}</Loaded>
              <Limits />
              <Panel title="Source health" flush>
                <SourceTable sources={nodes} />
              </Panel>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
