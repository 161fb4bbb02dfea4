import { Button, MultiSelect, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import {
  BlueprintsDocument,
  CreateIntegrationDocument,
  type BlueprintsQuery,
} from '../../generated/console/graphql.js';
import { child, type Json, type JsonObject } from '../../model/json/json.js';
import { useSourceNames } from '../api/names.js';
import { useAnswer } from '../api/queries.js';
import { under, useAction } from '../api/useAction.js';
import { Fields } from '../forms/Field.js';
import { objectOf } from '../forms/json.js';
import { useKinds } from '../forms/kinds.js';
import { At, ProblemsContext } from '../forms/problems.js';
import { submitting } from '../forms/submitting.js';
import { Choices } from '../ui/Choices.js';
import { Page, Panel } from '../ui/layout.js';
import { ShownOnce } from '../ui/ShownOnce.js';
import { Loaded, Problems } from '../ui/states.js';
import { useParameter } from '../ui/useParameter.js';
import { CodeBlock } from '../ui/values.js';
import { toYaml } from '../ui/YamlField.js';
import { DestinationFields, signsWithOwnKey } from './DestinationFields.js';
import { integrationForm } from './integrationForm.js';
import type { Blueprint, SetAside } from './parts.js';

/** No blueprint can have this name, which has a space. */
const BLANK = 'no blueprint';

export function NewIntegrationPage(): ReactNode {
  return (
    <Page narrow parent="Integrations" title="New integration">
      <Loaded answer={useAnswer(BlueprintsDocument, {})}>{({ blueprints }) => <Form blueprints={blueprints} />}</Loaded>
    </Page>
  );
}

/** A built-in blueprint does not show its defaults, but one that asks for an address sends there. */
function hasDestination({ defaults, form }: Blueprint): boolean {
  return 'destination' in objectOf(defaults) || Boolean(form?.fields?.some(({ name }) => name === 'urlSecret'));
}

function Form({ blueprints }: BlueprintsQuery): ReactNode {
  const navigate = useNavigate();
  const [chosen, choose] = useParameter('blueprint');
  const blueprint = blueprints.find((each) => each.name === chosen);
  const [name, setName] = useState('');
  const [sources, setSources] = useState<string[]>([]);
  const kinds = useKinds();
  const [answers, setAnswers] = useState<JsonObject>({});
  const parameters = objectOf(child(answers, blueprint?.name ?? BLANK));
  const [destination, setDestination] = useState<Json>({ type: kinds.destinations[0]!.name });
  const [setAside] = useState<SetAside>(new Map());
  const [signingKey, setSigningKey] = useState<string | null>();
  const sourceNames = useSourceNames();
  const { run, isBusy, problems } = useAction();
  const asksDestination = !blueprint || !hasDestination(blueprint);
  const open = (): void => void navigate(`/integrations/${name}`);

  async function create(): Promise<void> {
    const input = {
      name,
      sources,
      blueprint: blueprint?.name,
      ...(blueprint?.builtIn && { parameters }),
      ...(asksDestination && { destination }),
    };
    const made = await run(CreateIntegrationDocument, { input });
    if (!made) return;
    if (signsWithOwnKey(kinds, made.integration?.destination)) setSigningKey(made.signingKey);
    else open();
  }

  return (
    <Stack component="form" onSubmit={submitting(create)}>
      <ProblemsContext value={problems}>
        <Panel title="Blueprint" about="Its rules are copied in. Your filters narrow the checks of a built-in one.">
          <Choices
            label="Blueprint"
            value={blueprint?.name ?? BLANK}
            onChange={(next) => choose(next === BLANK ? null : next)}
            choices={[
              { value: BLANK, label: 'Blank', about: 'Takes every allowed event, until you add rules.' },
              ...blueprints.map((each) => ({ value: each.name, label: each.name, about: each.description })),
            ]}
          />
          {blueprint?.builtIn && (
            <At path={['parameters']}>
              <Fields
                key={blueprint.name}
                fields={blueprint.form?.fields}
                value={parameters}
                onChange={(next) => setAnswers({ ...answers, [blueprint.name]: next })}
              />
            </At>
          )}
          {blueprint?.defaults != null && <CodeBlock label="Defaults">{toYaml(blueprint.defaults)}</CodeBlock>}
        </Panel>
        <Panel title="Name and sources">
          <SimpleGrid cols={{ base: 1, sm: 2 }}>
            <TextInput
              label="Name"
              placeholder="triage-agent"
              required
              value={name}
              error={under(problems, 'name')[0]?.message}
              onChange={(event) => setName(event.target.value)}
            />
            <MultiSelect
              label="Sources"
              withAsterisk
              searchable
              data={sourceNames}
              value={sources}
              error={under(problems, 'sources')[0]?.message}
              onChange={setSources}
              nothingFoundMessage="No such source. Add it first."
            />
          </SimpleGrid>
        </Panel>
        {asksDestination && (
          <Panel title="Destination">
            <DestinationFields setAside={setAside} value={destination} onChange={setDestination} />
          </Panel>
        )}
      </ProblemsContext>
      <Problems problems={problems} form={integrationForm(kinds, destination, blueprint)} />
      <Button type="submit" ml="auto" loading={isBusy}>
        Create integration
      </Button>
      <ShownOnce title="Check signatures with this key" label="Signing key" value={signingKey} onClose={open} />
    </Stack>
  );
}
