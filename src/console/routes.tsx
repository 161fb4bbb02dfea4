// The server answers only the addresses that src/server/http/pages.ts lists: add a new first part there too.
import { Button } from '@mantine/core';
import { CircleAlert, LockKeyhole } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import { Outlet, useParams, useRouteError, type RouteObject } from 'react-router';
import { messageOf } from '../model/errors.js';
import { KeysPage } from './access/KeysPage.js';
import { SecretsPage } from './access/SecretsPage.js';
import { ActivityPage } from './activity/ActivityLog.js';
import { EventPage } from './activity/EventView.js';
import { IntegrationPage } from './integrations/IntegrationPage.js';
import { IntegrationsPage } from './integrations/IntegrationsPage.js';
import { NewIntegrationPage } from './integrations/NewIntegrationPage.js';
import { OverviewPage } from './overview/OverviewPage.js';
import { ErasuresPage } from './privacy/ErasuresPage.js';
import { Shell } from './shell/Shell.js';
import { useCanEdit } from './shell/viewer.js';
import { NewSourcePage } from './sources/NewSourcePage.js';
import { SourcePage } from './sources/SourcePage.js';
import { SourcesPage } from './sources/SourcesPage.js';
import { Empty, NotFound } from './ui/states.js';

function AdminOnly(): ReactNode {
  return useCanEdit() ? (
    <Outlet />
  ) : (
    <Empty Icon={LockKeyhole} title="This page needs an admin key">
      You are signed in with a key that has another role.
    </Empty>
  );
}

function Crashed(): ReactNode {
  return (
    <Empty
      Icon={CircleAlert}
      title="This page failed"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      {messageOf(useRouteError())}
    </Empty>
  );
}

/** Another name is another page, which must keep none of this one's answers and edits. */
function Named({ Page }: { Page: ComponentType<{ name: string }> }): ReactNode {
  const { name = '' } = useParams();
  return <Page key={name} name={name} />;
}

const pages: RouteObject[] = [
  { index: true, Component: OverviewPage },
  { path: 'activity', Component: ActivityPage },
  { path: 'events/:id', Component: EventPage },
  { path: 'sources', Component: SourcesPage },
  { path: 'sources/:name/:tab?', element: <Named Page={SourcePage} /> },
  { path: 'integrations', Component: IntegrationsPage },
  { path: 'integrations/:name/:tab?', element: <Named Page={IntegrationPage} /> },
  {
    Component: AdminOnly,
    children: [
      // Not under /sources, where "new" may be the name of one.
      { path: 'new/source', Component: NewSourcePage },
      { path: 'new/integration', Component: NewIntegrationPage },
      { path: 'secrets', Component: SecretsPage },
      { path: 'keys', Component: KeysPage },
      { path: 'erasures', Component: ErasuresPage },
    ],
  },
  { path: '*', element: <NotFound what="page at this address" /> },
];

export const routes: RouteObject[] = [{ Component: Shell, children: [{ ErrorBoundary: Crashed, children: pages }] }];
