import { Badge, Button, Modal, Radio, Select, Stack, TextInput } from '@mantine/core';
import { KeyRound, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import {
  ApiKeysDocument,
  CreateApiKeyDocument,
  RevokeApiKeyDocument,
  type Role,
} from '../../generated/console/graphql.js';
import { useSourceNames } from '../api/names.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { submitting } from '../forms/submitting.js';
import { ConfirmButton } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { sentenceCase } from '../ui/format.js';
import { Page } from '../ui/layout.js';
import { ShownOnce } from '../ui/ShownOnce.js';
import { Empty, Loaded, Problems } from '../ui/states.js';
import { Status, Time } from '../ui/values.js';

const ROLES: Record<Role, string> = {
  READ: 'Sees events and configuration, and changes nothing.',
  OPERATE: 'Reads, releases, retries, discards, replays and pauses. Changes no rule, key or secret.',
  INGEST: 'Sends events, to one source or to any.',
  CONSUME: "Takes and acknowledges one integration's deliveries.",
  ADMIN: 'Does everything.',
};

function KeyStatus({ role, isRevoked, orphaned }: { role: Role; isRevoked: boolean; orphaned: boolean }): ReactNode {
  if (isRevoked) return <Status color="gray">Revoked</Status>;
  if (!orphaned) return <Status color="green">Active</Status>;
  return <Status color="gray">{`Dead: its ${role === 'INGEST' ? 'source' : 'integration'} was deleted`}</Status>;
}

export function KeysPage(): ReactNode {
  const answer = useAnswer(ApiKeysDocument, {});
  const { run } = useAction({ notify: true });
  const [isCreating, setCreating] = useState(false);
  const [token, setToken] = useState<string | null>();
  return (
    <Page
      title="API keys"
      about="Give each person and program a key of its own, with no more rights than it needs."
      actions={
        <Button leftSection={<Plus size={16} />} onClick={() => setCreating(true)}>
          New key
        </Button>
      }
    >
      <div className="panel">
        <Loaded answer={answer}>
          {({ apiKeys }) => (
            <DataTable
              rows={apiKeys}
              keyOf={({ id }) => id}
              empty={
                <Empty Icon={KeyRound} title="No API keys yet">
                  So far only the admin token has access.
                </Empty>
              }
              cellProps={{ Name: { fw: 550 }, Created: { c: 'dimmed' } }}
              cells={({ id, name, role, source, integration, createdAt, revokedAt, orphaned }) => ({
                Name: name,
                Role: <Badge>{sentenceCase(role)}</Badge>,
                'Limited to': (source ?? integration)?.name ?? '—',
                Created: <Time at={createdAt} />,
                Status: <KeyStatus role={role} isRevoked={Boolean(revokedAt)} orphaned={orphaned} />,
                Actions: !revokedAt && (
                  <ConfirmButton
                    size="xs"
                    verb="Revoke"
                    question={`Revoke ${name}?`}
                    consequence="It stops working at once, and its subscriptions are closed."
                    onConfirm={() => run(RevokeApiKeyDocument, { id }, `Revoked ${name}.`)}
                  />
                ),
              })}
            />
          )}
        </Loaded>
      </div>
      {isCreating && (
        <KeyDialog
          integrations={answer.data?.integrations.nodes.map(({ name }) => name) ?? []}
          onClose={(made) => (setCreating(false), setToken(made))}
        />
      )}
      <ShownOnce title="Your new key" label="Token" value={token} onClose={() => setToken(null)} />
    </Page>
  );
}

function KeyDialog({
  integrations,
  onClose,
}: {
  integrations: string[];
  onClose: (token?: string | null) => void;
}): ReactNode {
  const [name, setName] = useState('');
  const [role, setRole] = useState<Role>('READ');
  const [scope, setScope] = useState<string | null>(null);
  const sources = useSourceNames();
  const { run, isBusy, problems } = useAction();
  async function create(): Promise<void> {
    const input = { name, role, [role === 'CONSUME' ? 'integrationId' : 'sourceId']: scope };
    const made = await run(CreateApiKeyDocument, { input });
    if (made) onClose(made.token);
  }
  return (
    <Modal opened onClose={() => onClose()} title="New API key">
      <Stack component="form" onSubmit={submitting(create)}>
        <TextInput
          label="Name"
          description="Recorded with each change that the key makes."
          required
          data-autofocus
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <Radio.Group label="Role" value={role} onChange={(next) => (setRole(next as Role), setScope(null))}>
          {Object.entries(ROLES).map(([value, about]) => (
            <Radio key={value} value={value} label={sentenceCase(value)} description={about} mt="xs" />
          ))}
        </Radio.Group>
        {role === 'INGEST' && (
          <Select label="Source" placeholder="Any source" clearable data={sources} value={scope} onChange={setScope} />
        )}
        {role === 'CONSUME' && (
          <Select label="Integration" required data={integrations} value={scope} onChange={setScope} />
        )}
        <Problems problems={problems} />
        <Button type="submit" ml="auto" loading={isBusy}>
          Create key
        </Button>
      </Stack>
    </Modal>
  );
}
