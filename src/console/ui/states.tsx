// What a view shows while it loads, when it fails and when there is nothing in it.
import { Alert, Button, Group, Skeleton, Stack, Text, ThemeIcon } from '@mantine/core';
import { CircleAlert, SearchX, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Answer } from '../api/queries.js';
import type { Problem } from '../api/useAction.js';
import type { FormField } from '../forms/formField.js';
import { inFormWords } from '../forms/problems.js';
import { Quiet } from './text.js';

function Loading(): ReactNode {
  return (
    <Stack p="md" gap="sm" role="status" aria-label="Loading">
      {['40%', '100%', '85%'].map((width) => (
        <Skeleton key={width} h={18} w={width} />
      ))}
    </Stack>
  );
}

export function Loaded<Data>({
  answer: { data, error, refresh },
  children,
}: {
  answer: Answer<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  return (
    <>
      {error && (
        <Alert color="red" icon={<CircleAlert size={18} />} mb={data ? 'sm' : 0}>
          <Group justify="space-between" gap="xs">
            {error}
            <Button size="compact-sm" variant="default" onClick={() => refresh()}>
              Try again
            </Button>
          </Group>
        </Alert>
      )}
      {data ? children(data) : !error && <Loading />}
    </>
  );
}

interface EmptyProps {
  Icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ Icon, title, children, action }: EmptyProps): ReactNode {
  return (
    <Stack align="center" gap={6} px="md" py={40} ta="center">
      <ThemeIcon variant="light" color="gray" size={40} radius="xl" mb={4}>
        <Icon size={19} />
      </ThemeIcon>
      <Text fw={600} className="wrap">
        {title}
      </Text>
      {children && (
        <Quiet maw={440} mb={action ? 8 : 0}>
          {children}
        </Quiet>
      )}
      {action}
    </Stack>
  );
}

export function NotFound({ what }: { what: string }): ReactNode {
  return (
    <Empty Icon={SearchX} title={`There is no ${what}`}>
      It may have been deleted, or the address is mistyped.
    </Empty>
  );
}

/** One quiet line in place of a short list. */
export function Nothing({ children }: { children: ReactNode }): ReactNode {
  return <Quiet p="md">{children}</Quiet>;
}

export function Problems({ problems, form }: { problems: readonly Problem[]; form?: readonly FormField[] }): ReactNode {
  if (problems.length === 0) return null;
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} p="sm">
      {problems
        .map((problem) => inFormWords(problem, form))
        .map(([place, message], index) => (
          <div key={index}>
            {place && <b>{place}: </b>}
            {message}
          </div>
        ))}
    </Alert>
  );
}

/** Warnings in small print, under the thing that they are about. */
export function Warnings({ warnings }: { warnings: readonly Problem[] }): ReactNode {
  return warnings.map(({ message }, index) => (
    <Group key={index} gap={6} wrap="nowrap" align="start" c="var(--warn)" role="note">
      <TriangleAlert size={14} style={{ marginTop: 2 }} />
      <Text size="xs" className="wrap">
        {message}
      </Text>
    </Group>
  ));
}
