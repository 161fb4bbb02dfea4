import { Group, MultiSelect, Switch, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import {
  BacklogDocument,
  DeleteIntegrationDocument,
  RotateSigningKeyDocument,
} from '../../generated/console/graphql.js';
import { useSourceNames } from '../api/names.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { Fields } from '../forms/Field.js';
import { useKinds } from '../forms/kinds.js';
import { At, useError } from '../forms/problems.js';
import { useCanEdit } from '../shell/viewer.js';
import { ConfirmButton } from '../ui/buttons.js';
import { AFTER_DELETING } from '../ui/EditForm.js';
import { plural } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { ShownOnce } from '../ui/ShownOnce.js';
import { DestinationFields, signsWithOwnKey } from './DestinationFields.js';
import type { PartProps } from './parts.js';

export function SettingsTab({
  name,
  parts: { sources, group, feedback, destination, delivery },
  change,
  setAside,
}: PartProps & { name: string }): ReactNode {
  const navigate = useNavigate();
  const { run } = useAction({ notify: true });
  const [signingKey, setSigningKey] = useState<string | null>();
  const kinds = useKinds();
  const backlog = useAnswer(BacklogDocument, { id: name }, { every: 2000 }).data?.integration?.backlog;
  const unfinished = backlog && plural(backlog.PENDING + backlog.HELD + backlog.FAILED, 'delivery');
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
          error={useError((path) => path[0] === 'sources')}
          onChange={(next) => change({ sources: next })}
        />
      </Panel>
      <Panel
        title="Group"
        about="Integrations in one group count each other's runs and costs, and never run on one issue at once."
      >
        <TextInput
          aria-label="Group name"
          placeholder="None"
          value={group ?? ''}
          error={useError((path) => path[0] === 'group')}
          onChange={(event) => change({ group: event.target.value || null })}
        />
      </Panel>
      <Panel title="Feedback" about="It is written with the source's credential, which must be allowed to comment.">
        <Switch
          label="Keep one comment on each issue that says how far its work is"
          checked={feedback}
          error={useError((path) => path[0] === 'feedback')}
          onChange={(event) => change({ feedback: event.target.checked })}
        />
      </Panel>
      <Panel title="Destination">
        <DestinationFields setAside={setAside} value={destination} onChange={(next) => change({ destination: next })} />
      </Panel>
      <Panel title="Sending" about="A field that is left empty has the destination's default.">
        <At path={['delivery']}>
          <Fields fields={kinds.delivery.fields} value={delivery} onChange={(next) => change({ delivery: next })} />
        </At>
      </Panel>
      {useCanEdit() && (
        <Panel title="Manage">
          <Group gap="xs">
            {signsWithOwnKey(kinds, destination) && (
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
              consequence={`This discards ${unfinished ?? 'its unfinished deliveries'}, with a record. To keep its work under another name, apply a file with renamedFrom.`}
              onConfirm={remove}
            />
          </Group>
        </Panel>
      )}
      <ShownOnce
        title="Your new signing key"
        label="Signing key"
        value={signingKey}
        onClose={() => setSigningKey(null)}
      />
    </>
  );
}
