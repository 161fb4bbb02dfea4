import { Select, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import {
  EvaluateDocument,
  SampleDocument,
  SamplesDocument,
  type SamplesQuery,
} from '../../generated/console/graphql.js';
import { child, type Json } from '../../model/json/json.js';
import { TraceView } from '../activity/TraceView.js';
import { useAnswer, usePreview } from '../api/queries.js';
import { RequestView } from '../deliveries/RequestView.js';
import { useCanEdit } from '../shell/viewer.js';
import { Panel } from '../ui/layout.js';
import { Loaded, Problems } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { JsonBlock, Verdict } from '../ui/values.js';
import type { Parts, Supplied } from './parts.js';

interface Props {
  parts: Parts;
  checks: Supplied['checks'];
  /** Filters and steps are tried apart, so that any event serves as a sample for the steps. */
  of: 'filters' | 'steps';
}

/** The unsaved rules, run by the server on a real event as they are typed. */
export function Preview({ parts, checks, of }: Props): ReactNode {
  const [chosenSource, setSource] = useState<string | null>(null);
  const sourceId = parts.sources.find((name) => name === chosenSource) ?? parts.sources[0] ?? '';
  const answer = useAnswer(SamplesDocument, { sourceId }, { pause: !sourceId, every: 2000 });
  return (
    <Panel title="Live preview" about={`These ${of} on a real event. Nothing is sent.`}>
      {parts.sources.length > 1 && (
        <Select
          size="xs"
          aria-label="Source of the sample"
          data={parts.sources}
          value={sourceId}
          onChange={setSource}
        />
      )}
      {sourceId && (
        <Loaded answer={answer}>
          {({ activity }) => <Sample entries={activity.nodes} parts={parts} checks={checks} of={of} />}
        </Loaded>
      )}
    </Panel>
  );
}

function conditionFor({ parts, checks }: Omit<Props, 'of'>, eventType: string): Json {
  const rules = [parts, checks]
    .flatMap(({ filters, eventFilters }) => [filters, child(eventFilters, eventType)])
    .filter((rule) => rule != null);
  return rules.length > 1 ? { logic: 'all', rules } : (rules[0] ?? null);
}

/** An integration meets only the events that its source allowed. A replay can allow one twice. */
function Sample({ entries, parts, checks, of }: Props & { entries: SamplesQuery['activity']['nodes'] }): ReactNode {
  const summaries = new Map(entries.flatMap(({ event }) => (event ? [[event.id, event.summary]] : [])));
  const [chosen, setChosen] = useState<string | null>(null);
  const id = chosen && summaries.has(chosen) ? chosen : [...summaries.keys()][0];
  // Later events must not replace the one that is being studied.
  if (id && id !== chosen) setChosen(id);
  const sample = useAnswer(SampleDocument, { id: id ?? '' }, { pause: !id });
  const event = sample.data?.event;
  // Other keys are given a masked one.
  const destination = useCanEdit() ? parts.destination : null;
  const batched = Boolean(parts.delivery.batch);
  const input = event && {
    eventType: event.eventType,
    issueRef: event.issueRef,
    attributes: event.attributes,
    source: event.source.name,
    payload: event.payload,
    ...(of === 'steps'
      ? { steps: parts.steps, guards: parts.guards, batched, destination, eventId: id, occurredAt: event.occurredAt }
      : { condition: conditionFor({ parts, checks }, event.eventType) }),
  };
  const answer = usePreview(EvaluateDocument, input ? { input } : null);
  if (!id) return <Quiet>This source has allowed no event yet. The preview starts with the first.</Quiet>;
  return (
    <>
      <Select
        size="xs"
        aria-label="Sample event"
        searchable
        value={id}
        onChange={setChosen}
        data={[...summaries].map(([value, summary]) => ({ value, label: `${value} · ${summary}` }))}
      />
      <Loaded answer={sample.error ? { ...sample, data: undefined } : answer}>
        {({ evaluate: { allowed, matchedRule, output, request, trace, userErrors } }) => (
          <Stack gap="xs" opacity={answer.isCurrent ? 1 : 0.6} aria-busy={!answer.isCurrent}>
            <Problems problems={userErrors} />
            {allowed != null && <Verdict allowed={allowed}>{allowed ? 'Passes' : 'Dropped'}</Verdict>}
            {of === 'steps' && matchedRule && <code className="wrap">{matchedRule}</code>}
            {of === 'filters' && <TraceView steps={trace?.condition?.steps ?? []} />}
            {of === 'steps' && allowed && <JsonBlock label="Output" value={output} />}
            {request && <RequestView request={request} />}
          </Stack>
        )}
      </Loaded>
      {event && (
        <details>
          <Quiet component="summary" mb="xs">
            The event's payload
          </Quiet>
          <JsonBlock label="Input" value={event.payload} />
        </details>
      )}
    </>
  );
}
