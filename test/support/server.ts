import { onTestFinished } from 'vitest';
import { startServer } from '../../src/server/server.js';
import { readSettings } from '../../src/server/settings.js';
import { clientOf } from './client.js';
import { freshEnvironment } from './database.js';

/** A server in this process, with an admin client. Pass an earlier one's `environment` to start on the same data. */
export async function startSluice(environment?: Record<string, string | undefined>) {
  environment ??= await freshEnvironment();
  const server = await startServer(readSettings(environment));
  onTestFinished(() => server.close());
  return {
    ...clientOf(server.url, server.adminToken),
    environment,
    app: server.app,
    close: () => server.close(),
    restart: () => server.close().then(() => startSluice(environment)),
  };
}
