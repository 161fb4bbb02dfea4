import { Box, Button, Modal, Stack, TextInput } from '@mantine/core';
import { LockKeyhole, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { DeleteSecretDocument, SecretsDocument, SetSecretDocument } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { submitting } from '../forms/submitting.js';
import { ConfirmButton, SmallButton } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { Page } from '../ui/layout.js';
import { Empty, Loaded, Problems } from '../ui/states.js';
import { Time } from '../ui/values.js';
import { CodeArea } from '../ui/YamlField.js';

export function SecretsPage(): ReactNode {
  const answer = useAnswer(SecretsDocument, {});
  const { run } = useAction({ notify: true });
  // The name of the secret being replaced, or empty for a new one.
  const [editing, setEditing] = useState<string | null>(null);
  return (
    <Page
      title="Secrets"
      about="Credentials that sources and destinations use by name. A value is encrypted, and never shown again."
      actions={
        <Button leftSection={<Plus size={16} />} onClick={() => setEditing('')}>
          New secret
        </Button>
      }
    >
      <div className="panel">
        <Loaded answer={answer}>
          {({ secrets }) => (
            <DataTable
              rows={secrets}
              keyOf={({ name }) => name}
              minWidth={520}
              empty={
                <Empty Icon={LockKeyhole} title="No secrets yet">
                  Store a GitHub or Jira token, a Slack webhook address or a signing key.
                </Empty>
              }
              cellProps={{ Name: { className: 'mono' }, 'Last set': { c: 'dimmed' } }}
              cells={({ name, usedBy, updatedAt }) => ({
                Name: name,
                'Used by': usedBy.join(', ') || <span className="quiet">Nothing</span>,
                'Last set': <Time at={updatedAt} />,
                Actions: (
                  <>
                    <SmallButton onClick={() => setEditing(name)}>Replace</SmallButton>
                    <ConfirmButton
                      size="xs"
                      verb="Delete"
                      disabled={usedBy.length > 0}
                      question={`Delete ${name}?`}
                      consequence="Its value cannot be recovered."
                      onConfirm={() => run(DeleteSecretDocument, { name }, `Deleted ${name}.`)}
                    />
                  </>
                ),
              })}
            />
          )}
        </Loaded>
      </div>
      {editing !== null && (
        <SecretDialog
          replacing={editing}
          taken={answer.data?.secrets.map(({ name }) => name) ?? []}
          onClose={() => setEditing(null)}
        />
      )}
    </Page>
  );
}

interface SecretDialogProps {
  replacing: string;
  taken: string[];
  onClose: () => void;
}

function SecretDialog({ replacing, taken, onClose }: SecretDialogProps): ReactNode {
  const [name, setName] = useState(replacing);
  const [value, setValue] = useState('');
  const { run, isBusy, problems } = useAction();
  const isTaken = !replacing && taken.includes(name);
  async function save(replace: boolean): Promise<void> {
    if (await run(SetSecretDocument, { input: { name, value, replace } }, `Stored ${name}.`)) onClose();
  }
  return (
    <Modal opened onClose={onClose} title={replacing ? `Replace ${replacing}` : 'New secret'}>
      <Stack component="form" onSubmit={submitting(() => save(Boolean(replacing)))}>
        {!replacing && (
          <TextInput
            label="Name"
            placeholder="github-token"
            required
            data-autofocus
            value={name}
            error={isTaken && 'A secret has this name already.'}
            onChange={(event) => setName(event.target.value)}
          />
        )}
        <CodeArea
          label="Value"
          description="Whatever uses the secret takes up the value at once."
          autoComplete="off"
          required
          data-autofocus
          value={value}
          onChange={(event) => setValue(event.target.value)}
        />
        {!isTaken && <Problems problems={problems} />}
        {isTaken ? (
          <Box ml="auto">
            <ConfirmButton
              verb="Replace it"
              question={`Replace ${name}?`}
              consequence="Its present value cannot be recovered."
              onConfirm={() => save(true)}
            />
          </Box>
        ) : (
          <Button type="submit" ml="auto" loading={isBusy}>
            Store secret
          </Button>
        )}
      </Stack>
    </Modal>
  );
}
