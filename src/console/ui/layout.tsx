import { Anchor, Box, Group, Stack, Tabs, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { Prose, Quiet, SmallPrint } from './text.js';

interface Headed {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

interface PageProps extends Headed {
  parent?: string;
  badges?: ReactNode;
  narrow?: boolean;
}

export function Page({ title, about, actions, parent, badges, narrow, children }: PageProps): ReactNode {
  return (
    <Stack maw={narrow ? 820 : undefined}>
      <title>{`${title} · Sluice`}</title>
      <Group justify="space-between" gap="sm">
        <Box miw={0}>
          <Group gap={8}>
            {parent && (
              <>
                <Anchor component={Link} to={`/${parent.toLowerCase()}`} c="dimmed" fz="h1">
                  {parent}
                </Anchor>
                <Text c="dimmed" fz="h1" opacity={0.5} aria-hidden>
                  /
                </Text>
              </>
            )}
            <Title lts={-0.3} mr={4} className="wrap">
              {title}
            </Title>
            {badges}
          </Group>
          {about && <Quiet mt={2}>{about}</Quiet>}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

/** A titled card. `flush` is for a table or list that brings its own padding. */
export function Panel({ title, about, actions, flush, children }: Headed & { flush?: boolean }): ReactNode {
  return (
    <section className="panel" aria-label={title}>
      <Group component="header" justify="space-between" gap="xs">
        <Box flex="1 1 10rem" miw={0}>
          <Title order={2} className="wrap">
            {title}
          </Title>
          {about && <SmallPrint mt={2}>{about}</SmallPrint>}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {flush ? (
        children
      ) : (
        <Stack p="md" gap="sm">
          {children}
        </Stack>
      )}
    </section>
  );
}

interface PageTabsProps {
  base: string;
  current?: string;
  tabs: Record<string, [label: string, content: ReactNode]>;
}

/** Tabs whose choice is the last part of the address. `tabs` maps that part to its label and content. */
export function PageTabs({ base, current, tabs }: PageTabsProps): ReactNode {
  const navigate = useNavigate();
  const shown = current !== undefined && Object.hasOwn(tabs, current) ? current : Object.keys(tabs)[0]!;
  return (
    <Tabs value={shown} onChange={(tab) => void navigate(`${base}/${tab}`)} activateTabWithKeyboard={false}>
      <Tabs.List className="tabs" mb="md">
        {Object.entries(tabs).map(([tab, [label]]) => (
          <Tabs.Tab key={tab} value={tab} fw={500}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={shown} value={shown}>
        {tabs[shown]?.[1]}
      </Tabs.Panel>
    </Tabs>
  );
}

/** Labelled values in a row. One with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <Group component="dl" gap="xs" m={0} align="start">
      {Object.entries(facts)
        .filter(([, value]) => value != null)
        .map(([label, value]) => (
          <Box key={label} mr="lg" miw={0}>
            <SmallPrint component="dt">{label}</SmallPrint>
            <Prose component="dd">{value}</Prose>
          </Box>
        ))}
    </Group>
  );
}
