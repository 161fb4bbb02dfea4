import { Button } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { CreateApiKeyDocument, type SourceIntakeFragment } from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { useSourceKind } from '../forms/kinds.js';
import { useCanEdit } from '../shell/viewer.js';
import { Panel } from '../ui/layout.js';
import { CodeBlock, CopyField, CopyIcon } from '../ui/values.js';
import { SigningSecret } from './SigningSecret.js';

export interface IntakeProps {
  source: SourceIntakeFragment;
  webhookSecret?: string | null;
}

/** How to send events to a source. */
export function Intake({ source, webhookSecret }: IntakeProps): ReactNode {
  const { name, sourceType, ingestUrl, sender } = source;
  const { service, takesRequests } = useSourceKind(sourceType);
  const canEdit = useCanEdit();
  const { run, isBusy } = useAction({ notify: true });
  const [key, setKey] = useState<string | null>();
  if (!takesRequests) return null;
  if (service || sender) {
    return (
      <Panel title="Webhook" about={service?.webhookAdvice ?? sender?.advice}>
        <CopyField label="Webhook address" value={ingestUrl} />
        {webhookSecret && <CopyField label="Webhook secret" value={webhookSecret} once />}
        {sender?.givesSecret && canEdit && <SigningSecret {...source} />}
      </Panel>
    );
  }
  const command = [
    `curl ${ingestUrl}`,
    `-H "Authorization: Bearer ${key ?? '$INGEST_KEY'}"`,
    `-d '{"event": "Purchase", "userId": "u1"}'`,
  ].join(' \\\n  ');
  async function createKey(): Promise<void> {
    setKey((await run(CreateApiKeyDocument, { input: { name, role: 'INGEST', sourceId: name } }))?.token);
  }
  return (
    <Panel
      title="Send events"
      about="Post JSON with a key that may ingest."
      actions={<CopyIcon label="command" text={command} />}
    >
      <CodeBlock label="Command">{command}</CodeBlock>
      {key && <CopyField label="Ingest key" value={key} once />}
      {!key && canEdit && (
        <Button variant="default" mr="auto" loading={isBusy} onClick={() => void createKey()}>
          Create an ingest key
        </Button>
      )}
    </Panel>
  );
}
