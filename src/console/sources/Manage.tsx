import { Button, Checkbox, Group } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import {
  DeleteSourceDocument,
  DisableSourceDocument,
  EnableSourceDocument,
  RotateWebhookSecretDocument,
  type SourceDetailFragment as Source,
} from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { useSourceKind } from '../forms/kinds.js';
import { useCanEdit } from '../shell/viewer.js';
import { ConfirmButton } from '../ui/buttons.js';
import { AFTER_DELETING } from '../ui/EditForm.js';
import { Panel } from '../ui/layout.js';
import { ShownOnce } from '../ui/ShownOnce.js';
import { ReplayBlocked } from './ReplayBlocked.js';

/** Disabling and enabling make a revision, on which unsaved edits would no longer be based. */
export function Manage({ source, isDirty }: { source: Source; isDirty: boolean }): ReactNode {
  const { name: id, enabled, sourceType, signingSecret, sender } = source;
  const navigate = useNavigate();
  const { run } = useAction({ notify: true });
  const canEdit = useCanEdit();
  const [secret, setSecret] = useState<string | null>();
  const [keepPrevious, setKeepPrevious] = useState(true);
  async function remove(): Promise<void> {
    if (await run(DeleteSourceDocument, { id }, `Deleted ${id}.`)) await navigate('/sources', AFTER_DELETING);
  }
  return (
    <Panel title="Manage">
      <Group gap="xs">
        <ReplayBlocked sourceId={id} />
        {(useSourceKind(sourceType).service || sender?.givesSecret === false) && canEdit && !signingSecret && (
          <ConfirmButton
            size="xs"
            verb="Rotate webhook secret"
            question="Make a new webhook secret?"
            consequence={
              <Checkbox
                label="Let the present one work for another 24 hours"
                description="Otherwise it stops working at once, as one that has leaked should."
                checked={keepPrevious}
                onChange={({ target }) => setKeepPrevious(target.checked)}
              />
            }
            onConfirm={async () =>
              setSecret((await run(RotateWebhookSecretDocument, { id, keepPrevious }))?.webhookSecret)
            }
          />
        )}
        {enabled ? (
          <ConfirmButton
            size="xs"
            verb="Disable"
            disabled={isDirty}
            question={`Disable ${id}?`}
            consequence="It refuses events and is not polled, until you enable it again."
            onConfirm={() => run(DisableSourceDocument, { id })}
          />
        ) : (
          <Button size="xs" disabled={isDirty} onClick={() => void run(EnableSourceDocument, { id })}>
            Enable
          </Button>
        )}
        {canEdit && (
          <ConfirmButton
            size="xs"
            verb="Delete source"
            c="var(--bad)"
            question={`Delete ${id}?`}
            consequence="Its events and activity stay in the history."
            onConfirm={remove}
          />
        )}
      </Group>
      <ShownOnce
        title="Your new webhook secret"
        label="Webhook secret"
        value={secret}
        onClose={() => setSecret(null)}
      />
    </Panel>
  );
}
