import { Button, Group, PasswordInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { SetSecretDocument, UpdateSourceDocument, type SourceIntakeFragment } from '../../generated/console/graphql.js';
import { freeName, useSecretNames } from '../api/names.js';
import { useAction } from '../api/useAction.js';
import { submitting } from '../forms/submitting.js';

/** Takes the secret that a provider made, which most of them show only once they have the address. */
export function SigningSecret({ name, sender, signingSecret }: SourceIntakeFragment): ReactNode {
  const [value, setValue] = useState('');
  const secrets = useSecretNames();
  const { run, isBusy } = useAction({ notify: true });
  async function store(): Promise<void> {
    // Never over the present one, which another source may use too.
    const stored = freeName(`${name.slice(0, 80)}-signing`, secrets ?? []);
    if (!(await run(SetSecretDocument, { input: { name: stored, value, replace: false } }))) return;
    if (await run(UpdateSourceDocument, { input: { sourceId: name, signingSecret: stored } })) setValue('');
  }
  return (
    <Group component="form" onSubmit={submitting(store)} align="end" gap="xs">
      <PasswordInput
        flex={1}
        label={`Signing secret from ${sender?.title}`}
        description={
          signingSecret
            ? `Stored as ${signingSecret}. Another one replaces it at once.`
            : 'Its webhooks are refused until you paste this here.'
        }
        autoComplete="off"
        value={value}
        onChange={(event) => setValue(event.target.value)}
      />
      <Button type="submit" variant="default" loading={isBusy} disabled={!value || !secrets}>
        Store secret
      </Button>
    </Group>
  );
}
