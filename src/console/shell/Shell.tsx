import {
  AppShell,
  Badge,
  Box,
  Burger,
  Button,
  Group,
  Image,
  NavLink,
  Stack,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { useDisclosure, useMediaQuery } from '@mantine/hooks';
import {
  Activity,
  Braces,
  Eraser,
  KeyRound,
  LayoutDashboard,
  LockKeyhole,
  LogOut,
  Moon,
  Plug,
  RadioTower,
  Sun,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Outlet, useLocation } from 'react-router';
import { useQuery } from 'urql';
import { ViewerDocument, type ViewerQuery } from '../../generated/console/graphql.js';
import { describeError } from '../api/client.js';
import { PREFIX } from '../api/prefix.js';
import { storeToken, useToken } from '../api/session.js';
import { WithKinds } from '../forms/kinds.js';
import { IconButton } from '../ui/buttons.js';
import { Loaded } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import logo from './logo.svg';
import { SignIn } from './SignIn.js';
import { ViewerRole } from './viewer.js';

const PAGES = [
  { to: '/', label: 'Overview', Icon: LayoutDashboard },
  { to: '/activity', label: 'Activity', Icon: Activity },
  { to: '/sources', label: 'Sources', Icon: RadioTower },
  { to: '/integrations', label: 'Integrations', Icon: Plug },
];
const ADMIN_PAGES = [
  { to: '/secrets', label: 'Secrets', Icon: LockKeyhole },
  { to: '/keys', label: 'API keys', Icon: KeyRound },
  { to: '/erasures', label: 'Erasures', Icon: Eraser },
];

/** Everything is shown inside this, once the server has accepted the key. */
export function Shell(): ReactNode {
  const token = useToken();
  return token === null ? <SignIn /> : <Session key={token} />;
}

function Session(): ReactNode {
  const [{ data, error }, refresh] = useQuery({ query: ViewerDocument });
  if (error?.graphQLErrors.some(({ extensions }) => extensions.code === 'UNAUTHENTICATED')) {
    return <SignIn refusal="The server does not know that key, or it was revoked." />;
  }
  if (data && !['ADMIN', 'OPERATE', 'READ'].includes(data.viewer.role)) {
    return <SignIn refusal="The console needs an admin, operate or read key." />;
  }
  if (data) return <Frame viewer={data.viewer} />;
  return (
    <Stack maw={480} mx="auto" p="xl">
      <Loaded answer={{ data, error: error && describeError(error), refresh }}>{() => null}</Loaded>
      {error && (
        <Button variant="default" onClick={() => storeToken(null)}>
          Use another key
        </Button>
      )}
    </Stack>
  );
}

function sectionOf(pathname: string): string {
  const [, first, second] = pathname.split('/');
  if (first === 'new') return `/${second}s`;
  return first === 'events' ? '/activity' : `/${first}`;
}

function Brand(): ReactNode {
  return (
    <Group gap={10}>
      <Image src={logo} alt="" w={26} />
      <Text fw={650} fz={17} lts={-0.3}>
        Sluice
      </Text>
    </Group>
  );
}

function Frame({ viewer }: ViewerQuery): ReactNode {
  const [isOpen, menu] = useDisclosure();
  const isPhone = useMediaQuery('(max-width: 47.99em)', undefined, { getInitialValueInEffect: false });
  const section = sectionOf(useLocation().pathname);
  const { toggleColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';
  const canEdit = viewer.role === 'ADMIN';
  return (
    <AppShell
      header={{ height: 52, collapsed: !isPhone }}
      navbar={{ width: 212, breakpoint: 'sm', collapsed: { mobile: !isOpen } }}
    >
      <Button component="a" href="#content" className="skip-link">
        Skip to content
      </Button>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="md" justify="space-between">
          <Brand />
          <Burger opened={isOpen} onClick={menu.toggle} size="sm" aria-label="Menu" aria-expanded={isOpen} />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" inert={isPhone && !isOpen}>
        <Box px={8} pt={8} pb="lg" visibleFrom="sm">
          <Brand />
        </Box>
        <Stack gap={2} flex={1}>
          {[...PAGES, ...(canEdit ? ADMIN_PAGES : [])].map(({ to, label, Icon }) => (
            <NavLink
              key={to}
              component={Link}
              to={to}
              label={label}
              leftSection={<Icon size={16} />}
              className="nav-link"
              aria-current={section === to ? 'page' : undefined}
              mt={to === '/secrets' ? 'md' : 0}
              onClick={menu.close}
            />
          ))}
          <NavLink
            href={`${PREFIX}/graphql`}
            target="_blank"
            label="GraphiQL"
            leftSection={<Braces size={16} />}
            className="nav-link"
          />
        </Stack>
        <Group gap={4} pl={10} wrap="nowrap">
          <Quiet truncate flex={1}>
            {viewer.name}
          </Quiet>
          {!canEdit && <Badge size="sm">{viewer.role === 'READ' ? 'Read-only' : 'Operator'}</Badge>}
          <IconButton
            label={isDark ? 'Use the light theme' : 'Use the dark theme'}
            Icon={isDark ? Sun : Moon}
            onClick={() => toggleColorScheme()}
          />
          <IconButton label="Sign out" Icon={LogOut} onClick={() => storeToken(null)} />
        </Group>
      </AppShell.Navbar>
      <AppShell.Main>
        <Box id="content" maw={1360} mx="auto" p={{ base: 'sm', sm: 28 }}>
          <ViewerRole value={viewer.role}>
            <WithKinds>
              <Outlet />
            </WithKinds>
          </ViewerRole>
        </Box>
      </AppShell.Main>
    </AppShell>
  );
}
