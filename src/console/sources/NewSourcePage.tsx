import { Box, Button, Checkbox, Stack, TextInput } from '@mantine/core';
import { Activity, useState, type ReactNode } from 'react';
import {
  CreateSourceDocument,
  SetSecretDocument,
  type CreateSourceMutation,
  type TestConnectionInput,
} from '../../generated/console/graphql.js';
import { stringifyJson, type JsonObject } from '../../model/json/json.js';
import { freeName, useSecretNames } from '../api/names.js';
import { under, useAction } from '../api/useAction.js';
import { Fields } from '../forms/Field.js';
import { objectOf, textOf } from '../forms/json.js';
import { canPoll, useKinds, type SourceKind } from '../forms/kinds.js';
import { At, ProblemsContext } from '../forms/problems.js';
import { submitting } from '../forms/submitting.js';
import { Choices } from '../ui/Choices.js';
import { Page, Panel } from '../ui/layout.js';
import { startOf } from '../ui/periods.js';
import { Problems } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { useParameter } from '../ui/useParameter.js';
import { CodeArea } from '../ui/YamlField.js';
import { ConnectionTest } from './ConnectionTest.js';
import { FirstEvent } from './FirstEvent.js';
import { useAddress } from './useAddress.js';

const STORED_SECRET = [{ name: 'secretName', title: 'Or a stored secret', control: 'secret' }];

type Created = CreateSourceMutation['result'];

/** A kind of source, or one that is already set up for a provider. */
interface Offer {
  name: string;
  title: string;
  about?: string;
  kind: SourceKind;
  configuration: JsonObject;
}

export function NewSourcePage(): ReactNode {
  const [chosen, choose] = useParameter('type');
  const { sources } = useKinds();
  const offers = [
    ...sources.map((kind): Offer => ({ ...kind, kind, configuration: {} })),
    ...sources.flatMap((kind) =>
      kind.providers.map((provider): Offer => ({ ...provider, kind, configuration: objectOf(provider.configuration) })),
    ),
  ];
  const shown = offers.find(({ name }) => name === chosen) ?? offers[0]!;
  const [created, setCreated] = useState<Created | null>(null);
  return (
    <Page narrow parent="Sources" title={created?.eventSource?.name ?? 'New source'}>
      {created?.eventSource ? (
        <FirstEvent source={created.eventSource} webhookSecret={created.webhookSecret} />
      ) : (
        <>
          <Choices
            label="Kind of source"
            value={shown.name}
            onChange={choose}
            choices={offers.map(({ name, title, about }) => ({ value: name, label: title, about }))}
          />
          {/* Each kind's form keeps what was typed while another is shown. */}
          {offers
            .filter((offer) => offer === shown || offer.name === offer.kind.name)
            .map((offer) => (
              <Activity key={offer.name} mode={offer === shown ? 'visible' : 'hidden'}>
                <Form offer={offer} onCreated={setCreated} />
              </Activity>
            ))}
        </>
      )}
    </Page>
  );
}

function Form({ offer, onCreated }: { offer: Offer; onCreated: (created: Created | null) => void }): ReactNode {
  const { title, kind } = offer;
  const { form, service, sourceType, readsBroker } = kind;
  const takesRequests = kind.takesRequests && !readsBroker;
  const isProvider = offer.name !== kind.name;
  const address = useAddress(kind, offer.configuration);
  const { configuration } = address;
  const [typedName, setName] = useState<string>();
  const [token, setToken] = useState('');
  const [credential, setCredential] = useState<JsonObject>({});
  const [tokenSecret, setTokenSecret] = useState<string>();
  const [backfill, setBackfill] = useState(true);
  const secrets = useSecretNames();
  const { run, refuse, isBusy, problems } = useAction();
  const isPolled = canPoll(kind, configuration);
  const name = typedName ?? address.name ?? (isProvider ? offer.name : '');

  /** The API takes a credential only by name, so a typed token is stored first, and never over another secret. */
  async function prepare(): Promise<TestConnectionInput | null> {
    if (address.error) return refuse([{ message: address.error, path: ['address'] }]);
    if (!token) return { sourceType, configuration, secretName: textOf(credential.secretName) || null };
    const secretName = tokenSecret ?? freeName(`${name || kind.name}-token`, secrets ?? []);
    if (
      !(await run(SetSecretDocument, { input: { name: secretName, value: token, replace: tokenSecret !== undefined } }))
    )
      return null;
    setTokenSecret(secretName);
    return { sourceType, configuration, secretName };
  }

  async function create(): Promise<void> {
    const settings = await prepare();
    if (settings)
      onCreated(
        await run(CreateSourceDocument, {
          input: { ...settings, name, ...(isPolled && backfill && { since: startOf('7') }) },
        }),
      );
  }

  const labels = [
    { name: 'address', title: `${title} URL` },
    { name: 'configuration', title: 'More settings', fields: form.fields },
  ];
  return (
    <Stack component="form" onSubmit={submitting(create)}>
      <ProblemsContext value={problems}>
        <Panel
          title={service ? `What to watch on ${title}` : takesRequests && !isProvider ? 'Name and format' : title}
          about={isProvider ? `The next page says what to paste into ${title}.` : undefined}
        >
          {service && (
            <TextInput
              label={`${title} URL`}
              description="Paste any of its pages. Leave it empty to take webhooks only."
              placeholder={service.exampleAddress}
              value={address.text}
              error={address.error}
              onChange={(event) => address.type(event.target.value)}
            />
          )}
          <TextInput
            label="Name"
            description={
              takesRequests
                ? 'It is part of the address that events are posted to, and cannot change.'
                : 'It cannot change.'
            }
            required
            value={name}
            error={under(problems, 'name')[0]?.message}
            onChange={(event) => setName(event.target.value)}
          />
          <details hidden={!form.fields?.length} open={form.fields?.some(({ required }) => required)}>
            <Quiet component="summary">More settings</Quiet>
            <Box mt="sm">
              <At path={['configuration']}>
                <Fields fields={form.fields} value={configuration} onChange={address.configure} />
              </At>
            </Box>
          </details>
          {readsBroker && <ConnectionTest key={stringifyJson(configuration)} prepare={prepare} />}
        </Panel>
        {service && isPolled && (
          <Panel
            title="Polling"
            about="It works behind a firewall, and repairs what webhooks miss. With no token, the source takes webhooks only."
          >
            {/* A password field would drop the line breaks of a private key. */}
            <CodeArea
              minRows={1}
              maxRows={4}
              styles={{ input: { WebkitTextSecurity: 'disc' } }}
              label="Token"
              autoComplete="off"
              value={token}
              disabled={!secrets}
              onChange={(event) => setToken(event.target.value)}
              description={`${service.tokenAdvice} It is stored encrypted${tokenSecret ? `, as the secret ${tokenSecret}` : ''}.`}
            />
            {!token && Boolean(secrets?.length) && (
              <Fields fields={STORED_SECRET} value={credential} onChange={setCredential} />
            )}
            <Checkbox
              label="Start with the last 7 days"
              description="They give you traffic to tune rules on, and wake no integration."
              checked={backfill}
              onChange={(event) => setBackfill(event.target.checked)}
            />
            <ConnectionTest key={stringifyJson([configuration, token, credential])} prepare={prepare} />
          </Panel>
        )}
      </ProblemsContext>
      <Problems problems={problems} form={labels} />
      <Button type="submit" ml="auto" loading={isBusy} disabled={address.isPending}>
        Create source
      </Button>
    </Stack>
  );
}
