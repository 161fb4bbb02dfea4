import { STATUS_CODES, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { READERS } from '../../model/access.js';
import { CALLBACK_PREFIX } from '../../pipeline/deliver/callbacks.js';
import type { Metrics } from '../process/metrics.js';
import { METRICS_HEADERS } from '../process/metricsPage.js';
import { Readiness } from '../process/readiness.js';
import { tokensIn } from './auth.js';
import { Bodies } from './body.js';
import { handleCallback } from './callbackRoute.js';
import type { IsProxy } from './device.js';
import { refusalFor } from './failures.js';
import { GRAPHQL_PATH, handleGraphql, type HttpContext } from './graphqlRoute.js';
import { HttpError, prefixOf, requireMethod, sendJson, withoutPrefix } from './http.js';
import { INGEST_PREFIX, IngestRoute, SEGMENT_PREFIX } from './ingestRoute.js';
import { handlePage } from './pages.js';

const ERROR_CODES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'FORBIDDEN',
  413: 'LIMIT_EXCEEDED',
  429: 'OVERLOADED',
  503: 'UNAVAILABLE',
};

function errorBody(path: string, status: number, message: string): unknown {
  if (path === GRAPHQL_PATH) return { errors: [{ message, extensions: { code: ERROR_CODES[status] } }] };
  if (!path.includes(SEGMENT_PREFIX)) return { error: message };
  // Segment's libraries read these two, and some take an answer without them for a network fault.
  return { error: message, code: STATUS_CODES[status]?.toLowerCase().replaceAll(' ', '_'), message };
}

export function createRouter(httpContext: HttpContext, metrics: Metrics, isProxy: IsProxy): RequestListener {
  const { app, auth, connections } = httpContext;
  const bodies = new Bodies(({ headers }) => auth.knownAmong(tokensIn(headers.authorization)) !== undefined);
  const ingestRoute = new IngestRoute(app, auth, bodies, isProxy);
  const readiness = new Readiness(app.store);
  const prefix = prefixOf(app.publicUrl);

  async function ingest(request: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    if (await ingestRoute.handle(request, response, path)) connections.recognise(request.socket);
  }

  async function sendMetrics(request: IncomingMessage, response: ServerResponse): Promise<void> {
    requireMethod(request, 'GET');
    const { role } = await auth.require(request);
    if (role !== 'admin' && !READERS.includes(role))
      throw new HttpError(403, `/metrics needs a key with the role read, operate or admin, not ${role}.`);
    const text = await metrics.scrape(await readiness.check());
    response.writeHead(200, METRICS_HEADERS).end(text);
  }

  async function route(request: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    if (path === GRAPHQL_PATH) return handleGraphql(httpContext, bodies, request, response);
    if (path.startsWith(CALLBACK_PREFIX)) return handleCallback(app, bodies, request, response, path);
    if (path === '/metrics') return sendMetrics(request, response);
    if (path === '/healthz') return sendJson(response, 200, { status: 'ok' });
    if (path !== '/readyz') return handlePage(request, response, path, prefix);
    if (connections.isClosing) return sendJson(response, 503, { status: 'shutting down' });
    const obstacle = await readiness.obstacle();
    return sendJson(response, obstacle ? 503 : 200, { status: obstacle ?? 'ok' });
  }

  return (request, response) => {
    const url = (request.url = withoutPrefix(request.url ?? '/', prefix));
    const query = url.indexOf('?');
    const path = query === -1 ? url : url.slice(0, query);
    const isIngest = path.startsWith(INGEST_PREFIX) || path.startsWith(SEGMENT_PREFIX);
    (isIngest ? ingest : route)(request, response, path).catch((error: unknown) => {
      const { status, message, headers } = refusalFor(error, app.log);
      if (isIngest) metrics.countRefusal(status);
      if (response.headersSent) return void response.destroy();
      sendJson(response, status, errorBody(path, status, message), headers);
    });
  };
}
