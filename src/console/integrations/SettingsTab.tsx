import { Group, MultiSelect } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { DeleteIntegrationDocument, RotateSigningKeyDocument } from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { ConfirmButton } from '../ui/buttons.js';
import { AFTER_DELETING } from '../ui/EditForm.js';
import { objectOf, withKey } from '../ui/forms.js';
import { Panel } from '../ui/layout.js';
import { ObjectFields, useSourceNames, type FieldSpec } from '../ui/ObjectFields.js';
import { ShownOnce } from '../ui/ShownOnce.js';
import { DestinationFields } from './DestinationFields.js';
import type { PartProps } from './parts.js';

const SENDING: FieldSpec[] = [
  { key: 'timeout', label: 'Timeout', about: 'For one attempt, such as 30s.' },
  { key: 'concurrency', label: 'Deliveries at once', kind: 'number' },
  { key: 'maxAge', label: 'Discard after waiting', about: 'Such as 1d. Left empty: never.' },
];
const NESTED: Record<string, FieldSpec[]> = {
  rate: [
    { key: 'limit', label: 'Send at most', kind: 'number' },
    { key: 'per', label: 'In any', about: 'Such as 1s.' },
  ],
  retry: [
    { key: 'attempts', label: 'Attempts', kind: 'number' },
    { key: 'firstDelay', label: 'First wait between them' },
    { key: 'maxDelay', label: 'Longest wait between them' },
  ],
};

export function SettingsTab({
  name,
  parts: { sources, destination, delivery },
  change,
}: PartProps & { name: string }): ReactNode {
  const navigate = useNavigate();
  const { run } = useAction({ notify: true });
  const [signingKey, setSigningKey] = useState<string | null>();
  const { type, signingSecret } = objectOf(destination);
  const rotate = async (): Promise<void> =>
    setSigningKey((await run(RotateSigningKeyDocument, { id: name }))?.signingKey);
  async function remove(): Promise<void> {
    if (await run(DeleteIntegrationDocument, { id: name }, `Deleted ${name}.`))
      await navigate('/integrations', AFTER_DELETING);
  }
  return (
    <>
      <Panel title="Sources" about="It takes the events that these allow.">
        <MultiSelect
          aria-label="Source names"
          searchable
          data={[...new Set([...useSourceNames(), ...sources])]}
          value={sources}
          onChange={(next) => change({ sources: next })}
        />
      </Panel>
      <Panel title="Destination">
        <DestinationFields value={destination} onChange={(next) => change({ destination: next })} />
      </Panel>
      <Panel title="Sending" about="A field that is left empty has the destination's default.">
        <ObjectFields columns={3} fields={SENDING} value={delivery} onChange={(next) => change({ delivery: next })} />
        {Object.entries(NESTED).map(([key, fields]) => (
          <ObjectFields
            key={key}
            columns={3}
            fields={fields}
            value={objectOf(delivery[key])}
            onChange={(next) =>
              change({ delivery: withKey(delivery, key, Object.keys(next).length > 0 ? next : undefined) })
            }
          />
        ))}
      </Panel>
      <Panel title="Manage">
        <Group gap="xs">
          {type === 'webhook' && !signingSecret && (
            <ConfirmButton
              verb="Rotate signing key"
              question="Make a new signing key?"
              consequence="The present key goes on signing beside the new one, until the next rotation."
              onConfirm={rotate}
            />
          )}
          <ConfirmButton
            verb="Delete integration"
            c="var(--bad)"
            question={`Delete ${name}?`}
            consequence="What it still has to deliver is discarded, with a record."
            onConfirm={remove}
          />
        </Group>
      </Panel>
      <ShownOnce
        title="Your new signing key"
        label="Signing key"
        value={signingKey}
        onClose={() => setSigningKey(null)}
      />
    </>
  );
}
