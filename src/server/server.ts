import { once } from 'node:events';
import { createServer, type Server as HttpServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import ipaddr from 'ipaddr.js';
import { destination, pino, type Logger } from 'pino';
import { createOutbound } from '../destinations/outbound.js';
import type { App } from '../graphql/context.js';
import { apiError } from '../graphql/errors.js';
import { Streams } from '../graphql/streams.js';
import { InputError, messageOf } from '../model/errors.js';
import { startPipeline } from '../pipeline/pipeline.js';
import { openStore } from '../store/store.js';
import { Authenticator } from './auth.js';
import { createDataDir, keptSecret, writeDataFile } from './dataFolder.js';
import { createRouter } from './router.js';
import type { Settings } from './settings.js';
import { serveWebSockets } from './webSocket.js';
import { createApi } from './yoga.js';

export interface Server {
  /** Where it can be reached from this machine. */
  url: string;
  adminToken: string;
  /** Whether the admin token was made by this start. */
  isFirstStart: boolean;
  app: App;
  /** Stops taking requests, lets work under way finish, and closes the store. */
  close(): Promise<void>;
}

/** How long open requests may take to finish at shutdown. */
const CLOSING_TIME = 2000;

async function listen(http: HttpServer, { host, port }: Settings): Promise<{ url: string; isLoopback: boolean }> {
  await once(http.listen({ host, port, backlog: 4096 }), 'listening').catch((error: unknown) => {
    throw new InputError(`Cannot listen on ${host}:${port}. Check PORT and SLUICE_HOST. (${messageOf(error)})`);
  });
  const bound = http.address() as AddressInfo;
  const range = ipaddr.process(bound.address).range();
  const reachable =
    range === 'unspecified' ? '127.0.0.1' : bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  return { url: `http://${reachable}:${bound.port}`, isLoopback: range === 'loopback' };
}

/** Migrates the database, starts the pipeline and serves. A mistake in the set-up is an `InputError`. */
export async function startServer(
  settings: Settings,
  log: Logger = pino({ level: settings.logLevel }, destination(2)),
): Promise<Server> {
  const { dataDir, databaseUrl } = settings;
  createDataDir(dataDir);
  const secretKey = settings.secretKey ?? keptSecret(dataDir, 'secret-key').value;
  const store = await openStore({ dataDir, databaseUrl, secretKey });

  // The port comes first, so that a start that cannot have it takes no work from other replicas.
  const http = createServer({
    keepAliveTimeout: 65_000,
    headersTimeout: 20_000,
    requestTimeout: 120_000,
    connectionsCheckingInterval: 5000,
  });
  const sockets = new Set<Socket>();
  http.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  const early: Parameters<ReturnType<typeof createRouter>>[] = [];
  http.on('request', (request, response) => early.push([request, response]));

  try {
    const { url, isLoopback } = await listen(http, settings);
    const admin = settings.adminToken
      ? { value: settings.adminToken, isNew: false }
      : keptSecret(dataDir, 'admin-token');
    writeDataFile(dataDir, 'server-url', url);
    const outbound = createOutbound({ allowNetworks: settings.allowNetworks, allowLoopback: isLoopback });
    const pipeline = await startPipeline({ store, log, outbound, githubToken: settings.githubToken });
    const app: App = { ...pipeline, publicUrl: settings.publicUrl ?? url, streams: new Streams() };
    const auth = new Authenticator(app.catalog, admin.value);
    app.catalog.on('change', ({ access }) => {
      if (access)
        app.streams.endWhere((keyId) =>
          auth.isRevoked(keyId) ? apiError('UNAUTHENTICATED', 'The key was revoked.') : null,
        );
    });

    const gate = { app, auth, yoga: createApi(app) };
    const router = createRouter(gate);
    const webSockets = serveWebSockets(gate);
    http.removeAllListeners('request').on('request', router);
    http.on('upgrade', (request, socket, head) => webSockets.upgrade(request, socket, head));
    for (const waiting of early.splice(0)) router(...waiting);

    const shutDown = async (): Promise<void> => {
      const closed = once(http.close(), 'close');
      // A connection that is kept alive would otherwise go on bringing requests.
      http.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
      const closingIdle = setInterval(() => http.closeIdleConnections(), 20);
      webSockets.close();
      await Promise.race([closed, sleep(CLOSING_TIME, null, { ref: false })]);
      clearInterval(closingIdle);
      for (const socket of sockets) socket.destroy();
      app.streams.endWhere(() => apiError('OVERLOADED', 'The server is shutting down.'));
      await pipeline.stop();
      await outbound.close();
      await store.close();
    };
    let closing: Promise<void> | undefined;
    return { url, adminToken: admin.value, isFirstStart: admin.isNew, app, close: () => (closing ??= shutDown()) };
  } catch (error) {
    http.close().closeAllConnections();
    await store.close();
    throw error;
  }
}
