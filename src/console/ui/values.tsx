// Small pieces that show one value.
import { Anchor, Badge, Group, Text, TextInput } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { Check, CircleCheck, CircleX, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { DeliveryStatus, RunStatus, SourceStatus, WaitingWebhookStatus } from '../../generated/console/graphql.js';
import { stringifyJson } from '../../model/json/json.js';
import { IconButton } from './buttons.js';
import { fullTime, relativeTime, sentenceCase } from './format.js';

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={fullTime(at)} className="nowrap">
      {relativeTime(at)}
    </time>
  );
}

export function Mark({ passed, label }: { passed: boolean; label?: string }): ReactNode {
  const Icon = passed ? CircleCheck : CircleX;
  return (
    <Icon
      size={16}
      color={passed ? 'var(--good)' : 'var(--bad)'}
      {...(label && { role: 'img', 'aria-label': label })}
    />
  );
}

export function Verdict({ allowed, children }: { allowed: boolean; children?: string }): ReactNode {
  return (
    <Group gap={6} wrap="nowrap">
      <Mark passed={allowed} />
      <Text span size="sm" fw={500} c={allowed ? 'var(--good)' : 'var(--bad)'} className="nowrap">
        {children ?? (allowed ? 'Allowed' : 'Blocked')}
      </Text>
    </Group>
  );
}

export const Status = Badge.withProps({ variant: 'dot' });

const COLORS: Record<DeliveryStatus | RunStatus | SourceStatus | WaitingWebhookStatus, string> = {
  HEALTHY: 'green',
  DELIVERED: 'green',
  SUCCEEDED: 'green',
  PENDING: 'blue',
  RUNNING: 'blue',
  HELD: 'yellow',
  RATE_LIMITED: 'yellow',
  RETRYING: 'yellow',
  TIMED_OUT: 'yellow',
  FAILED: 'red',
  FAILING: 'red',
  CANCELLED: 'gray',
  DISABLED: 'gray',
  DISCARDED: 'gray',
  QUEUED: 'gray',
};

/** One of the API's statuses, which has the same colour wherever it is shown. */
export function ApiStatus({ status, label }: { status: keyof typeof COLORS; label?: string }): ReactNode {
  return <Status color={COLORS[status]}>{label ?? sentenceCase(status)}</Status>;
}

export function NameLink({ of, name, tab }: { of: 'sources' | 'integrations'; name: string; tab?: string }): ReactNode {
  return (
    <Anchor component={Link} to={`/${of}/${name}${tab ? `/${tab}` : ''}`} size="sm" fw={550} className="wrap">
      {name}
    </Anchor>
  );
}

/** Only an http(s) address becomes a link. */
export function TextOrLink({ text }: { text: string }): ReactNode {
  if (!/^https?:\/\/\S+$/i.test(text)) return text;
  return (
    <Anchor href={text} target="_blank" rel="noreferrer noopener" inherit>
      {text}
    </Anchor>
  );
}

export function CopyIcon({ label, text }: { label: string; text: string }): ReactNode {
  const { copy, copied, error } = useClipboard();
  // Browsers offer the clipboard only on https and on localhost.
  const hint = error ? 'The browser refused. Select the text and copy it.' : `Copy ${label}`;
  return <IconButton label={hint} Icon={copied ? Check : Copy} onClick={() => copy(text)} />;
}

export function CopyField({ label, value, once }: { label: string; value: string; once?: boolean }): ReactNode {
  return (
    <TextInput
      label={label}
      description={once && 'Copy it now. It is not shown again.'}
      value={value}
      readOnly
      className="mono-input"
      onFocus={(event) => event.target.select()}
      rightSection={<CopyIcon label={label.toLowerCase()} text={value} />}
    />
  );
}

export function CodeBlock({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <pre className="code-block" tabIndex={0} role="group" aria-label={label}>
      {children}
    </pre>
  );
}

export function JsonBlock({ label, value }: { label: string; value: unknown }): ReactNode {
  return <CodeBlock label={label}>{stringifyJson(value ?? null, 2)}</CodeBlock>;
}

/** Lines that each start with `+`, `-` or a space. */
export function Diff({ text }: { text: string }): ReactNode {
  return (
    <CodeBlock label="Difference">
      {text
        .trimEnd()
        .split('\n')
        .map((line, index) => (
          <div key={index} data-mark={line[0]}>
            {line || ' '}
          </div>
        ))}
    </CodeBlock>
  );
}
