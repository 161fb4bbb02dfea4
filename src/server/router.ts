import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { readState } from '../store/state.js';
import { Bodies } from './body.js';
import { refusalFor } from './failures.js';
import { GRAPHQL_PATH, handleGraphql, type Gate } from './graphqlRoute.js';
import { sendJson } from './http.js';
import { INGEST_PREFIX, IngestRoute, SEGMENT_PREFIX } from './ingestRoute.js';
import { handlePage } from './pages.js';

const ERROR_CODES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'FORBIDDEN',
  413: 'LIMIT_EXCEEDED',
  429: 'OVERLOADED',
};

export function createRouter(gate: Gate): RequestListener {
  const { app, auth } = gate;
  const bodies = new Bodies();
  const ingest = new IngestRoute(app, auth, bodies);

  async function route(request: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    if (path === GRAPHQL_PATH) return handleGraphql(gate, bodies, request, response);
    if (path === '/healthz') return sendJson(response, 200, { status: 'ok' });
    if (path === '/readyz') {
      const isReady = await readState(app.store.sql).then(Boolean, () => false);
      return sendJson(response, isReady ? 200 : 503, { status: isReady ? 'ok' : 'the database is not answering' });
    }
    return handlePage(request, response, path);
  }

  return (request, response) => {
    const url = request.url ?? '/';
    const query = url.indexOf('?');
    const path = query === -1 ? url : url.slice(0, query);
    const isIngest = path.startsWith(INGEST_PREFIX) || path.startsWith(SEGMENT_PREFIX);
    (isIngest ? ingest.handle(request, response, path) : route(request, response, path)).catch((error: unknown) => {
      const { status, message, headers } = refusalFor(error, app.log);
      if (response.headersSent) return void response.destroy();
      const body =
        path === GRAPHQL_PATH
          ? { errors: [{ message, extensions: { code: ERROR_CODES[status] } }] }
          : { error: message };
      sendJson(response, status, body, headers);
    });
  };
}
