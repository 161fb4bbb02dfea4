import { Grid, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { UpdateSourceDocument, type SourceDetailFragment as Source } from '../../generated/console/graphql.js';
import { stringifyJson, type Json, type JsonObject } from '../../model/json/json.js';
import { useAction } from '../api/useAction.js';
import { Fields } from '../forms/Field.js';
import type { FormField } from '../forms/formField.js';
import { listOf, objectOf, textOf } from '../forms/json.js';
import { asFields, useKinds, useSourceKind } from '../forms/kinds.js';
import { At } from '../forms/problems.js';
import { StepList } from '../forms/StepList.js';
import { useDraft, type Draft } from '../forms/useDraft.js';
import { useCanOperate } from '../shell/viewer.js';
import { EditForm, UnsavedGuard } from '../ui/EditForm.js';
import { count } from '../ui/format.js';
import { Facts, Panel } from '../ui/layout.js';
import { Prose } from '../ui/text.js';
import { NameLink, Time } from '../ui/values.js';
import { ConnectionTest } from './ConnectionTest.js';
import { Intake } from './Intake.js';
import { Manage } from './Manage.js';
import { Refusals } from './Refusals.js';

type SourceField = FormField & { name: keyof Source };

const SIGNING_SECRET: SourceField = { name: 'signingSecret', title: 'Webhook signing secret', control: 'secret' };

const SERVICE_FIELDS: SourceField[] = [
  { name: 'secretName', title: 'Credential', control: 'secret', description: 'The stored secret that polling uses.' },
  { ...SIGNING_SECRET, placeholder: 'The one made with the source' },
  { name: 'pollInterval', title: 'Seconds between polls', control: 'integer', description: 'Zero: never on a timer.' },
  { name: 'since', title: 'Poll from', placeholder: 'When it was created', description: 'A date, such as 2026-01-31.' },
  {
    name: 'deliverBackfill',
    title: 'Deliver older events',
    control: 'boolean',
    description: 'Those from before the source was created.',
  },
];

const EXPECT_EVERY: SourceField = {
  name: 'expectEvery',
  title: 'Expect an event every',
  control: 'duration',
  description: 'After this long with none, an activity source says that it is silent.',
};

interface Editable {
  configuration: JsonObject;
  settings: JsonObject;
  enrich: Json[];
}

export function InfoTab({ source }: { source: Source }): ReactNode {
  const { health, integrations, revision } = source;
  const { service } = useSourceKind(source.sourceType);
  const offered = [...(service ? SERVICE_FIELDS : source.sender ? [SIGNING_SECRET] : []), EXPECT_EVERY];
  const stored: Editable = {
    configuration: objectOf(source.configuration),
    settings: Object.fromEntries(offered.map(({ name: key }) => [key, source[key]])) as JsonObject,
    enrich: listOf(source.enrich),
  };
  const draft = useDraft(stored, revision);
  return (
    <Grid>
      <Grid.Col span={{ base: 12, lg: 5 }} order={{ lg: 2 }}>
        <Stack>
          <Panel title="Health">
            <Prose>{health.message}</Prose>
            <Facts
              facts={{
                'Last event': health.lastEvent ? <Time at={health.lastEvent.receivedAt} /> : 'None yet',
                Duplicates: health.duplicates && (
                  <>
                    {count(health.duplicates.count)}, the last <Time at={health.duplicates.lastAt} />
                  </>
                ),
                Revision: revision,
                Integrations:
                  integrations.length === 0
                    ? 'None'
                    : integrations.map(({ name }, index) => (
                        <span key={name}>
                          {index > 0 && ', '}
                          <NameLink of="integrations" name={name} />
                        </span>
                      )),
              }}
            />
          </Panel>
          <Refusals refusals={health.refusals} />
          <Intake source={source} />
          {useCanOperate() && <Manage source={source} isDirty={draft.isDirty} />}
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, lg: 7 }}>
        <Settings source={source} offered={offered} draft={draft} />
      </Grid.Col>
    </Grid>
  );
}

interface SettingsProps {
  source: Source;
  offered: FormField[];
  draft: Draft<Editable>;
}

function Settings({ source, offered, draft }: SettingsProps): ReactNode {
  const { name, sourceType } = source;
  const kind = useSourceKind(sourceType);
  const { fields } = kind.form;
  const { enrichments } = useKinds();
  const form = [
    ...offered,
    { name: 'configuration', title: 'Settings', fields },
    { name: 'enrich', title: 'Enrichment steps', fields: asFields(enrichments) },
  ];
  const { configuration, settings, enrich } = draft.value;
  const change = (changes: Partial<Editable>): void => draft.set({ ...draft.value, ...changes });
  const action = useAction();
  async function save(): Promise<void> {
    // Null resets a setting whose field was emptied.
    const all = Object.fromEntries(offered.map(({ name: key }) => [key, settings[key] ?? null]));
    const input = { sourceId: name, expectedRevision: draft.baseRevision, configuration, enrich, ...all };
    const saved = await action.run(UpdateSourceDocument, { input }, `Saved ${name}.`);
    if (saved?.eventSource) draft.savedAs(saved.eventSource.revision, draft.value);
  }
  return (
    <EditForm form={form} isDirty={draft.isDirty} action={action} onSave={save} onDiscard={draft.discard}>
      <UnsavedGuard isDirty={draft.isDirty} />
      <Panel title="Settings">
        <At path={['configuration']}>
          <Fields fields={fields} value={configuration} onChange={(next) => change({ configuration: next })} />
        </At>
        <Fields fields={offered} value={settings} onChange={(next) => change({ settings: next })} />
        {kind.service && (
          <ConnectionTest
            key={stringifyJson([configuration, settings.secretName])}
            prepare={() => ({ sourceType, configuration, secretName: textOf(settings.secretName) || null })}
          />
        )}
      </Panel>
      <At path={['enrich']}>
        <StepList
          title="Enrichment"
          about="These steps run before an event is stored."
          kinds={enrichments}
          steps={enrich}
          onChange={(next) => change({ enrich: next })}
        />
      </At>
    </EditForm>
  );
}
