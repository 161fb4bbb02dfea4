import { Alert, Badge, Button, Grid, Stack } from '@mantine/core';
import { Pause, Play } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { useParams } from 'react-router';
import {
  BlueprintsDocument,
  IntegrationDocument,
  IntegrationTrafficDocument,
  LintDocument,
  UpdateIntegrationDocument,
  type IntegrationDetailFragment,
} from '../../generated/console/graphql.js';
import { useAnswer, usePreview } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { DeliveriesTab } from '../deliveries/DeliveriesTab.js';
import { objectOf, textOf } from '../forms/json.js';
import { useKinds } from '../forms/kinds.js';
import { At } from '../forms/problems.js';
import { StepList } from '../forms/StepList.js';
import { useDraft } from '../forms/useDraft.js';
import { Revisions } from '../revisions/Revisions.js';
import { Backtest } from '../rules/Backtest.js';
import { mergeTraffic, TrafficContext } from '../rules/traffic.js';
import { useCanOperate } from '../shell/viewer.js';
import { EditForm, UnsavedGuard } from '../ui/EditForm.js';
import { Page, PageTabs } from '../ui/layout.js';
import { Loaded, NotFound } from '../ui/states.js';
import { describeDestination } from './DestinationFields.js';
import { FiltersTab } from './FiltersTab.js';
import { GuardsTab } from './GuardsTab.js';
import { integrationForm } from './integrationForm.js';
import { IntegrationStatus } from './IntegrationsPage.js';
import { changesOf, partsOf, suppliedTo, type Blueprint, type Parts, type SetAside } from './parts.js';
import { Preview } from './Preview.js';
import { SettingsTab } from './SettingsTab.js';
import { SpendingTab } from './Spending.js';

export function IntegrationPage({ name }: { name: string }): ReactNode {
  const blueprints = useAnswer(BlueprintsDocument, {});
  return (
    <Loaded answer={useAnswer(IntegrationDocument, { id: name }, { every: 5000 })}>
      {({ integration }) =>
        integration && !integration.deleted ? (
          <Loaded answer={blueprints}>
            {(all) => (
              <Integration
                integration={integration}
                builtIn={all.blueprints.find((each) => each.builtIn && each.name === integration.blueprint)}
              />
            )}
          </Loaded>
        ) : (
          <NotFound what={`integration named ${name}`} />
        )
      }
    </Loaded>
  );
}

function Integration({
  integration,
  builtIn,
}: {
  integration: IntegrationDetailFragment;
  builtIn: Blueprint | undefined;
}): ReactNode {
  const { name, enabled, revision, blueprint, allowances } = integration;
  const { tab } = useParams();
  const base = `/integrations/${name}`;
  const stored = partsOf(integration);
  const draft = useDraft(stored, revision);
  const kinds = useKinds();
  const [setAside] = useState<SetAside>(new Map());
  const saving = useAction();
  const pausing = useAction({ notify: true });
  const { data: seen } = useAnswer(IntegrationTrafficDocument, { id: name });
  const traffic = useMemo(() => mergeTraffic(seen?.integration?.sources ?? []), [seen]);
  const parts = draft.value;
  const supplied = suppliedTo(integration, builtIn !== undefined);
  const { checks } = supplied;
  const edited = changesOf(parts, stored, supplied);
  const { sources, parameters, filters, eventFilters } = edited;
  const lint = usePreview(LintDocument, {
    input: { integrationId: name, changes: { sources, parameters, filters, eventFilters } },
  });
  const editing = { parts, setAside, change: (changes: Partial<Parts>) => draft.set({ ...parts, ...changes }) };

  async function save(): Promise<void> {
    const input = { integrationId: name, expectedRevision: draft.baseRevision, ...edited };
    const saved = await saving.run(UpdateIntegrationDocument, { input }, `Saved ${name}.`);
    if (saved?.integration) draft.savedAs(saved.integration.revision, parts);
  }

  const { url, body } = objectOf(parts.destination);
  const hasTemplates = body !== undefined || textOf(url).includes('{{');

  /** Fields, and beside them what they would do. */
  function editor(fields: ReactNode, preview?: 'filters' | 'steps', backtest = true): ReactNode {
    const form = (
      <EditForm
        isDirty={draft.isDirty}
        action={saving}
        onSave={save}
        onDiscard={() => (draft.discard(), setAside.clear())}
        form={integrationForm(kinds, parts.destination, builtIn)}
      >
        {fields}
      </EditForm>
    );
    if (!backtest)
      return (
        <Stack maw={820}>
          {form}
          {preview && <Preview parts={parts} checks={checks} of={preview} />}
        </Stack>
      );
    return (
      <Grid>
        <Grid.Col span={{ base: 12, lg: 8 }}>{form}</Grid.Col>
        <Grid.Col span={{ base: 12, lg: 4 }}>
          <Stack>
            {preview && <Preview parts={parts} checks={checks} of={preview} />}
            <Backtest rules={{ integrationId: name, changes: edited }} />
          </Stack>
        </Grid.Col>
      </Grid>
    );
  }

  return (
    <Page
      parent="Integrations"
      title={name}
      about={`From ${stored.sources.join(', ')} · ${describeDestination(kinds, stored.destination)}`}
      badges={
        <>
          <IntegrationStatus enabled={enabled} />
          {blueprint && <Badge>{blueprint}</Badge>}
        </>
      }
      actions={
        useCanOperate() && (
          // Pausing makes a revision, on which the unsaved edits would no longer be based.
          <Button
            variant="default"
            leftSection={enabled ? <Pause size={15} /> : <Play size={15} />}
            loading={pausing.isBusy}
            disabled={draft.isDirty}
            onClick={() =>
              void pausing.run(UpdateIntegrationDocument, { input: { integrationId: name, enabled: !enabled } })
            }
          >
            {enabled ? 'Pause' : 'Resume'}
          </Button>
        )
      }
    >
      {integration.pauseReason && (
        <Alert color="yellow" title={integration.pauseReason}>
          Its deliveries wait until it is resumed.
        </Alert>
      )}
      {integration.feedbackProblem && (
        <Alert color="red" title="Feedback is failing">
          {integration.feedbackProblem}
        </Alert>
      )}
      <UnsavedGuard isDirty={draft.isDirty} within={`${base}/`} />
      <TrafficContext value={traffic}>
        <PageTabs
          base={base}
          current={tab}
          tabs={{
            filters: [
              'Filters',
              editor(
                <FiltersTab
                  {...editing}
                  builtIn={builtIn}
                  checks={checks}
                  warnings={lint.data?.lintFilters.warnings ?? []}
                />,
                'filters',
              ),
            ],
            steps: [
              'Steps',
              editor(
                <At path={['steps']}>
                  <StepList
                    title="Steps"
                    about="They run in order, each on the output of the last."
                    kinds={kinds.steps}
                    steps={parts.steps}
                    onChange={(steps) => editing.change({ steps })}
                  />
                </At>,
                'steps',
              ),
            ],
            guards: ['Guards', editor(<GuardsTab {...editing} allowances={allowances} />)],
            deliveries: ['Deliveries', <DeliveriesTab name={name} />],
            spending: ['Spending', <SpendingTab name={name} />],
            revisions: [
              'Revisions',
              <Revisions
                of="integration"
                name={name}
                current={revision}
                hasEdits={draft.isDirty}
                onRolledBack={draft.discard}
              />,
            ],
            settings: [
              'Settings',
              editor(<SettingsTab {...editing} name={name} />, hasTemplates ? 'steps' : undefined, false),
            ],
          }}
        />
      </TrafficContext>
    </Page>
  );
}
