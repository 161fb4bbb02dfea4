import type { RequestListener } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { App } from '../graphql/support/context.js';
import { apiError } from '../graphql/support/errors.js';
import { Streams } from '../graphql/support/streams.js';
import { compileNetworks } from '../network/addressPolicy.js';
import { createOutbound } from '../network/outbound.js';
import { startPipeline } from '../pipeline/pipeline.js';
import { startListing } from '../pipeline/upkeep/lister.js';
import { startPruning } from '../pipeline/upkeep/prune.js';
import { startTallying } from '../pipeline/upkeep/tally.js';
import { startUpkeep } from '../pipeline/upkeep/upkeep.js';
import { openStore, WrongSecretKey, type Store } from '../store/store.js';
import { Authenticator } from './http/auth.js';
import { listen } from './http/listen.js';
import { createRouter } from './http/router.js';
import { createApi } from './http/yoga.js';
import { Connections } from './limits/connections.js';
import { createDataDir, keptSecret, readDataFile, removeDataFile, writeDataFile } from './process/dataFolder.js';
import { createLog } from './process/log.js';
import { Metrics } from './process/metrics.js';
import type { Settings } from './process/settings.js';
import { serveWebSockets } from './websocket/webSocket.js';

export interface Server {
  /** Where it can be reached from this machine. */
  url: string;
  adminToken: string;
  app: App;
  /** Stops taking requests, lets work under way finish, and closes the store. It always resolves in time. */
  close(): Promise<void>;
}

/** The part of the time for shutting down in which open requests may finish. */
const CLOSING_PART = 1 / 4;

async function openWithKey(settings: Settings): Promise<Store> {
  const { dataDir, secretKey, previousSecretKey = readDataFile(dataDir, 'previous-secret-key') } = settings;
  const key = secretKey ? { value: secretKey, isNew: false } : keptSecret(dataDir, 'secret-key');
  try {
    return await openStore({ ...settings, secretKey: key.value, previousSecretKey });
  } catch (error) {
    // Left there, a key that was made just now would pass for the one that the database needs.
    if (key.isNew && error instanceof WrongSecretKey) removeDataFile(dataDir, 'secret-key');
    throw error;
  }
}

/** Migrates the database, starts the pipeline and serves. A mistake in the set-up is an `InputError`. */
export async function startServer(settings: Settings, log: Logger = createLog(settings.logLevel)): Promise<Server> {
  const { dataDir, timings } = settings;
  createDataDir(dataDir);
  const store = await openWithKey(settings);

  // The port comes first, so that a start that cannot have it takes no work from other replicas.
  const connections = new Connections();
  const { http } = connections;
  const early: Parameters<RequestListener>[] = [];
  http.on('request', (request, response) => early.push([request, response]));

  try {
    const { url, isLoopback } = await listen(http, settings);
    const adminToken = settings.adminToken ?? keptSecret(dataDir, 'admin-token').value;
    writeDataFile(dataDir, 'server-url', url);
    const outbound = createOutbound({ allowNetworks: settings.allowNetworks, allowLoopback: isLoopback });
    const publicUrl = settings.publicUrl ?? url;
    const pipeline = await startPipeline({
      store,
      log,
      timings,
      outbound,
      publicUrl,
      serverTokens: settings.serverTokens,
    });
    const app: App = { ...pipeline, publicUrl, streams: new Streams() };
    const auth = new Authenticator(app.catalog, adminToken);
    app.catalog.on('change', ({ access }) => {
      if (access)
        app.streams.endWhere((keyId) =>
          auth.isRevoked(keyId) ? apiError('UNAUTHENTICATED', 'The key was revoked.') : null,
        );
    });

    const httpContext = { app, auth, connections, yoga: createApi(app) };
    const router = createRouter(httpContext, new Metrics(app, connections), compileNetworks(settings.trustedProxies));
    const closeWebSockets = serveWebSockets(httpContext);
    http.removeAllListeners('request').on('request', router);
    for (const waiting of early.splice(0)) router(...waiting);
    // Such as running out of file descriptors, which costs only the connection that was arriving.
    http.on('error', (error) => log.error({ error }, 'A connection could not be accepted'));
    const chores = [startTallying(app), startListing(app), startUpkeep(app)];
    if (settings.retentionDays) chores.push(startPruning(app, app.leases, settings.retentionDays));
    log.info({ url, database: store.shared ? 'postgresql' : 'sqlite' }, 'Listening');

    const drain = async (): Promise<true> => {
      const closingTime = timings.shutdown * CLOSING_PART;
      await Promise.all([
        connections.close(closingTime),
        // Sooner, so that the goodbye is sent before the connection is dropped.
        closeWebSockets(closingTime / 2),
      ]);
      app.streams.endWhere(() => apiError('OVERLOADED', 'The server is shutting down.'));
      await Promise.all([pipeline.stop(), ...chores.map((chore) => chore.stop())]);
      await outbound.close();
      await store.close();
      return true;
    };
    const shutDown = async (): Promise<void> => {
      log.info('Shutting down');
      if (await Promise.race([drain(), sleep(timings.shutdown, false, { ref: false })])) log.info('Stopped');
      else log.warn('Stopped with work unfinished. It is taken up again from what is in the database');
    };
    let closing: Promise<void> | undefined;
    return { url, adminToken, app, close: () => (closing ??= shutDown()) };
  } catch (error) {
    http.close().closeAllConnections();
    await store.close();
    throw error;
  }
}
